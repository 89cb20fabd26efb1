-- piece: the next rows of a table.
(SELECT {columns} FROM {table} t WHERE {after} ORDER BY t.namespace, t.id LIMIT {rows});

-- shared_paths: the paths in a piece that another key has too. Of two keys with one path, one has a slash in its id, and
-- the other has the segments before such a slash in its namespace. Few of those namespaces exist, so they are tried first.
WITH slashed AS MATERIALIZED (
    SELECT namespace, left(id, length(id) - tail + 1) AS head, array_agg(right(id, tail - 1)) AS tails
    FROM (SELECT DISTINCT namespace, id, strpos(reverse(id), '/') AS tail FROM {piece} t WHERE strpos(id, '/') > 0) keys
    GROUP BY 1, 2
),
inhabited AS MATERIALIZED (
    SELECT * FROM (
        SELECT concat_ws('/', nullif(namespace, ''), array_to_string(segments[:cut], '/')) AS namespace,
               array_to_string(segments[cut + 1:], '/') AS head, tails
        FROM slashed, string_to_array(head, '/') segments, generate_series(1, cardinality(segments) - 1) cut OFFSET 0
    ) rival WHERE {has_namespace}
)
SELECT rival.namespace || '/' || rival.id FROM (SELECT namespace, head || unnest(tails) AS id FROM inhabited OFFSET 0) rival
WHERE {has_key};

-- has_namespace: in one table.
EXISTS (SELECT FROM {table} o WHERE o.namespace = rival.namespace OFFSET 0);

-- has_key: in one table.
EXISTS (SELECT FROM {table} o WHERE o.namespace = rival.namespace AND o.id = rival.id OFFSET 0);

-- suspect_rows: the paths in a piece whose row meets a condition.
SELECT t.path FROM {piece} t WHERE {condition};

-- content_id: the column that `misnamed` reads.
CASE WHEN t.node_type = 'LanguageModel' THEN t.content::jsonb ->> 'id' END AS content_id;

-- misnamed: a model whose content has another id.
t.content_id <> t.id;

-- behind: one history table has a higher version.
EXISTS (SELECT FROM {history} h WHERE h.namespace = t.namespace AND h.id = t.id AND h.version > t.version OFFSET 0);

-- strayed: one history table has the path under another key.
EXISTS (SELECT FROM {history} h WHERE h.path = t.path AND h.namespace <> t.namespace OFFSET 0);

-- foreign: a first segment that is not known to be at home here.
split_part(t.path, '/', 1) <> ALL ({tops}::text[]);

-- has_segment: one of these, in any case. The Kelvin sign is the only other letter whose lower case is ASCII.
string_to_array(lower(replace(t.path, chr(8490), 'k') COLLATE "C"), '/') && {segments}::text[];

-- is_grant: a type that works in one table only.
t.node_type IS NOT DISTINCT FROM 'AccessAssignment';

-- folded_piece: from the index in lower case, the next paths that occur twice, and where the piece ends.
WITH piece AS MATERIALIZED (
    SELECT lower(t.path) AS folded, t.path FROM {table} t WHERE lower(t.path) >= {start} ORDER BY 1 LIMIT {rows}
)
SELECT ARRAY(SELECT min(path COLLATE "C") FROM piece GROUP BY folded COLLATE "C"
             HAVING min(path COLLATE "C") <> max(path COLLATE "C")) AS paths,
       (SELECT folded FROM piece OFFSET {rows} - 1) AS edge;

-- folded_whole: the same for a table without that index.
SELECT ARRAY(SELECT min(t.path COLLATE "C") FROM {table} t GROUP BY lower(t.path) COLLATE "C"
             HAVING min(t.path COLLATE "C") <> max(t.path COLLATE "C")) AS paths, NULL AS edge;
