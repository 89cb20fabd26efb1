-- originals: the images `was` of the rewritten rows, each with the key that its row has now.
(SELECT coalesce(now_id, id) AS now_id, coalesce(now_at, "createdAt") AS now_at, images.* FROM ({images}) images
 LEFT JOIN unnest({ids}::text[], {ats}::timestamptz[], {now_ids}::text[], {now_ats}::timestamptz[])
           moved (id, "createdAt", now_id, now_at) USING (id, "createdAt") OFFSET 0) was;

-- rewritten: list the rewritten rows that are still stored, and whether each has changed since.
SELECT t.id, t."createdAt" AS at, {is_retired} AS is_retired, {compressed} AS compressed,
       t.payload::text <> {forward}::text
           OR t."createdBy" <> CASE WHEN was."createdBy" = ANY ({olds}::text[]) THEN {new} ELSE was."createdBy" END
           AS changed
FROM {originals} JOIN {table} t
  ON {partition_filter}t.id = was.now_id AND t."createdAt" = was.now_at AND {same_partition} ORDER BY 1, 2;

-- lock: lock the rewritten rows before `restore` reads them.
UPDATE {table} t SET id = t.id FROM {originals}
WHERE {partition_filter}t.id = was.now_id AND t."createdAt" = was.now_at AND {same_partition}
  AND NOT {is_retired} AND NOT {compressed};

-- restore: put the old ids back wherever the new one is still in their place.
UPDATE {table} t SET "createdBy" = CASE WHEN t."createdBy" = {new} AND was."createdBy" = ANY ({olds}::text[])
                                        THEN was."createdBy" ELSE t."createdBy" END,
    payload = {payload}
FROM {originals}
WHERE {partition_filter}t.id = was.now_id AND t."createdAt" = was.now_at AND {same_partition}
  AND NOT {is_retired} AND NOT {compressed};
