-- Production's layout: :weeks weekly chunks of 39 indexes each, with the rows spread evenly over them.
-- They are a hypertable's with :timescale, and otherwise PostgreSQL's own range partitions.
SET client_min_messages = warning;
CREATE TEMPORARY TABLE spread AS
SELECT *, date_trunc('day', now()) - interval '2 days'
          - (1 - cume_dist() OVER (ORDER BY "createdAt")) * (:weeks * 7 - 9) * interval '1 day' AS at
FROM "MemoryNodes" WHERE concept <> 'system.migration';

\if :timescale
    CREATE EXTENSION IF NOT EXISTS timescaledb;
    TRUNCATE "MemoryNodes";
    SELECT create_hypertable('"MemoryNodes"', 'createdAt', chunk_time_interval => interval '7 days',
                             create_default_indexes => false);
\else
    CREATE TEMPORARY TABLE triggers AS SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE tgrelid = '"MemoryNodes"'::regclass;
    ALTER TABLE "MemoryNodes" RENAME TO plain;
    CREATE TABLE "MemoryNodes" (LIKE plain INCLUDING ALL) PARTITION BY RANGE ("createdAt");
    CREATE OR REPLACE VIEW "MemoryNodesObserved" AS TABLE "MemoryNodes" UNION ALL TABLE memory_liveness;
    DROP TABLE plain;
    CREATE SCHEMA chunks;
    CREATE TABLE chunks.other PARTITION OF "MemoryNodes" DEFAULT;
    SELECT format('CREATE TABLE chunks.week_%s PARTITION OF "MemoryNodes" FOR VALUES FROM (%L) TO (%L)',
                  n, current_date + 7 - 7 * n, current_date + 14 - 7 * n)
    FROM generate_series(1, :weeks + 1) n \gexec
    TABLE triggers \gexec
\endif

UPDATE memory_liveness_storage SET enabled = false;  -- Or each readiness row would be looked up in every chunk.
INSERT INTO "MemoryNodes" (id, "createdAt", "createdBy", schema, payload, concept)
SELECT id, at, "createdBy", schema, payload, concept FROM spread
UNION ALL SELECT 'system.timescaledb.status', 'epoch', 'system', '{}', '{}', 'system.migration' ORDER BY 2;
UPDATE memory_liveness_storage SET enabled = true;

CREATE INDEX ON "MemoryNodes" ("createdAt" DESC);
CREATE INDEX ON "MemoryNodes" (concept, "createdAt", id);
CREATE INDEX ON "MemoryNodes" USING gin (metadata);
CREATE INDEX ON "MemoryNodes" USING gin (provenance);
-- The others are partial indexes on payload fields. No query of ours can use them, but planning opens and locks each.
SELECT format('CREATE INDEX ON "MemoryNodes" ((payload->>%L), id) WHERE concept = %L', 'field' || n, 'v1:other:entity' || n)
FROM generate_series(1, 31) n \gexec
