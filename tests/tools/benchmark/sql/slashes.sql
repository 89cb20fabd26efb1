-- Every ordinary node's id has a slash. Its path stays the same.
SET session_replication_role = replica;
SELECT format($q$UPDATE big.%I SET namespace = 'Big', id = substr(path, 5), content = content - 'id'
                 WHERE node_type = 'Markdown'$q$, tbl),
       format('VACUUM (FULL, ANALYZE) big.%I', tbl)
FROM unnest('{mesh_nodes,mesh_node_history}'::text[]) tbl \gexec
