-- permission_tables: those of some schemas or of all, and whether this login may rename them.
SELECT n.nspname::text AS schema, c.relname::text AS name, pg_has_role(c.relowner, 'USAGE') AS owned
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind = 'r' AND (c.relname = 'user_effective_permissions' AND ({all} OR n.nspname = ANY ({schemas}::name[]))
                           OR c.relname = 'partition_access' AND n.nspname = 'public')
ORDER BY 1, 2;

-- digest: of all rows of one table.
(SELECT md5(coalesce(string_agg(md5(ROW(t.*)::text), '' ORDER BY md5(ROW(t.*)::text) COLLATE "C"), '')) FROM {table} t);

-- note: the transaction remembers the permissions.
SELECT FROM set_config('idadmin.permissions', {digests}, true);

-- unchanged: a row if they are as they were.
SELECT WHERE current_setting('idadmin.permissions') = {digests};
