-- sequences: list the sequences that the column defaults of some tables use.
SELECT n.nspname::text AS schema, s.relname::text AS name
FROM pg_class t JOIN pg_namespace home ON home.oid = t.relnamespace
JOIN pg_attrdef a ON a.adrelid = t.oid
JOIN pg_depend d ON d.classid = 'pg_attrdef'::regclass AND d.objid = a.oid AND d.refclassid = 'pg_class'::regclass
JOIN pg_class s ON s.oid = d.refobjid AND s.relkind = 'S' JOIN pg_namespace n ON n.oid = s.relnamespace
WHERE home.nspname = {schema} AND t.relname = ANY ({tables}::name[]) ORDER BY 1, 2;

-- named_by_triggers: list the tables and views named by some tables' triggers. 28 is INSERT, DELETE and UPDATE.
SELECT DISTINCT named.relname::text AS name
FROM pg_class t JOIN pg_namespace home ON home.oid = t.relnamespace
JOIN pg_trigger ON tgrelid = t.oid AND NOT tgisinternal AND tgtype & 28 <> 0
JOIN pg_proc p ON p.oid = tgfoid AND NOT prosecdef
JOIN pg_class named ON named.relnamespace = home.oid AND named.relkind IN ('r', 'p', 'v', 'm')
                   AND named.relname::text = ANY (regexp_split_to_array(prosrc, '\W+'))
WHERE home.nspname = {schema} AND t.relname = ANY ({tables}::name[]) ORDER BY 1;
