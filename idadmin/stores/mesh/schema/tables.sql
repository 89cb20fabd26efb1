-- inventory: list the node and history tables of the given schemas, or of all if NULL. Waits for no locked table.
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
       coalesce(has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT'), false) AS readable,
       -- Without statistics, assume 20 rows to a page.
       CASE WHEN pages = 0 THEN 0 WHEN c.reltuples::bigint > 0 THEN c.reltuples::bigint ELSE pages * 20 END AS rows
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace, LATERAL (
    SELECT CASE WHEN c.relpages > 0 THEN c.relpages
                WHEN c.relhassubclass OR c.relkind = 'p' OR c.oid = ANY ((SELECT oids FROM locked)::oid[]) THEN 1
                ELSE coalesce(pg_relation_size(c.oid) / 8192, 1) END AS pages OFFSET 0) size
WHERE c.relname = ANY ({names}::name[]) AND c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.relpersistence <> 't'
  AND ({schemas}::name[] IS NULL
       OR c.relnamespace = ANY (ARRAY(SELECT oid FROM pg_namespace WHERE nspname = ANY ({schemas}::name[]))));

-- history_views: list the views and foreign tables of this name in these schemas.
SELECT n.nspname::text AS schema, c.relname::text AS name, c.relkind::text AS kind
FROM pg_namespace n, LATERAL (SELECT * FROM pg_class WHERE relnamespace = n.oid AND relname = {name} OFFSET 0) c
WHERE n.nspname = ANY ({schemas}::name[]) AND c.relkind IN ('v', 'm', 'f') ORDER BY 1, 2;

-- ceiling: (fragment) a text above all with this prefix. The characters sort last in ICU, C and glibc.
GREATEST({prefix} || repeat(chr(65535), 16), {prefix} || repeat(chr(1114111), 16), {prefix} || repeat(chr(40869), 16),
         {collated});
