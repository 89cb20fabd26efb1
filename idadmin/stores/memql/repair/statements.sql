-- under: true for the rows `t` of one concept under some ids.
{partition_filter}t.id = ANY ({ids}::text[]) AND t.concept = {unindexed_concept};

-- moves: list an entry's key mappings as columns.
SELECT old_key[1] AS old_id, old_key[2]::timestamptz AS old_at, new_key[1] AS new_id, new_key[2]::timestamptz AS new_at
FROM ({saved}) saved OFFSET 0;

-- shifting: the rows `t` that this entry moves to another timestamp under one id.
({moves}) m JOIN {table} t ON {partition_filter}t.id = old_id AND t."createdAt" = old_at
WHERE old_at <> new_at AND new_id = {new};

-- is_shifting: true for the same rows.
{partition_filter}(t.id, t."createdAt")
    IN (SELECT old_id, old_at FROM ({moves}) m WHERE old_at <> new_at AND new_id = {new});

-- insert: insert versions under a scratch id, newest first, so that no trigger takes one for a heartbeat.
INSERT INTO {table} ({columns}) OVERRIDING SYSTEM VALUE
SELECT {values}
FROM {source} ORDER BY {at}::timestamptz DESC;

-- adopt: give the versions under the scratch id their real id.
UPDATE {table} t SET id = {new} WHERE {partition_filter}t.id = {scratch};

-- row_at: the row of an id at a timestamp.
(SELECT * FROM {source} r WHERE id = {id} AND "createdAt" = {at} AND concept = {unindexed_concept});

-- move: give rows another id, and record their old and new keys.
WITH moved AS (UPDATE {table} t SET id = {new} WHERE {where} RETURNING ARRAY[{slot}]::text[] AS slot)
{record};

-- mapping: list those keys.
SELECT {old}::text || slot, {new}::text || slot FROM moved;

-- note_content: keep a digest of the payload that must be current afterwards. It never leaves the server.
SELECT FROM {row} t WHERE set_config('idadmin.content', md5({payload}::text), true) <> '';

-- any_version: find a version under some ids.
SELECT FROM {table} t WHERE {under} LIMIT 1;

-- check_content: check that the newest row has this payload. A writer may have appended another since.
SELECT FROM (
    SELECT payload, false AS is_heartbeat FROM {rows} r
    WHERE id = {id} AND concept = {unindexed_concept} AND "createdAt" = {newest}
    UNION ALL SELECT payload, true FROM {heartbeats} r WHERE id = {id} AND "createdAt" = {newest}
    ORDER BY is_heartbeat LIMIT 1
) current WHERE md5(payload::text) = current_setting('idadmin.content', true);
