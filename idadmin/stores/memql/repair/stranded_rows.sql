-- by_index: count the rows that hold one of some values in an indexed column. `seen` is how many were read.
SELECT count(*) AS seen, ARRAY[count(*)] AS rows
FROM (SELECT FROM {table} WHERE {column} = ANY ({values}::text[]) LIMIT {limit}) found;

-- by_scan: count the same for several columns that have no index.
SELECT count(*) AS seen, ARRAY[{counts}] AS rows FROM (SELECT {columns} FROM {table} LIMIT {limit}) first;
