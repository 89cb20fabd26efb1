-- lock: lock the rows at a path, in the same order for every repair, and keep their count in a setting.
SELECT set_config('idadmin.locked', count(*)::text, true)
FROM (SELECT FROM {table} t WHERE {where} ORDER BY t.namespace, t.id FOR UPDATE) locked;

-- locked: return a row if `lock` locked that many.
SELECT WHERE current_setting('idadmin.locked')::int = {rows};

-- runs: list the runs of versions that a journal entry moved or, if `shift` is NULL, set aside.
SELECT old_key[1] AS namespace, old_key[2] AS id, old_key[3]::bigint AS first, old_key[4]::bigint AS last,
       new_key[1] AS new_namespace, new_key[2] AS new_id, new_key[3]::bigint - old_key[3]::bigint AS shift
FROM ({moves}) moves;

-- by_key: force index lookups. The journal's new rows have no statistics, so a join could scan all history under a lock.
-- The extra memory lets a long history be sorted without a temporary file.
SELECT set_config('enable_' || method, 'off', true) AS method, set_config('work_mem', '32MB', true) AS memory
FROM unnest(ARRAY['seqscan', 'bitmapscan', 'hashjoin', 'mergejoin']) method;
