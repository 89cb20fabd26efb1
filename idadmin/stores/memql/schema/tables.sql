-- tables: the tables that we know, in the schema of "MemoryNodes", with the first two columns of each index.
SELECT n.nspname::text AS schema, c.relname::text AS name,
       has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT') AS readable,
       ARRAY(SELECT (SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum = indkey[0]) || ','
                    || coalesce((SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum = indkey[1]), '')
             FROM pg_index WHERE indrelid = c.oid AND indisvalid AND indpred IS NULL) AS leads,
       ARRAY(SELECT nspname::text FROM pg_namespace WHERE nspname = ANY ({schemas}::name[])) AS schemas
FROM (SELECT relnamespace FROM pg_class
      WHERE relname = 'MemoryNodes' AND relkind IN ('r', 'p') AND relpersistence <> 't'
      ORDER BY pg_table_is_visible(oid) DESC, oid LIMIT 1) home
JOIN pg_namespace n ON n.oid = home.relnamespace,
LATERAL (SELECT oid, relname FROM pg_class
         WHERE relnamespace = n.oid AND relkind IN ('r', 'p')
           AND (relname = ANY ({names}::name[]) OR relname ~ '^node_vectors(_[0-9]+(_[0-9a-f]{{16}})?)?$') OFFSET 0) c
ORDER BY c.relname;

-- namesakes: the relations with a node table's name, but for the tables of one schema.
SELECT nspname::text AS schema, relname::text AS name, relkind IN ('r', 'p') AS is_table
FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
WHERE relname = ANY ({names}::name[]) AND relpersistence <> 't'
  AND (relkind IN ('v', 'm', 'f') OR (relkind IN ('r', 'p') AND nspname <> {home}))
ORDER BY 1, 2;

-- stamp: changes with any table that we know, or its columns, keys, triggers or rights. Far quicker than reading those.
SELECT oid, ARRAY(SELECT c.xmin UNION ALL SELECT xmin FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0
                  UNION ALL SELECT xmin FROM pg_trigger WHERE tgrelid = c.oid
                  UNION ALL SELECT xmin FROM pg_index WHERE indrelid = c.oid)::text AS changes
FROM pg_class c WHERE (relname = ANY ({names}::name[]) OR relname LIKE 'node\_vectors%') AND relkind IN ('r', 'p')
UNION ALL SELECT oid, '' FROM pg_namespace WHERE nspname = ANY ({schemas}::name[]);

-- hypertables: which tables have chunks, and the times that their compressed chunks cover.
SELECT hypertable_name::text AS name,
       (range_agg(tstzrange(range_start, range_end)) FILTER (WHERE is_compressed))::text AS compressed
FROM timescaledb_information.chunks
WHERE hypertable_schema = {schema} AND hypertable_name = ANY ({names}::name[]) GROUP BY 1;

-- any_partition: true for every row `t`. Naming each value lets a lookup by id use a key that leads with `partition`.
t.partition = ANY (ARRAY(
    WITH RECURSIVE walk (value) AS (
        SELECT min(partition) FROM {table}
        UNION ALL SELECT (SELECT min(partition) FROM {table} WHERE partition > value) FROM walk WHERE value IS NOT NULL
    ) SELECT value FROM walk));

-- by_partition: such a table, to read from.
(SELECT * FROM {table} t WHERE {any_partition});

-- no_rows: stands for a table that is not there.
(SELECT * FROM {table} WHERE false);

-- fenced: whether a row belongs to a retired library file. The store refuses to change the payload of such a row.
CASE WHEN {concept} IN ('v1:library:file', 'v1:library:artifact', 'v1:library:fileVersion') THEN EXISTS (
    SELECT FROM {uploads} WHERE state IN ('retiring', 'retired') AND file_id = regexp_replace(
        CASE {concept} WHEN 'v1:library:file' THEN {id} WHEN 'v1:library:artifact' THEN {payload} ->> 'sourceConceptRef'
                       ELSE {payload} ->> 'fileId' END, '^v1:library:file:', '')) ELSE false END;
