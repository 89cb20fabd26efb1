-- version: read one version of history, and compare it with the live row.
SELECT t.version, t.last_modified AS written, coalesce({author}::text, '') AS author, {deleted} AS deleted,
       coalesce(t.node_type::text, '') AS type, coalesce(t.name::text, '') AS name, md5({payload}) AS digest,
       md5(coalesce(t.content::text, '')) AS content_digest,
       EXISTS (SELECT FROM (SELECT {payload} AS payload) old, {table} t WHERE {live} AND {payload} = old.payload) AS is_current
FROM {history} t WHERE {where};

-- later: (fragment, once per key and table) the rows that follow a version, or are dated after a time.
SELECT {author}::text AS author, t.last_modified AS written, coalesce(t.content::text, '') AS content
FROM {table} t WHERE {key} AND {later};
