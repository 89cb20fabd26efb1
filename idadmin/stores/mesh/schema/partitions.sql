-- subpath: (fragment) a path cut after its first slash beyond `skip` characters.
coalesce(left(t.path, {skip} + nullif(strpos(substr(t.path, {skip} + 1), '/'), 0)), t.path);

-- subpaths_in_bytes: skip-scan a text_pattern_ops index from `floor` to `end`, which may be NULL. "0" follows "/".
WITH RECURSIVE found (subpath) AS (
    (SELECT {subpath} FROM {table} t WHERE t.path ~>=~ {floor} AND ({end}::text IS NULL OR t.path ~<~ {end})
     ORDER BY t.path USING ~<~ LIMIT 1)
    UNION ALL
    SELECT next.* FROM found, LATERAL (
        SELECT {subpath} FROM {table} t
        WHERE t.path ~>=~ CASE WHEN strpos(substr(found.subpath, {skip} + 1), '/') > 0
                               THEN left(found.subpath, -1) || '0' ELSE found.subpath || chr(1) END
          AND ({end}::text IS NULL OR t.path ~<~ {end}) ORDER BY t.path USING ~<~ LIMIT 1) next
)
SELECT 1 AS size, ARRAY(SELECT subpath FROM found LIMIT {limit}) AS subpaths;

-- subpaths_in_bytes_back: do the same from `end` down to `floor`.
WITH RECURSIVE found (subpath) AS (
    (SELECT {subpath} FROM {table} t WHERE t.path ~>=~ {floor} AND ({end}::text IS NULL OR t.path ~<~ {end})
     ORDER BY t.path USING ~>~ LIMIT 1)
    UNION ALL
    SELECT next.* FROM found, LATERAL (
        SELECT {subpath} FROM {table} t WHERE t.path ~>=~ {floor} AND t.path ~<~ found.subpath
        ORDER BY t.path USING ~>~ LIMIT 1) next
)
SELECT 1 AS size, ARRAY(SELECT subpath FROM found LIMIT {limit}) AS subpaths;

-- subpaths_by_sorting: get the same from an index in the table's collation. Valid only if `size` is below `few`.
WITH near AS (SELECT t.path FROM {table} t WHERE t.path >= {prefix} AND t.path < {ceiling} ORDER BY t.path LIMIT {few})
SELECT (SELECT count(*) FROM near) AS size,
       ARRAY(SELECT DISTINCT {subpath} COLLATE "C" FROM near t
             WHERE starts_with(t.path, {prefix}) AND t.path COLLATE "C" >= {floor}
               AND ({end}::text IS NULL OR t.path COLLATE "C" < {end}) ORDER BY 1 {order} LIMIT {limit}) AS subpaths;

-- top_segments: skip-scan such an index for top-level subpaths. Misses those that the collation sorts among another's paths.
WITH RECURSIVE found (subpath) AS (
    (SELECT {subpath} FROM {table} t ORDER BY t.path LIMIT 1)
    UNION ALL
    SELECT next.* FROM found, LATERAL (
        SELECT {subpath} FROM {table} t
        WHERE t.path > CASE WHEN strpos(substr(found.subpath, 2), '/') > 0 THEN {ceiling} ELSE found.subpath END
        ORDER BY t.path LIMIT 1) next
)
SELECT ARRAY(SELECT subpath FROM found LIMIT {limit}) AS subpaths;
