-- skip_concepts: list every concept, with one index probe each.
WITH RECURSIVE walk (found) AS (
    (SELECT concept FROM {table} ORDER BY concept LIMIT 1)
    UNION ALL
    SELECT (SELECT concept FROM {table} WHERE concept > found ORDER BY concept LIMIT 1) FROM walk WHERE found IS NOT NULL
)
SELECT found AS concept FROM walk WHERE found IS NOT NULL;

-- distinct_concepts: list every concept, where no index allows a skip scan or TimescaleDB has its own.
SELECT DISTINCT concept FROM {table} WHERE concept IS NOT NULL ORDER BY concept;

-- next_in_concept: a concept's first id beyond `bound`. Comparing both columns keeps the planner on the concept index.
(SELECT id FROM (SELECT concept, id FROM {table} WHERE (concept, id) {beyond} ({concept}, bound)
                 ORDER BY concept, id LIMIT 1) first WHERE concept = {concept});

-- next_in_table: the table's first id beyond `bound`.
(SELECT id FROM {table} WHERE id {beyond} bound ORDER BY id LIMIT 1);

-- skip_ids: list a page of a concept's ids, in short runs that skip long histories. Each probe opens every chunk.
WITH RECURSIVE walk (ids) AS (
    SELECT ARRAY(SELECT DISTINCT id FROM (
        SELECT concept, id FROM {table} WHERE (concept, id) {beyond} ({concept}, {after})
        ORDER BY concept, id LIMIT greatest({run_rows}, {limit})) near WHERE concept = {concept} ORDER BY id)
    UNION ALL SELECT ARRAY(SELECT DISTINCT id FROM (
        SELECT concept, id FROM {table} WHERE (concept, id) > ({concept}, ids[cardinality(ids)])
        ORDER BY concept, id LIMIT greatest({run_rows}, {limit})) near WHERE concept = {concept} ORDER BY id)
    FROM walk WHERE cardinality(ids) > 0
)
SELECT unnest(ids) AS id FROM walk LIMIT {limit};

-- distinct_ids: list the same page on compressed chunks.
SELECT DISTINCT id FROM {table} WHERE concept = {concept} AND id {beyond} {after} ORDER BY id LIMIT {limit};

-- sorted_ids: list the same page without the concept index. Scanning the key instead would read every other concept.
SELECT id FROM (SELECT DISTINCT id FROM {table} WHERE concept = {concept} OFFSET 0) ids
WHERE id {beyond} {after} ORDER BY id LIMIT {limit};

-- skip_ids_back: list a page of ids as `skip_ids` does, but backwards from `last`, or `from_end`.
WITH RECURSIVE walk (ids) AS (
    SELECT ARRAY(SELECT DISTINCT id FROM (
        SELECT concept, id FROM {table}
        WHERE CASE WHEN {from_end} THEN concept <= {concept} ELSE (concept, id) <= ({concept}, {last}) END
        ORDER BY concept DESC, id DESC LIMIT greatest({run_rows}, {limit})) near WHERE concept = {concept} ORDER BY id DESC)
    UNION ALL SELECT ARRAY(SELECT DISTINCT id FROM (
        SELECT concept, id FROM {table} WHERE (concept, id) < ({concept}, ids[cardinality(ids)])
        ORDER BY concept DESC, id DESC LIMIT greatest({run_rows}, {limit})) near WHERE concept = {concept} ORDER BY id DESC)
    FROM walk WHERE cardinality(ids) > 0
)
SELECT unnest(ids) AS id FROM walk LIMIT {limit};

-- distinct_ids_back: list the same page on compressed chunks.
SELECT DISTINCT id FROM {table} WHERE concept = {concept} AND ({from_end} OR id <= {last})
ORDER BY id DESC LIMIT {limit};

-- sorted_ids_back: list the same page without the concept index.
SELECT id FROM (SELECT DISTINCT id FROM {table} WHERE concept = {concept} OFFSET 0) ids
WHERE {from_end} OR id <= {last} ORDER BY id DESC LIMIT {limit};

-- some_rows: up to {limit} rows of a concept.
(SELECT * FROM {table} WHERE concept = {concept} {order} LIMIT {limit});

-- recent_rows: a concept's rows with a timestamp after {since}.
(SELECT * FROM {table} WHERE "createdAt" > {since} AND concept = {unindexed_concept});

-- count_rows: count some rows and, with `samples`, list their schemas.
SELECT coalesce(sum(rows), 0)::int AS rows, array_remove(array_agg(schema::text), NULL) AS schemas
FROM (SELECT CASE WHEN {samples} THEN {schema} END AS schema, count(*) AS rows FROM {rows} t GROUP BY 1) counted;

-- among_rows: count some rows, and list which of some ids they have.
SELECT count(*) AS rows, array_agg(DISTINCT id COLLATE "C") FILTER (WHERE id = ANY ({ids}::text[])) AS ids
FROM {rows} counted;

-- stored: list which of some ids are stored, with the concepts of their newest versions.
SELECT wanted AS id, concept FROM unnest({ids}::text[]) wanted,
LATERAL (SELECT DISTINCT concept
         FROM (SELECT concept FROM {rows} r WHERE {is_wanted} ORDER BY id, "createdAt" DESC LIMIT {cap}) newest
         ORDER BY concept) found;

-- ever_stored: the same with the concepts of all their versions, which takes one scan.
SELECT DISTINCT id, concept FROM {rows} r WHERE id = ANY ({ids}::text[]) ORDER BY id, concept;

-- irregular: true for every id but a concept, a colon and a short id that has no colon and ends in plain characters.
-- Plain is 33 to 127; BETWEEN would work each character out twice.
(id <> concept || ':' || split_part(id, ':', -1)
 OR abs(ascii(split_part(id, ':', -1)) - 80) > 47
 OR abs(get_byte(textsend(id), octet_length(id) - 1) - 80) > 47);

-- affixes: list the prefixes and suffixes of some ids. The pattern is slow, so it runs once for each distinct prefix.
SELECT DISTINCT substring(head COLLATE "C" FROM {head_pattern}) AS head, tail FROM (
    SELECT DISTINCT left(id, length(body) - length(ltrim(split_part(body, ':', -1), {space}))) AS head,
                    substr(id, length(body) + 1) AS tail
    FROM (SELECT id, rtrim(id, {space}) AS body FROM ({ids}) ids OFFSET 0) trimmed
) heads;

-- irregular_ids: list the distinct irregular ids among some rows.
SELECT DISTINCT id COLLATE "C" AS id FROM {rows} r WHERE {irregular};

-- probe_ids: list one id for each prefix, and the first id at each of some starts.
WITH RECURSIVE walk (found) AS (
    SELECT {first_from_bound} FROM (SELECT '' AS bound) start
    UNION ALL SELECT {first_after_bound}
    FROM walk, LATERAL (SELECT left(found, length(found) - length(split_part(found, ':', -1))) AS head) prefix,
         -- Skip the ids with this prefix. Collations disagree on which character is last.
         LATERAL (SELECT CASE WHEN strpos(found, ':') = 0 THEN found
                              ELSE greatest(found, head || 'zzzzzzzz', head || chr(1114111)) END AS bound) past
    WHERE found IS NOT NULL
)
(SELECT found AS id FROM walk LIMIT {steps}) UNION ALL SELECT {first_from_bound} FROM unnest({starts}::text[]) bound;

-- starting_with: list ids that start with one of some texts in any letter case, while they are adjacent in the index.
WITH RECURSIVE walk (start, found) AS (
    SELECT start, (SELECT id FROM {table} WHERE id >= start ORDER BY id LIMIT 1) FROM unnest({starts}::text[]) start
    UNION ALL SELECT start, (SELECT id FROM {table} WHERE id > found ORDER BY id LIMIT 1)
    FROM walk WHERE starts_with(lower(found), lower(start))
)
SELECT found AS id FROM walk WHERE starts_with(lower(found), lower(start)) LIMIT {limit};
