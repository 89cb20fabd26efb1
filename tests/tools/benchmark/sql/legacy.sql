-- Every node's id has the legacy prefix.
SET session_replication_role = replica;
UPDATE "MemoryNodes" SET id = 'default:' || id WHERE id LIKE 'v1:domain%';
VACUUM (FULL, ANALYZE) "MemoryNodes";
