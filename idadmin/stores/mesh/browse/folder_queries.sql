-- distinct_values: skip-scan the ids of one namespace or, if that is NULL, the namespaces, from `start` or past `resumed`.
WITH RECURSIVE found (value) AS (
    (SELECT {column} FROM {table} t
     WHERE ({namespace}::text IS NULL OR t.namespace = {namespace}) AND {column} < {ceiling}
       AND CASE WHEN {resumed}::text IS NULL THEN {column} >= {start} ELSE {column} > {resumed} END ORDER BY 1 LIMIT 1)
    UNION ALL
    SELECT next.* FROM found, LATERAL (
        SELECT {column} FROM {table} t WHERE ({namespace}::text IS NULL OR t.namespace = {namespace})
          AND {column} > found.value AND {column} < {ceiling} ORDER BY 1 LIMIT 1) next
)
SELECT value FROM found LIMIT {limit};

-- distinct_values_back: skip-scan the same backwards, from `last` or else from the end, as long as they are `above` `start`.
WITH RECURSIVE found (value) AS (
    (SELECT {column} FROM {table} t
     WHERE ({namespace}::text IS NULL OR t.namespace = {namespace}) AND {column} {above} {start}
       AND {column} < {ceiling} AND ({last}::text IS NULL OR {column} <= {last}) ORDER BY 1 DESC LIMIT 1)
    UNION ALL
    SELECT next.* FROM found, LATERAL (
        SELECT {column} FROM {table} t WHERE ({namespace}::text IS NULL OR t.namespace = {namespace})
          AND {column} < found.value AND {column} {above} {start} ORDER BY 1 DESC LIMIT 1) next
)
SELECT value FROM found LIMIT {limit};

-- probe: find for each entry a key at its path, the first key below it, and the folder's own ids that lead through it.
SELECT entry.path, here.key AS here, below.key AS below,
       {type} = '' OR EXISTS (SELECT FROM (SELECT t.node_type FROM {table} t WHERE t.path = entry.path LIMIT 10) t
                              WHERE lower(t.node_type::text) = lower({type})) AS has_type,
       {deleted} AND EXISTS (SELECT FROM (SELECT {is_deleted} AS deleted FROM {table} t WHERE t.path = entry.path LIMIT 10) t
                             WHERE deleted) AS has_deleted,
       CASE WHEN below.key IS NOT NULL AND {with_ids} THEN ARRAY(
           SELECT t.id FROM {table} t
           WHERE t.namespace = {folder} AND t.id >= entry.label AND t.id < {label_ceiling}
             AND starts_with(t.id, entry.label) ORDER BY t.id LIMIT {max_ids}) END AS ids
FROM (SELECT path, substr(path, {skip} + 1) || '/' AS label FROM unnest({paths}::text[]) path) entry
LEFT JOIN LATERAL (SELECT ARRAY[t.namespace, t.id]::text[] AS key FROM {table} t WHERE t.path = entry.path LIMIT 1) here
       ON true
LEFT JOIN LATERAL (SELECT ARRAY[t.namespace, t.id]::text[] AS key FROM {table} t WHERE {under} LIMIT 1) below
       ON entry.path <> '';

-- under_in_bytes: (fragment) the paths below an entry, for a text_pattern_ops index.
t.path ~>=~ (entry.path || '/') AND t.path ~<~ (entry.path || '0') ORDER BY t.path USING ~<~;

-- under_in_collation: (fragment) the same for an index in the table's collation.
t.path >= (entry.path || '/') AND t.path < {ceiling} AND starts_with(t.path, entry.path || '/') ORDER BY t.path;
