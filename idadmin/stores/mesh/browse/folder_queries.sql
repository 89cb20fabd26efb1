-- marks_in_bytes: a folder's entries from `floor` on, skipping what lies below each. A subfolder's mark ends in a slash.
WITH RECURSIVE found (mark, is_folder) AS (
    (SELECT {mark}, {is_folder} FROM {table} t WHERE t.path ~>=~ {floor} AND {within} ORDER BY t.path USING ~<~ LIMIT 1)
    UNION ALL
    SELECT next.* FROM found, LATERAL (
        SELECT {mark}, {is_folder} FROM {table} t WHERE {beyond} AND {within} ORDER BY t.path USING ~<~ LIMIT 1) next
)
SELECT 1 AS size, ARRAY(SELECT mark FROM found LIMIT {limit}) AS marks;

-- below_in_bytes: the end of a folder's range.
t.path ~<~ {end};

-- marks_of_few: the same from an index in the database's collation. It holds only if the range is smaller than `few`.
WITH near AS (SELECT t.path FROM {table} t WHERE t.path >= {prefix} AND t.path < {ceiling} ORDER BY t.path LIMIT {few})
SELECT (SELECT count(*) FROM near) AS size,
       ARRAY(SELECT DISTINCT {mark} COLLATE "C" FROM near t
             WHERE starts_with(t.path, {prefix}) AND t.path COLLATE "C" >= {floor} ORDER BY 1 LIMIT {limit}) AS marks;

-- ids: the ids of one namespace in a range, skipping over each one's versions.
WITH RECURSIVE found (id) AS (
    (SELECT t.id FROM {table} t WHERE t.namespace = {namespace} AND t.id {from} {start} AND t.id < {ceiling}
     ORDER BY t.id LIMIT 1)
    UNION ALL
    SELECT next.id FROM found, LATERAL (
        SELECT t.id FROM {table} t WHERE t.namespace = {namespace} AND t.id > found.id AND t.id < {ceiling}
        ORDER BY t.id LIMIT 1) next
)
SELECT id FROM found LIMIT {limit};

-- namespaces: the namespaces in a range, skipping over each one's rows.
WITH RECURSIVE found (namespace) AS (
    (SELECT t.namespace FROM {table} t WHERE t.namespace {from} {start} AND t.namespace < {ceiling}
     ORDER BY t.namespace LIMIT 1)
    UNION ALL
    SELECT next.namespace FROM found, LATERAL (
        SELECT t.namespace FROM {table} t WHERE t.namespace > found.namespace AND t.namespace < {ceiling}
        ORDER BY t.namespace LIMIT 1) next
)
SELECT namespace FROM found LIMIT {limit};

-- probe: for each entry, one key at its path, the first key below it, and the folder's own ids that lead through it.
SELECT entry.path, here.key AS here, below.key AS below, {typed} AS typed,
       CASE WHEN below.key IS NOT NULL AND {with_ids} THEN ARRAY(
           SELECT t.id FROM {table} t
           WHERE t.namespace = {folder} AND t.id >= entry.label AND t.id < {label_ceiling}
             AND starts_with(t.id, entry.label) ORDER BY t.id LIMIT {most_ids}) END AS ids
FROM (SELECT path, substr(path, {skip} + 1) || '/' AS label FROM unnest({paths}::text[]) path) entry
LEFT JOIN LATERAL (SELECT ARRAY[t.namespace, t.id]::text[] AS key FROM {table} t WHERE t.path = entry.path LIMIT 1) here
       ON true
LEFT JOIN LATERAL (SELECT ARRAY[t.namespace, t.id]::text[] AS key FROM {table} t WHERE {under} LIMIT 1) below
       ON entry.path <> '';

-- under_in_bytes: the paths below an entry.
t.path ~>=~ (entry.path || '/') AND t.path ~<~ (entry.path || '0') ORDER BY t.path USING ~<~;

-- under_in_collation: likewise.
t.path >= (entry.path || '/') AND t.path < {ceiling} AND starts_with(t.path, entry.path || '/') ORDER BY t.path;

-- typed: whether a row at the entry's path has the wanted type.
EXISTS (SELECT FROM (SELECT t.node_type FROM {table} t WHERE t.path = entry.path LIMIT 10) t
        WHERE lower(t.node_type::text) = lower({type}));
