-- mesh_content: what an operator would type for a query's terms. A mesh has a statement for each table.
SELECT format($$SELECT path FROM %I.%I WHERE state <> 4 AND content ->> 'text' ILIKE '%%abcde%%'$$, schemaname, tablename)
FROM pg_tables JOIN pg_attribute ON attrelid = format('%I.%I', schemaname, tablename)::regclass AND attname = 'embedding';

-- mesh_word: part of a path or a name.
SELECT format($$SELECT path FROM %I.%I WHERE state <> 4 AND (path ILIKE '%%abcd%%' OR name ILIKE '%%abcd%%')$$, schemaname, tablename)
FROM pg_tables JOIN pg_attribute ON attrelid = format('%I.%I', schemaname, tablename)::regclass AND attname = 'embedding';

-- mesh_time: live nodes with a version since some time.
SELECT format($$SELECT path FROM %1$I.%2$I WHERE state <> 4 AND path IN (
                    SELECT path FROM %1$I.mesh_node_history WHERE last_modified >= '2026-03-04Z'
                    UNION SELECT path FROM %1$I.%2$I WHERE last_modified >= '2026-03-04Z')$$, schemaname, tablename)
FROM pg_tables WHERE tablename = 'mesh_nodes';

-- mesh_deleted: paths that only history has, and rows in the deleted state.
SELECT format($$SELECT DISTINCT path FROM %1$I.mesh_node_history h WHERE NOT EXISTS (SELECT FROM %1$I.mesh_nodes WHERE path = h.path)
                UNION ALL SELECT path FROM %1$I.mesh_nodes WHERE state = 4$$, schemaname)
FROM pg_tables WHERE tablename = 'mesh_nodes';

-- mesh_all: a folder's nodes, with the columns of an export.
SELECT $$SELECT path, namespace, id, node_type, name, version, last_modified_by, last_modified FROM big.mesh_nodes
         WHERE state <> 4 AND path LIKE 'Big/Flat/%' ORDER BY path$$;

-- memql_content: a field of the newest version.
SELECT $$SELECT id FROM (SELECT DISTINCT ON (id) id, payload FROM "MemoryNodes" ORDER BY id, "createdAt" DESC) newest
         WHERE payload ->> 'text' ILIKE '%abcde%' AND payload -> 'deleted' IS DISTINCT FROM 'true'$$;

-- memql_word: part of an id or a title.
SELECT $$SELECT id FROM (SELECT DISTINCT ON (id) id, payload FROM "MemoryNodes" ORDER BY id, "createdAt" DESC) newest
         WHERE (id ILIKE '%abcde%' OR payload ->> 'title' ILIKE '%abcde%') AND payload -> 'deleted' IS DISTINCT FROM 'true'$$;

-- memql_author: nodes with a version by some author.
SELECT $$SELECT DISTINCT id FROM "MemoryNodes" WHERE "createdBy" ILIKE 'billing-v2'$$;

-- memql_all: a concept's nodes, with the columns of an export.
SELECT $$SELECT DISTINCT ON (id) id, payload ->> 'title', count(*) OVER (PARTITION BY id), "createdBy", "createdAt"
         FROM "MemoryNodes" WHERE concept = 'v1:domain1:entity1' ORDER BY id, "createdAt" DESC$$;
