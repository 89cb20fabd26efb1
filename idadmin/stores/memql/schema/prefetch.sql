-- prefetched: run a query on `near`, which has every row of some ids. With too many, return one row of NULLs.
WITH near AS MATERIALIZED (SELECT * FROM {rows} r WHERE id = ANY ({ids}::text[]) LIMIT {most})
SELECT found.* FROM (SELECT count(*) < {most} AS fits FROM near) size
LEFT JOIN LATERAL (SELECT * FROM ({query}) wanted WHERE fits OFFSET 0) found ON true
WHERE found.id IS NOT NULL OR NOT fits;
