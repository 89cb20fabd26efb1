-- A satellite table with three rows for each node.
SET session_replication_role = replica;
INSERT INTO big.activities (namespace, id, name, node_type, version, state, last_modified, content, main_node)
SELECT path || '/_Activity', 'a' || n, 'Activity ' || n, 'Activity', 1, 2, last_modified, '{}', path
FROM big.mesh_nodes, generate_series(1, 3) n WHERE node_type = 'Markdown';
