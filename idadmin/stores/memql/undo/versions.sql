-- is_free: true if no row has this key.
NOT EXISTS (SELECT FROM {rows} r WHERE r.id = {id} AND r."createdAt" = {at} OFFSET 0);

-- moved: count by old id what became of the versions that a repair moved. Retention may have deleted some.
SELECT old_id AS id, count(*) AS stored, count(*) FILTER (WHERE free AND old_at = new_at) AS plain,
       count(*) FILTER (WHERE free AND old_at <> new_at) AS shifted, bool_or(compressed) AS compressed,
       array_agg(DISTINCT date_trunc('day', new_at)) AS days,
       array_agg(DISTINCT date_trunc('day', new_at)) FILTER (WHERE old_at <> new_at)
           || array_agg(DISTINCT date_trunc('day', old_at)) FILTER (WHERE old_at <> new_at) AS shift_days,
       bool_or(old_id = {copied_id} AND old_at = {copied_at}) AS has_original
FROM ({moves}) m,
     LATERAL (SELECT {compressed} AS compressed FROM {rows} t WHERE id = new_id AND "createdAt" = new_at LIMIT 1) stored,
     LATERAL (SELECT {free} AS free OFFSET 0) old_key
GROUP BY old_id ORDER BY old_id;

-- returning: true if the row `t` goes back to its old id and keeps its timestamp.
{partition_filter}(t.id, t."createdAt")
    IN (SELECT new_id, new_at FROM ({moves}) m WHERE old_id = {old} AND old_at = new_at AND {free});

-- unshifting: list the current and the old keys of the versions that go back to their old timestamps.
SELECT ARRAY[new_id, new_at::text], ARRAY[old_id, old_at::text] FROM ({moves}) m
WHERE old_at <> new_at AND {free} AND NOT {gone};

-- repeats: the deleted repeats `t` to restore: those whose timestamp retention has not pruned.
({images}) t WHERE NOT {gone} AND {free};

-- count_repeats: count them by id.
SELECT t.id, count(*) AS rows, array_agg(DISTINCT date_trunc('day', t."createdAt")) AS days FROM {repeats} GROUP BY t.id ORDER BY t.id;

-- edited: true if the payload of `t` differs from its image. As a join, it would not be rechecked after a lock wait.
EXISTS (SELECT FROM ({images}) was WHERE was.payload::text <> t.payload::text OFFSET 0);

-- copy: read the state of the appended copy, if it is still stored.
SELECT {compressed} AS compressed, {edited} AS edited FROM {table} t WHERE {is_at};

-- count: count the versions that meet a condition. Given {expected}, return no row for any other count.
SELECT count(*) AS rows FROM {table} t WHERE {where} HAVING count(*) = coalesce({expected}::bigint, count(*));
