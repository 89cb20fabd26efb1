-- sequences: those that a table's defaults draw from.
SELECT n.nspname::text AS schema, s.relname::text AS name
FROM pg_class t JOIN pg_namespace home ON home.oid = t.relnamespace
JOIN pg_attrdef a ON a.adrelid = t.oid
JOIN pg_depend d ON d.classid = 'pg_attrdef'::regclass AND d.objid = a.oid AND d.refclassid = 'pg_class'::regclass
JOIN pg_class s ON s.oid = d.refobjid AND s.relkind = 'S' JOIN pg_namespace n ON n.oid = s.relnamespace
WHERE home.nspname = {schema} AND t.relname = ANY ({tables}::name[]) ORDER BY 1, 2;
