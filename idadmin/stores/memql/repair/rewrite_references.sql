-- replaced: a payload with a value set at each path where {guide} holds an old id, and nothing else changed.
(WITH RECURSIVE walk (path, part) AS (
    SELECT ARRAY['0'], {guide}
    UNION ALL
    SELECT path || step, child FROM walk, LATERAL (
        SELECT * FROM jsonb_each(CASE jsonb_typeof(part) WHEN 'object' THEN part END)
        UNION ALL
        SELECT (n - 1)::text, item FROM jsonb_array_elements(CASE jsonb_typeof(part) WHEN 'array' THEN part END)
                                        WITH ORDINALITY items (item, n)) children (step, child)
), spots AS (
    SELECT row_number() OVER () AS n, path, part FROM walk
    WHERE jsonb_typeof(part) = 'string' AND part #>> '{{}}' = ANY ({olds}::text[])
), edits (n, document) AS (
    SELECT 0::bigint, jsonb_build_array({payload})
    UNION ALL
    SELECT spots.n, CASE WHEN document #> path = {expected} THEN jsonb_set(document, path, {wanted}) ELSE document END
    FROM edits JOIN spots ON spots.n = edits.n + 1
) SELECT document -> 0 FROM edits ORDER BY n DESC LIMIT 1);

-- referring: true for the versions of some nodes, between two timestamps, that refer to an old id.
{partition_filter}t.id = {id} AND t."createdAt" BETWEEN {first} AND {last}
  AND (t."createdBy" = ANY ({olds}::text[]) OR t.payload @? {path}::jsonpath);

-- referrers: list those rows as they are now, once for each old id in them.
-- It looks each node up by itself, or a generic plan would read everything between the timestamps.
SELECT old, t.id, t."createdAt" AS at, t.concept, {partition} AS partition, t."createdBy" = old AS is_author, is_whole,
       {is_retired} AS is_retired, {compressed} AS compressed, {spared} AS spared
FROM unnest({ids}::text[]) wanted, LATERAL (SELECT * FROM {table} t WHERE {referring} OFFSET 0) t,
     unnest({olds}::text[]) old,
     jsonb_path_exists(t.payload, 'strict $.** ? (@ == $old)', jsonb_build_object('old', old)) is_whole
WHERE is_whole OR t."createdBy" = old ORDER BY t.id, t."createdAt";

-- rewrite: replace the old ids in those rows by the new one.
UPDATE {table} t SET "createdBy" = CASE WHEN "createdBy" = ANY ({olds}::text[]) THEN {new} ELSE "createdBy" END,
    payload = {payload}
WHERE {where};
