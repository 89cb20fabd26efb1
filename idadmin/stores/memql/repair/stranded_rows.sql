-- holders: the tables of a schema with text columns that are listed or named like an id, the listed tables first.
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

-- by_index: how many rows hold one of some values in a column. `seen` is how many were read, up to a limit.
SELECT count(*) AS seen, ARRAY[count(*)] AS rows
FROM (SELECT FROM {table} WHERE {holds} LIMIT {limit}) found;

-- by_scan: the same for several columns that have no index.
SELECT count(*) AS seen, ARRAY[{counts}] AS rows FROM (SELECT {columns} FROM {table} LIMIT {limit}) first;

-- count: one column's part of that.
count(*) FILTER (WHERE {holds});

-- holds: a column has one of some values.
{column} = ANY ({values}::text[]);
