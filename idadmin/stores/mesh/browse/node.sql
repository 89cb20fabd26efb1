-- facts: the known columns of the live rows at a path that have no other place on its page.
SELECT t.namespace, t.id, {columns} FROM {table} t
WHERE (t.namespace, t.id) IN (SELECT * FROM unnest({namespaces}::text[], {ids}::text[]));

-- versions: the next versions of one key in one table, highest first, and whether another key has that number.
SELECT t.version, t.last_modified AS written, {author}::text AS author, {collides} AS collides
FROM {table} t WHERE t.namespace = {namespace} AND t.id = {id} AND t.version <= {start}
ORDER BY t.version DESC LIMIT {limit};

-- has_number: whether another key has this version in one table.
EXISTS (SELECT FROM {table} o WHERE o.namespace = {namespace} AND o.id = {id} AND o.version = t.version OFFSET 0);

-- content: of a live row, or of one version.
SELECT t.content::text FROM {table} t WHERE t.namespace = {namespace} AND t.id = {id} AND {version};
