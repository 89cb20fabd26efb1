-- tables: list the known tables in the schema of "MemoryNodes", with the first two columns of each index.
SELECT n.nspname::text AS schema, c.relname::text AS name,
       has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT') AS readable,
       ARRAY(SELECT (SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum = indkey[0]) || ','
                    || coalesce((SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum = indkey[1]), '')
             FROM pg_index WHERE indrelid = c.oid AND indisvalid AND indpred IS NULL) AS index_prefixes,
       coalesce(pg_get_partkeydef(c.oid) = 'RANGE ("createdAt")', false) AS has_range_partitions,
       ARRAY(SELECT nspname::text FROM pg_namespace WHERE nspname = ANY ({schemas}::name[])) AS schemas
FROM (SELECT relnamespace FROM pg_class
      WHERE relname = 'MemoryNodes' AND relkind IN ('r', 'p') AND relpersistence <> 't'
      ORDER BY pg_table_is_visible(oid) DESC, oid LIMIT 1) home
JOIN pg_namespace n ON n.oid = home.relnamespace,
LATERAL (SELECT oid, relname FROM pg_class
         WHERE relnamespace = n.oid AND relkind IN ('r', 'p')
           AND (relname = ANY ({names}::name[]) OR relname ~ '^node_vectors(_[0-9]+(_[0-9a-f]{{16}})?)?$') OFFSET 0) c
ORDER BY c.relname;

-- same_named_relations: list the relations that have a node table's name, except the tables of one schema.
SELECT nspname::text AS schema, relname::text AS name, relkind IN ('r', 'p') AS is_table
FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
WHERE relname = ANY ({names}::name[]) AND relpersistence <> 't'
  AND (relkind IN ('v', 'm', 'f') OR (relkind IN ('r', 'p') AND nspname <> {home}))
ORDER BY 1, 2;

-- catalog_version: a quick value that changes with any known table's columns, keys, triggers or privileges.
SELECT oid, ARRAY(SELECT c.xmin UNION ALL SELECT xmin FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0
                  UNION ALL SELECT xmin FROM pg_trigger WHERE tgrelid = c.oid
                  UNION ALL SELECT xmin FROM pg_index WHERE indrelid = c.oid)::text AS changes
FROM pg_class c WHERE (relname = ANY ({names}::name[]) OR relname LIKE 'node\_vectors%') AND relkind IN ('r', 'p')
UNION ALL SELECT oid, '' FROM pg_namespace WHERE nspname = ANY ({schemas}::name[]);

-- hypertables: list them, with the timestamps that their compressed chunks cover.
-- Before TimescaleDB 2.29, which brought the setting, an UPDATE or DELETE locks every chunk whatever its bounds.
SELECT hypertable_name::text AS name,
       coalesce(current_setting('timescaledb.enable_hypertable_expansion_for_dml', true) = 'on', false) AS prunes_writes,
       CASE WHEN compression_enabled THEN (
           SELECT range_agg(tstzrange(range_start, range_end))::text FROM timescaledb_information.chunks
           WHERE hypertable_schema = h.hypertable_schema AND hypertable_name = h.hypertable_name AND is_compressed
       ) END AS compressed
FROM timescaledb_information.hypertables h
WHERE hypertable_schema = {schema} AND hypertable_name = ANY ({names}::name[]);

-- is_wanted: true for a row with the id `wanted`.
-- The second test never fails. Without it, PostgreSQL 18 skips through the concept index, and reads a history whole.
id = wanted AND pg_column_size("createdBy") IS DISTINCT FROM 0;

-- in_chunks: the same. With `=`, the planner drops the id from ORDER BY id, "createdAt", and scans whole chunks by time.
id BETWEEN wanted AND wanted;

-- any_partition: true for every row `t`. Listing the values lets a lookup by id use a key that starts with `partition`.
t.partition = ANY (ARRAY(
    WITH RECURSIVE walk (value) AS (
        SELECT min(partition) FROM {table}
        UNION ALL SELECT (SELECT min(partition) FROM {table} WHERE partition > value) FROM walk WHERE value IS NOT NULL
    ) SELECT value FROM walk));

-- is_retired: true for a row `t` of a retired library file. A trigger rejects any change to its payload.
CASE WHEN t.concept IN ('v1:library:file', 'v1:library:artifact', 'v1:library:fileVersion') THEN EXISTS (
    SELECT FROM {uploads} WHERE state IN ('retiring', 'retired') AND file_id = regexp_replace(
        CASE t.concept WHEN 'v1:library:file' THEN t.id WHEN 'v1:library:artifact' THEN t.payload ->> 'sourceConceptRef'
                       ELSE t.payload ->> 'fileId' END, '^v1:library:file:', '')) ELSE false END;

-- id_tables: list a schema's tables that have text columns named like an id, the known tables first.
SELECT relname::text AS name, array_agg(attname::text ORDER BY attnum) AS columns,
       bool_and(has_column_privilege(c.oid, attnum, 'SELECT')) AS readable,
       array_remove(array_agg(CASE WHEN EXISTS (
           SELECT FROM pg_index WHERE indrelid = c.oid AND indkey[0] = attnum AND indisvalid AND indpred IS NULL
       ) THEN attname::text END ORDER BY attnum), NULL) AS indexed
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
                 AND atttypid IN ('text'::regtype, 'varchar'::regtype)
WHERE nspname = {schema} AND relkind IN ('r', 'p') AND NOT relispartition AND relname <> ALL ({skipped}::name[])
  AND ({everywhere} OR relname ~ {listed})
  AND (attname ~ '(^|_)id$|[a-z]I[dD]$|_by$' OR relname || '.' || attname = ANY ({prefixed}::text[]))
GROUP BY relname ORDER BY relname !~ {listed}, relname;

-- locked: list those of these tables that a lock, held or awaited, keeps readers out of.
SELECT DISTINCT relname::text AS name FROM pg_locks JOIN pg_class c ON c.oid = relation
WHERE mode = 'AccessExclusiveLock' AND relname = ANY ({names}::name[])
  AND database = (SELECT oid FROM pg_database WHERE datname = current_database()) ORDER BY 1;
