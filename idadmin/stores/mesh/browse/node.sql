-- facts: read the columns of these live rows that the node's page lists as facts.
SELECT t.namespace, t.id, {columns} FROM {table} t WHERE {where};

-- versions: list the next versions of one key in one table, highest first, and whether another key has each number.
SELECT t.version, t.last_modified AS written, {author}::text AS author, {collides} AS collides
FROM {table} t WHERE t.namespace = {namespace} AND t.id = {id} AND t.version <= {start}
ORDER BY t.version DESC LIMIT {limit};
