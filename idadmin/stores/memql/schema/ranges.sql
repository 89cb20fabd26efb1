-- blocks: measure a table's (or its longest partition's) blocks, and its size with TOAST relative to its heap.
SELECT max(pg_relation_size(relid)) / current_setting('block_size')::int AS blocks,
       (sum(pg_table_size(relid)) / greatest(max(pg_relation_size(relid)), 1))::float AS toasted
FROM (SELECT relid FROM pg_partition_tree({name}::regclass) UNION SELECT {name}::regclass) tree;

-- chunk_bounds: list timestamps that split a hypertable into ranges of about {bytes}, each within one chunk.
SELECT DISTINCT range_start + (range_end - range_start) * (part::float / parts) AS at
FROM timescaledb_information.chunks
JOIN pg_namespace n ON n.nspname = chunk_schema JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = chunk_name,
LATERAL (SELECT 1 + CASE WHEN {payloads} THEN pg_table_size(c.oid) ELSE pg_relation_size(c.oid) END / {bytes}) size (parts),
generate_series(0, parts - 1) part
WHERE hypertable_schema = {schema} AND hypertable_name = {table} AND isfinite(range_start) AND isfinite(range_end)
ORDER BY at;

-- partition_bounds: list timestamps that split range partitions likewise. A default partition is not split.
SELECT DISTINCT ends[1] + (ends[2] - ends[1]) * (part::float / parts) AS at
FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid,
LATERAL (SELECT regexp_match(pg_get_expr(relpartbound, c.oid), 'FROM [(]''([0-9][^'']*)''[)] TO [(]''([0-9][^'']*)''')::timestamptz[]) bounds (ends),
LATERAL (SELECT 1 + CASE WHEN {payloads} THEN pg_table_size(c.oid) ELSE pg_relation_size(c.oid) END / {bytes}) size (parts),
generate_series(0, parts - 1) part
WHERE inhparent = {name}::regclass AND ends IS NOT NULL
ORDER BY at;

-- matching: list the nodes after a cursor that match in this range. With {once}, only if their oldest match is here.
SELECT concept, id FROM (
    SELECT concept, id, min("createdAt") AS oldest FROM {table} WHERE {row_range} AND ({condition})
      AND ({id}::text IS NULL OR (concept COLLATE "C", id COLLATE "C") > ({concept}, {id}))
    GROUP BY concept, id ORDER BY concept COLLATE "C", id COLLATE "C" OFFSET 0
) found
WHERE NOT {once} OR NOT EXISTS (
    SELECT FROM {rows} older WHERE id = found.id AND concept = found.concept AND "createdAt" < oldest
                                   AND ({condition}) OFFSET 0)
ORDER BY concept COLLATE "C", id COLLATE "C" LIMIT {limit};
