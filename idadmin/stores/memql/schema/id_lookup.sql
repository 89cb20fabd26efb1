-- skip_concepts: every concept, one index probe each.
WITH RECURSIVE walk (found) AS (
    (SELECT concept FROM {table} ORDER BY concept LIMIT 1)
    UNION ALL
    SELECT (SELECT concept FROM {table} WHERE concept > found ORDER BY concept LIMIT 1) FROM walk WHERE found IS NOT NULL
)
SELECT found AS concept FROM walk WHERE found IS NOT NULL;

-- distinct_concepts: every concept, where no index allows skipping or TimescaleDB skips better by itself.
SELECT DISTINCT concept FROM {table} WHERE concept IS NOT NULL ORDER BY concept;

-- next_in_concept: a concept's first id from a bound on. Comparing both columns keeps the planner on the concept index.
(SELECT id FROM (SELECT concept, id FROM {table} WHERE (concept, id) {beyond} ({concept}, {bound})
                 ORDER BY concept, id LIMIT 1) first WHERE concept = {concept});

-- next_in_table: the table's first id from a bound on.
(SELECT id FROM {table} WHERE id {beyond} {bound} ORDER BY id LIMIT 1);

-- run: the ids among a concept's next few rows.
ARRAY(SELECT DISTINCT id FROM (SELECT concept, id FROM {table} WHERE (concept, id) {beyond} ({concept}, {bound})
                               ORDER BY concept, id LIMIT {rows}) near WHERE concept = {concept} ORDER BY id);

-- skip_ids: a page of a concept's ids, in short runs that skip the rest of a long history. A probe opens every chunk.
WITH RECURSIVE walk (ids) AS (SELECT {first} UNION ALL SELECT {next} FROM walk WHERE cardinality(ids) > 0)
SELECT unnest(ids) AS id FROM walk LIMIT {limit};

-- distinct_ids: the same page on compressed chunks.
SELECT DISTINCT id FROM {table} WHERE concept = {concept} AND id {beyond} {after} ORDER BY id LIMIT {limit};

-- sorted_ids: the same page without the concept index. Walking the key instead would read every other concept.
SELECT id FROM (SELECT DISTINCT id FROM {table} WHERE concept = {concept} OFFSET 0) ids
WHERE id {beyond} {after} ORDER BY id LIMIT {limit};

-- some_rows: at most so many of a concept's rows.
(SELECT * FROM {table} WHERE concept = {concept} {order} LIMIT {limit});

-- recent_rows: a concept's rows that are dated in the last seconds, or later.
(SELECT * FROM {table} WHERE "createdAt" > now() - interval '{seconds} seconds' AND concept = {concept});

-- count_rows: how many rows that gives.
SELECT count(*) AS rows FROM {rows} counted;

-- among_rows: how many rows that gives, and which of some ids they have.
SELECT count(*) AS rows, array_agg(DISTINCT id COLLATE "C") FILTER (WHERE id = ANY ({ids}::text[])) AS ids
FROM {rows} counted;

-- stored: which of these ids are stored, and under which concepts, going by their newest versions.
SELECT wanted AS id, concept FROM unnest({ids}::text[]) wanted,
LATERAL (SELECT DISTINCT concept
         FROM (SELECT concept FROM {rows} r WHERE {is_wanted} ORDER BY id, "createdAt" DESC LIMIT {cap}) newest
         ORDER BY concept) found;

-- irregular: true for every id but a concept, a colon and a short id that has no colon and ends in plain characters.
-- Plain is 33 to 127; BETWEEN would work each character out twice.
(id <> concept || ':' || split_part(id, ':', -1)
 OR abs(ascii(split_part(id, ':', -1)) - 80) > 47
 OR abs(get_byte(textsend(id), octet_length(id) - 1) - 80) > 47);

-- shapes: the heads and tails of some ids. The pattern is slow, so it sees each distinct head once.
SELECT DISTINCT substring(head COLLATE "C" FROM {head_pattern}) AS head, tail FROM (
    SELECT DISTINCT left(id, length(body) - length(ltrim(split_part(body, ':', -1), {space}))) AS head,
                    substr(id, length(body) + 1) AS tail
    FROM (SELECT id, rtrim(id, {space}) AS body FROM ({ids}) ids OFFSET 0) trimmed
) heads;

-- irregular_ids: the distinct irregular ids among some rows.
SELECT DISTINCT id COLLATE "C" AS id FROM {rows} r WHERE {irregular};

-- glance: an id from each run of ids that share a head, and the first id at each of some starts.
WITH RECURSIVE walk (found) AS (SELECT {first} UNION ALL SELECT {next} FROM walk WHERE found IS NOT NULL)
(SELECT found AS id FROM walk LIMIT {steps}) UNION ALL SELECT {at_start} FROM unnest({starts}::text[]) start;

-- past_head: a bound past the ids that share the head of `found`. Collations disagree on which character is last.
CASE WHEN strpos(found, ':') = 0 THEN found ELSE greatest(
    found, left(found, length(found) - length(split_part(found, ':', -1))) || 'zzzzzzzz',
    left(found, length(found) - length(split_part(found, ':', -1))) || chr(1114111)) END;

-- starting_with: ids that start with one of some texts in any letter case, as far as they stand together in the index.
WITH RECURSIVE walk (start, found) AS (
    SELECT start, {first} FROM unnest({starts}::text[]) start
    UNION ALL SELECT start, {next} FROM walk WHERE starts_with(lower(found), lower(start))
)
SELECT found AS id FROM walk WHERE starts_with(lower(found), lower(start)) LIMIT {limit};
