-- statistics: for a table and each of its chunks, its size, its rows (scaled to that size) and its commonest concepts.
WITH RECURSIVE parts (oid) AS (
    SELECT {name}::regclass::oid UNION ALL SELECT inhrelid FROM pg_inherits JOIN parts ON inhparent = parts.oid
)
SELECT bytes, s.analyzed IS NOT NULL AND (relpages > 0 OR bytes = 0) AS analyzed, s.concepts, s.shares,
       greatest(reltuples, 0)::float8
       * greatest(1, bytes::float8 / current_setting('block_size')::int / nullif(relpages, 0)) AS rows
FROM parts JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = relnamespace
CROSS JOIN LATERAL (SELECT coalesce(pg_relation_size(c.oid), 0) AS bytes OFFSET 0) size
LEFT JOIN LATERAL (SELECT true AS analyzed, most_common_vals::text::text[] AS concepts, most_common_freqs AS shares
                   FROM pg_stats WHERE schemaname = nspname AND tablename = relname AND attname = 'concept'
                     AND NOT inherited OFFSET 0) s ON true
-- A hypertable's own heap is empty, but it may keep the statistics of the table that it was made from.
WHERE NOT (relhassubclass AND bytes = 0);

-- counts: count each concept's versions.
SELECT concept, count(*) FROM {table} WHERE concept IS NOT NULL GROUP BY concept;
