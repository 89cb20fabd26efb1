-- keyed: the rows under some keys. VALUES makes it a join by key, where a plain list would be one long OR.
(t.namespace, t.id) IN (VALUES {keys});

-- numbered: the rows under some keys with given versions.
(t.namespace, t.id, t.version) IN (VALUES {keys});

-- lock: the rows at a path, in one order for every repair. The transaction remembers how many they were.
SELECT set_config('idadmin.locked', count(*)::text, true)
FROM (SELECT FROM {table} t WHERE {where} ORDER BY t.namespace, t.id FOR UPDATE) locked;

-- locked: a row if the lock took that many.
SELECT WHERE current_setting('idadmin.locked')::int = {rows};

-- same_as: the condition that a row's columns read as those of the one row that a SELECT gives.
ROW({values})::text = (SELECT ROW({values})::text FROM ({source}) t WHERE {where});

-- runs: the runs of versions that an entry moved, or set aside if they have no shift.
SELECT old_key[1] AS namespace, old_key[2] AS id, old_key[3]::bigint AS first, old_key[4]::bigint AS last,
       new_key[1] AS new_namespace, new_key[2] AS new_id, new_key[3]::bigint - old_key[3]::bigint AS shift
FROM ({moves}) moves;

-- pairs: old and new keys for the journal.
VALUES {pairs};

-- pair: one of them.
({old}::text[], {new}::text[]);

-- by_key: statistics know nothing of the journal's new rows. By them, a join could read all history under a node's lock.
-- The memory lets the numbering of a long history sort without a temporary file.
SELECT set_config('enable_' || method, 'off', true) AS method, set_config('work_mem', '32MB', true) AS memory
FROM unnest(ARRAY['seqscan', 'bitmapscan', 'hashjoin', 'mergejoin']) method;
