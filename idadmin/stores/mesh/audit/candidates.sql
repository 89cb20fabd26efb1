-- may_share: tell whether a small table has an id with a slash, or has turned out not to be small.
SELECT count(*) FILTER (WHERE strpos(id, '/') > 0) > 0 OR count(*) = {rows} FROM (SELECT id FROM {table} t LIMIT {rows}) t;

-- shared_paths: find the paths in the next rows that another key has too, and where those rows end.
-- Of two such keys, one has a slash in its id, and the other has the segments before such a slash in its namespace. Few of
-- those namespaces exist, so they are tried first.
WITH batch AS MATERIALIZED (
    -- A sample of the other rows counts towards the limit. That bounds the scan, and takes half as long as counting all.
    SELECT t.namespace, t.id FROM {table} t WHERE {after} AND (strpos(t.id, '/') > 0 OR random() < 1::float / {one_in})
    ORDER BY t.namespace, t.id LIMIT {rows}
),
slashed AS MATERIALIZED (
    SELECT namespace, left(id, length(id) - tail + 1) AS head, array_agg(right(id, tail - 1)) AS tails
    FROM (SELECT DISTINCT namespace, id, strpos(reverse(id), '/') AS tail FROM batch WHERE strpos(id, '/') > 0) keys
    GROUP BY 1, 2
),
existing AS MATERIALIZED (
    SELECT * FROM (
        SELECT concat_ws('/', nullif(namespace, ''), array_to_string(segments[:cut], '/')) AS namespace,
               array_to_string(segments[cut + 1:], '/') AS head, tails
        FROM slashed, string_to_array(head, '/') segments, generate_series(1, cardinality(segments) - 1) cut OFFSET 0
    ) other WHERE {has_namespace}
)
SELECT ARRAY(SELECT other.namespace || '/' || other.id
             FROM (SELECT namespace, head || unnest(tails) AS id FROM existing OFFSET 0) other WHERE {has_key}) AS paths,
       (SELECT sum(CASE WHEN strpos(id, '/') > 0 THEN 1 ELSE {one_in} END) FROM batch) AS read,
       t.namespace, t.id, t.id IS NULL OR ((t.namespace, t.id) >= ({end_namespace}, {end_id})) IS TRUE AS is_last
FROM (SELECT) always LEFT JOIN (SELECT * FROM batch OFFSET {rows} - 1) t ON true;

-- faulty_rows: find the paths in the next rows that may break a rule. Each flag switches on one rule's test.
SELECT t.path
FROM (SELECT t.namespace, t.id, t.path, t.node_type, t.version,
             CASE WHEN t.node_type = 'LanguageModel' THEN t.content::jsonb ->> 'id' END AS content_id
      FROM {table} t WHERE {after} ORDER BY t.namespace, t.id LIMIT {rows}) t,
     -- The Kelvin sign is the only other letter whose lower case is ASCII.
     LATERAL (SELECT string_to_array(lower(replace(t.path, chr(8490), 'k') COLLATE "C"), '/') AS segments) folded
WHERE {every_row} OR {wrong_split} AND t.content_id <> t.id
   OR {misplaced} AND (split_part(t.path, '/', 1) <> ALL ({top_segments}::text[])
                       OR NOT {takes_grants} AND t.node_type = 'AccessAssignment'
                       OR segments && {other_segments}::text[]
                       OR cardinality({own_segments}::text[]) > 0 AND NOT segments && {own_segments}::text[])
   OR {behind} OR {split};

-- twins_by_index: find case twins among the next rows of the index on lower(path), and where those rows end.
WITH batch AS MATERIALIZED (
    SELECT lower(t.path) AS folded, t.path FROM {table} t WHERE lower(t.path) >= {start} ORDER BY 1 LIMIT {rows}
)
SELECT ARRAY(SELECT min(path COLLATE "C") FROM batch GROUP BY folded COLLATE "C"
             HAVING min(path COLLATE "C") <> max(path COLLATE "C")) AS paths,
       (SELECT folded FROM batch OFFSET {rows} - 1) AS edge;

-- twins_by_scan: find all case twins in a table without that index.
SELECT ARRAY(SELECT min(t.path COLLATE "C") FROM {table} t GROUP BY lower(t.path) COLLATE "C"
             HAVING min(t.path COLLATE "C") <> max(t.path COLLATE "C")) AS paths, NULL AS edge;
