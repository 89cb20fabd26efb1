-- Every version of an ordinary node has 50 KB of text that does not compress.
SET session_replication_role = replica;
UPDATE "MemoryNodes"
SET payload = payload || jsonb_build_object('text', (SELECT string_agg(md5(n::text), '') FROM generate_series(1, 1600) n))
WHERE concept LIKE 'v1:domain%';
VACUUM (FULL, ANALYZE) "MemoryNodes";
