-- The path Big/Long/:id has a second key, with :versions versions that a merge has to move.
SET session_replication_role = replica;
WITH written AS (
    INSERT INTO big.mesh_nodes (namespace, id, name, node_type, version, state, last_modified, content)
    VALUES ('Big', 'Long/' || :'id', 'Long', 'Status', 1, 2, '2026-01-01 00:00Z', '{}'),
           ('Big/Long', :'id', 'Long', 'Status', :versions + 1, 2, '2026-06-01 00:00Z', '{}')
    RETURNING *
)
INSERT INTO big.mesh_node_history (namespace, id, name, node_type, version, state, last_modified, content)
SELECT namespace, id, name, node_type, v, state, last_modified - (version - v) * interval '1 second', content
FROM written, generate_series(least(version, 2), version) v;
ANALYZE big.mesh_node_history;
