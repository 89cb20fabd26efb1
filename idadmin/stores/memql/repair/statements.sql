-- under: the rows `t` of one concept under some ids.
{reach}t.id = ANY ({ids}::text[]) AND t.concept = {concept};

-- outranked: an id that comes earlier in the order has a version at the same instant as `t`.
EXISTS (SELECT FROM {rows} o WHERE o.id = ANY ({order}::text[]) AND o."createdAt" = t."createdAt" AND o.concept = {concept}
          AND array_position({order}::text[], o.id) < array_position({order}::text[], t.id){and_equal} OFFSET 0);

-- and_equal: the two versions differ in nothing but their ids.
AND ({theirs}) IS NOT DISTINCT FROM ({ours});

-- microseconds: the instant of `t` as a number.
(extract(epoch FROM t."createdAt") * 1000000)::bigint;

-- crowded: the versions that cannot keep their instant, and whether they are mere repeats.
SELECT t.id, t."createdAt" AS at, {microseconds} AS microseconds, {repeats} AS repeats
FROM {table} t WHERE {under} AND {outranked} ORDER BY array_position({order}::text[], t.id), t."createdAt";

-- taken: the instants that some ids use, around the crowded ones.
SELECT array_agg({microseconds}) AS instants FROM {table} t
WHERE {under} AND t."createdAt" BETWEEN {first}::timestamptz - {reach_back} * interval '1 microsecond' AND {last};

-- earlier: the old and new keys of one id's crowded versions. Most go back equally far; the exceptions are listed.
SELECT ARRAY[t.id, t."createdAt"::text],
       ARRAY[{target}, (t."createdAt" - interval '1 microsecond'
                        * coalesce(({exceptions}::jsonb ->> {microseconds}::text)::int, {usual}))::text]
FROM {table} t WHERE {under} AND {outranked};

-- moves: an entry's key mappings as columns.
(SELECT old_key[1] AS old_id, old_key[2]::timestamptz AS old_at, new_key[1] AS new_id, new_key[2]::timestamptz AS new_at
 FROM ({saved}) saved OFFSET 0) m;

-- shifting: the rows that this entry takes to another instant under one id.
{moves} JOIN {table} t ON {reach}t.id = old_id AND t."createdAt" = old_at WHERE old_at <> new_at AND new_id = {new};

-- is_shifting: the row `t` is one of them.
{reach}(t.id, t."createdAt") IN (SELECT old_id, old_at FROM {moves} WHERE old_at <> new_at AND new_id = {new});

-- hold: lock some versions. FOR UPDATE fails on a hypertable that has a compressed chunk.
UPDATE {table} t SET id = t.id WHERE {where};

-- is_at: the row `t` has this key.
{under} AND t."createdAt" = {at};

-- up_to: the row `t` is under an id, and no later than an instant.
{under} AND t."createdAt" <= {newest};

-- insert: add versions under a scratch id, newest first, so that no trigger takes one for a heartbeat.
INSERT INTO {table} ({columns}) OVERRIDING SYSTEM VALUE
SELECT {values}
FROM {source} ORDER BY {at}::timestamptz DESC;

-- adopt: give the versions under the scratch id their real one.
UPDATE {table} t SET id = {new} WHERE {reach}t.id = {scratch};

-- row_at: the row of an id at an instant.
(SELECT * FROM {rows} r WHERE id = {id} AND "createdAt" = {at} AND concept = {concept});

-- move: give versions another id, and record it.
WITH moved AS (UPDATE {table} t SET id = {new} WHERE {where} RETURNING "createdAt"::text AS at)
{record};

-- mapping: the old and new keys of those versions.
SELECT ARRAY[{old}, at], ARRAY[{new}, at] FROM moved;

-- note_content: remember a digest of the payload that has to be current afterwards. It never leaves the server.
SELECT FROM {row} t WHERE set_config('idadmin.content', md5({payload}::text), true) <> '';

-- leftovers: versions that are still under some ids.
SELECT FROM {table} t WHERE {under} LIMIT 1;

-- check_content: that payload is current, unless a writer has appended another since.
SELECT FROM (
    (SELECT "createdAt", payload, false AS is_heartbeat FROM {rows} r
     WHERE id = {id} AND concept = {concept} AND "createdAt" <= {newest} ORDER BY "createdAt" DESC LIMIT 1)
    UNION ALL SELECT "createdAt", payload, true FROM {heartbeats} r WHERE id = {id} AND "createdAt" <= {newest}
    ORDER BY "createdAt" DESC, is_heartbeat LIMIT 1
) current WHERE md5(payload::text) = current_setting('idadmin.content', true);
