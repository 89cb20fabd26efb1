-- neighbours: tell for each key whether a node exists at its namespace, and whether siblings of its type have slash ids.
SELECT wanted.namespace, wanted.id,
       wanted.namespace <> '' AND ({parent}) AS has_parent,
       strpos(wanted.id, '/') > 0 AND EXISTS (
           SELECT FROM (SELECT t.id, t.node_type FROM {table} t WHERE t.namespace = wanted.namespace
                        ORDER BY t.id LIMIT 100) sibling
           WHERE sibling.id <> wanted.id AND strpos(sibling.id, '/') > 0
             AND coalesce(sibling.node_type::text, '') = wanted.type) AS has_siblings
FROM unnest({namespaces}::text[], {ids}::text[], {types}::text[]) wanted (namespace, id, type);
