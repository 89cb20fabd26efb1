-- is_free: no row has this key.
NOT EXISTS (SELECT FROM {rows} r WHERE r.id = {id} AND r."createdAt" = {at} OFFSET 0);

-- moved: what became of the versions that a repair moved. Retention may have deleted some.
SELECT old_id AS id, count(*) AS stored, count(*) FILTER (WHERE free AND old_at = new_at) AS plain,
       count(*) FILTER (WHERE free AND old_at <> new_at) AS shifted, bool_or(compressed) AS compressed,
       bool_or(old_id = {copied_id} AND old_at = {copied_at}) AS has_original
FROM {moves},
     LATERAL (SELECT {compressed} AS compressed FROM {rows} t WHERE id = new_id AND "createdAt" = new_at LIMIT 1) stored,
     LATERAL (SELECT {free} AS free OFFSET 0) old_key
GROUP BY old_id ORDER BY old_id;

-- returning: the row `t` goes back to its old id, at the instant that it has.
{reach}(t.id, t."createdAt") IN (SELECT new_id, new_at FROM {moves} WHERE old_id = {old} AND old_at = new_at AND {free});

-- unshifting: the present and the old keys of the versions that go back to their old instants.
SELECT ARRAY[new_id, new_at::text], ARRAY[old_id, old_at::text] FROM {moves}
WHERE old_at <> new_at AND {free} AND NOT {gone};

-- repeats: the collapsed versions that come back: those whose instant retention has spared.
({images}) t WHERE NOT {gone} AND {free};

-- count_repeats: how many of them each id had.
SELECT t.id, count(*) AS rows FROM {repeats} GROUP BY t.id ORDER BY t.id;

-- of_id: those of one id.
{repeats} AND t.id = {id};

-- edited: the payload of `t` is no longer that of an image. As a join, it would not be tested again after a wait.
EXISTS (SELECT FROM ({images}) was WHERE was.payload::text <> t.payload::text OFFSET 0);

-- row: one row, if it is still stored.
SELECT FROM {table} t WHERE {is_at};

-- copy: what became of the appended copy, if it is still stored.
SELECT {compressed} AS compressed, {edited} AS edited FROM {table} t WHERE {is_at};

-- older: how many versions an id has up to an instant.
SELECT count(*) AS rows FROM {table} t WHERE {under} AND t."createdAt" <= {newest};

-- count: the versions under some ids, up to an instant.
SELECT FROM (SELECT count(*) AS found FROM {table} t WHERE {under} AND t."createdAt" <= {newest}) counted
WHERE found = {expected};
