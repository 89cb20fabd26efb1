-- replaced: a payload with a value set at each path where a guide holds an old id, and nothing else touched.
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

-- referring: the versions of some nodes, between two instants, that name an old id.
{reach}t.id = ANY ({ids}::text[]) AND t."createdAt" BETWEEN {first} AND {last}
  AND (t."createdBy" = ANY ({olds}::text[]) OR t.payload @? {path}::jsonpath);

-- referrers: those rows as they are now, once for each old id in them.
SELECT old, t.id, t."createdAt" AS at, t.concept, {partition} AS partition, t."createdBy" = old AS is_author, is_whole,
       {fenced} AS fenced, {compressed} AS compressed, {spared} AS spared
FROM {table} t, unnest({olds}::text[]) old,
     jsonb_path_exists(t.payload, 'strict $.** ? (@ == $old)', jsonb_build_object('old', old)) is_whole
WHERE {referring} AND (is_whole OR t."createdBy" = old) ORDER BY t.id, t."createdAt";

-- hold: lock rows before `replaced` reads them. An UPDATE that waited for a writer would reuse its stale WITH results.
UPDATE {table} t SET id = t.id WHERE {where};

-- hold_rewritten: the same for an undo.
UPDATE {table} t SET id = t.id FROM {originals} WHERE {same_row} AND NOT {fenced} AND NOT {compressed};

-- rewrite: make those rows name the new id.
UPDATE {table} t SET "createdBy" = CASE WHEN "createdBy" = ANY ({olds}::text[]) THEN {new} ELSE "createdBy" END,
    payload = {payload}
WHERE {where};

-- image_keys: the rows that a repair rewrote.
SELECT id, "createdAt" AS at FROM ({images}) images;

-- later_moves: where a later repair took versions.
SELECT * FROM {moves};

-- originals: those rows as they were, each under the key that it has now.
(SELECT coalesce(now_id, id) AS now_id, coalesce(now_at, "createdAt") AS now_at, images.* FROM ({images}) images
 LEFT JOIN unnest({ids}::text[], {ats}::timestamptz[], {now_ids}::text[], {now_ats}::timestamptz[])
           moved (id, "createdAt", now_id, now_at) USING (id, "createdAt") OFFSET 0) was;

-- same_row: `t` is the row of the image `was`.
{reach}t.id = was.now_id AND t."createdAt" = was.now_at AND {same_partition};

-- rewritten: what became of the rewritten rows that are still stored.
SELECT t.id, t."createdAt" AS at, {fenced} AS fenced, {compressed} AS compressed,
       t.payload::text <> {forward}::text
           OR t."createdBy" <> CASE WHEN was."createdBy" = ANY ({olds}::text[]) THEN {new} ELSE was."createdBy" END
           AS changed
FROM {originals} JOIN {table} t ON {same_row} ORDER BY 1, 2;

-- has_key: the row `t` has one of the keys that a SELECT gives.
(t.id, t."createdAt") IN ({keys});

-- listed_keys: such a SELECT.
SELECT * FROM unnest({ids}::text[], {instants}::timestamptz[]);

-- original_keys: the keys that the rewritten rows have now.
SELECT now_id, now_at FROM {originals};

-- dated_before: the row `t` is dated no later than an instant, or at one of some others.
(t."createdAt" <= {until}::timestamptz OR t."createdAt" = ANY ({instants}::timestamptz[]));

-- restore: put the old ids back wherever the new one still stands in their place.
UPDATE {table} t SET "createdBy" = CASE WHEN t."createdBy" = {new} AND was."createdBy" = ANY ({olds}::text[])
                                        THEN was."createdBy" ELSE t."createdBy" END,
    payload = {payload}
FROM {originals} WHERE {same_row} AND NOT {fenced} AND NOT {compressed};
