-- facts: read the columns of these live rows that the node's page lists as facts.
SELECT t.namespace, t.id, {columns} FROM {table} t WHERE {where};
