-- A bad deploy: it overwrites `count` healthy nodes of a large store, with the triggers on.
SELECT to_regclass('big.mesh_nodes') IS NOT NULL AS is_mesh \gset
\if :is_mesh
UPDATE big.mesh_nodes SET version = version + 1, last_modified = now(), last_modified_by = 'bad-deploy',
                          content = content || '{"text": ""}'
WHERE (namespace, id) IN (SELECT namespace, id FROM big.mesh_nodes WHERE namespace = 'Big/Flat' LIMIT :count);
\else
INSERT INTO "MemoryNodes" (id, "createdAt", "createdBy", schema, payload, concept)
SELECT DISTINCT ON (id) id, now(), 'bad-deploy', schema, payload || '{"text": ""}', concept
FROM "MemoryNodes" WHERE concept = 'v1:domain1:entity1' ORDER BY id, "createdAt" DESC LIMIT :count;
\endif
