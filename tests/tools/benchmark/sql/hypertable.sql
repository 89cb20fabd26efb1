-- The node table as a hypertable of about 100 chunks, with the rows spread evenly over them.
SET session_replication_role = replica;
CREATE EXTENSION IF NOT EXISTS timescaledb;
CREATE TEMPORARY TABLE spread AS
SELECT *, timestamptz '2024-01-04 00:00Z' + cume_dist() OVER (ORDER BY "createdAt") * interval '699 days' AS at
FROM "MemoryNodes";
TRUNCATE "MemoryNodes";
SELECT create_hypertable('"MemoryNodes"', 'createdAt', chunk_time_interval => interval '7 days');
RESET session_replication_role;
UPDATE memory_liveness_storage SET enabled = false;  -- Or each readiness row would be looked up in every chunk.
INSERT INTO "MemoryNodes" (id, "createdAt", "createdBy", schema, payload, concept)
SELECT id, at, "createdBy", schema, payload, concept FROM spread ORDER BY at;
UPDATE memory_liveness_storage SET enabled = true;
