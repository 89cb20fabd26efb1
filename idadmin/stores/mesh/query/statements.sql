-- rows: select the rows of a node table, or the last versions of deleted nodes, that may match.
SELECT t.path, t.namespace, t.id, coalesce(t.name::text, '') AS name, coalesce(t.node_type::text, '') AS type,
       coalesce(t.version, 0) AS version, t.last_modified AS written, coalesce({author}::text, '') AS author,
       {history} AS history
FROM {source} t
WHERE {conditions};

-- first_rows: take the first of those by path. The fence keeps a guess at many matches from walking the whole index.
SELECT * FROM (SELECT * FROM ({rows} OFFSET 0) found ORDER BY path FETCH FIRST {limit} ROWS WITH TIES) found
ORDER BY path, namespace;

-- history: (fragment, once per history table) its versions.
SELECT t.namespace, t.id, t.path, t.name, t.node_type, t.version, t.last_modified, t.content,
       {author} AS changed_by, {schema}::text AS history
FROM {table} t;

-- last_versions: (fragment) the last version of each path that has no row any more. The fence spares all others.
(SELECT last.*
 FROM (SELECT * FROM (SELECT DISTINCT t.path FROM {history} t WHERE {paths}) gone WHERE {has_no_row} OFFSET 0) gone,
      LATERAL (SELECT * FROM {history} t WHERE t.path = gone.path ORDER BY t.version DESC LIMIT 1) last);

-- has_no_row: (fragment, once per node table) the path is not in this table.
NOT EXISTS (SELECT FROM {table} o WHERE o.path = gone.path);

-- written_paths: (fragment, once per table) the paths of the versions that fit.
SELECT t.path FROM {table} t WHERE {fits} AND {paths};

-- shared_paths: (fragment) the paths that have several keys.
SELECT path FROM ({keys}) keys GROUP BY path HAVING min(namespace COLLATE "C") <> max(namespace COLLATE "C");

-- keys: (fragment, once per table) its paths and namespaces.
SELECT t.path, t.namespace FROM {table} t WHERE {paths};

-- twin_paths: (fragment) the paths that another differs from only by case. A fence keeps to the index on lower(path).
SELECT t.path FROM {table} t
WHERE {paths} AND EXISTS (SELECT FROM {table} o WHERE lower(o.path) = lower(t.path) AND o.path <> t.path {fence});

-- under: (fragment) a folder's own path and those below it. The range lets an index serve under any collation.
t.path >= {folder} AND t.path < {ceiling} AND (t.path = {folder} OR starts_with(t.path, {prefix}));

-- edge: find the path that ends the next `rows` rows. No row if the table ends first.
SELECT t.path FROM {table} t WHERE {paths} ORDER BY t.path OFFSET {rows} - 1 LIMIT 1;

-- contents: read the content of some rows, or of one version of each key.
SELECT wanted.number, t.content::text
FROM unnest({namespaces}::text[], {ids}::text[], {versions}::text[]) WITH ORDINALITY wanted (namespace, id, version, number),
     LATERAL (SELECT * FROM {table} t WHERE t.namespace = wanted.namespace AND t.id = wanted.id
                AND (NOT {is_history} OR t.version = wanted.version::bigint) OFFSET 0) t;

-- versions: (fragment, once per table) the versions of some paths that fit, but for those that are counted elsewhere.
SELECT {author}::text AS author, t.last_modified AS written FROM {table} t
WHERE t.path = ANY ({paths}::text[]) AND {fits} AND NOT ({elsewhere});

-- partitions: list the schemas that have a node table.
SELECT n.nspname::text AS schema FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relname = {name} AND c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.relpersistence <> 't';
