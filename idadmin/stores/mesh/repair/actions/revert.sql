-- version: read one version of history, and compare it with the live row.
SELECT t.version, t.last_modified AS written, coalesce({author}::text, '') AS author, {deleted} AS deleted,
       coalesce(t.node_type::text, '') AS type, coalesce(t.name::text, '') AS name, md5({payload}) AS digest,
       md5(coalesce(t.content::text, '')) AS content_digest,
       EXISTS (SELECT FROM (SELECT {payload} AS payload) old, {table} t WHERE {live} AND {payload} = old.payload) AS is_current
FROM {history} t WHERE {where};

-- others: find the last write since a time that is not one author's, and the repairs with other content than theirs.
WITH later AS NOT MATERIALIZED ({versions})
SELECT DISTINCT ON (repeats) author, written, CASE WHEN author = {repairer} THEN md5(content) END AS repeats
FROM later one
WHERE lower(coalesce(author, '')) <> lower({only_author})
  AND NOT (coalesce(author, '') = {repairer} AND EXISTS (
      SELECT FROM later own WHERE lower(own.author) = lower({only_author}) AND own.content = one.content))
ORDER BY repeats, written DESC;

-- later: (fragment, once per key and table) the rows that follow a version, or are dated after a time.
SELECT {author}::text AS author, t.last_modified AS written, coalesce(t.content::text, '') AS content
FROM {table} t WHERE {key} AND {later};
