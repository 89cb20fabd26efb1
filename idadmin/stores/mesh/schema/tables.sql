-- inventory: the node and history tables of all schemas, or of the given ones. It waits for no locked table.
WITH locked AS MATERIALIZED (
    SELECT ARRAY(SELECT relation FROM pg_locks WHERE mode = 'AccessExclusiveLock' AND relation IS NOT NULL) AS oids
)
SELECT n.nspname::text AS schema, c.relname::text AS name, c.relkind::text AS kind,
       (SELECT string_agg(attname, ' ') FROM pg_attribute
        WHERE attrelid = c.oid AND attnum > 0 AND attname = ANY ({columns}::name[])) AS columns,
       -- Only mesh_nodes is known to have these indexes, and looking costs time where there are thousands of tables.
       c.relname = 'mesh_nodes' AND EXISTS (
           SELECT FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
           WHERE indrelid = c.oid AND indisvalid AND indpred IS NULL AND attname = 'path'
             AND indclass[0] IN (SELECT oid FROM pg_opclass WHERE opcname = 'text_pattern_ops')) AS byte_ordered,
       c.relname = 'mesh_nodes' AND EXISTS (
           SELECT FROM pg_index WHERE indrelid = c.oid AND indisvalid AND indpred IS NULL AND indkey[0] = 0
             AND indclass[0] IN (SELECT oid FROM pg_opclass WHERE opcname = 'text_ops')
             AND indexprs::text ~ (':funcid ' || 'lower(text)'::regprocedure::oid || ' .*:varattno '
                 || (SELECT attnum FROM pg_attribute WHERE attrelid = c.oid AND attname = 'path') || ' ')) AS case_folded,
       has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT') AS readable,
       CASE WHEN c.relpages > 0 THEN c.relpages
            WHEN c.relhassubclass OR c.relkind = 'p' OR c.oid = ANY ((SELECT oids FROM locked)::oid[]) THEN 1
            ELSE coalesce(pg_relation_size(c.oid) / 8192, 1) END AS pages,
       greatest(c.reltuples, 0)::bigint AS tuples
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relname = ANY ({names}::name[]) AND c.relkind IN ('r', 'p', 'v', 'm', 'f')
  AND c.relpersistence <> 't' AND {wanted};

-- in_schemas: the condition that narrows the inventory.
c.relnamespace = ANY (ARRAY(SELECT oid FROM pg_namespace WHERE nspname = ANY ({schemas}::name[])));

-- no_tables: the relations of these names in these schemas that are no ordinary or partitioned tables.
SELECT n.nspname::text AS schema, c.relname::text AS name, c.relkind::text AS kind
FROM pg_namespace n, LATERAL (SELECT * FROM pg_class WHERE relnamespace = n.oid AND relname = ANY ({names}::name[]) OFFSET 0) c
WHERE n.nspname = ANY ({schemas}::name[]) AND c.relkind IN ('v', 'm', 'f') ORDER BY 1, 2;

-- path: the path of a table that has no column for it.
CASE WHEN namespace = '' THEN id ELSE namespace || '/' || id END;

-- ceiling: a text above all that start with the prefix. These are the last characters of ICU, of C and of glibc.
GREATEST({prefix} || repeat(chr(65535), 16), {prefix} || repeat(chr(1114111), 16), {prefix} || repeat(chr(40869), 16),
         {collated});

-- collated: a NULL that lends an expression the collation of a table's keys, which need not be the database's.
(NULL::{table}).namespace;

-- owners: the roles that have created partitions.
SELECT DISTINCT pg_get_userbyid(relowner)::text AS owner FROM pg_class
WHERE relname = {name} AND relkind IN ('r', 'p') AND relpersistence <> 't' ORDER BY 1;
