-- version: read one version of history, and compare it with the live row.
SELECT t.version, t.last_modified AS written, coalesce({author}::text, '') AS author, {deleted} AS deleted,
       coalesce(t.node_type::text, '') AS type, coalesce(t.name::text, '') AS name, md5({payload}) AS digest,
       EXISTS (SELECT FROM (SELECT {payload} AS payload) old, {table} t WHERE {live} AND {payload} = old.payload) AS is_current
FROM {history} t WHERE {where};

-- others: find the last write since a time that is not one author's. A repair that repeats that author's is no other.
WITH later AS NOT MATERIALIZED ({versions})
SELECT author, written FROM later one
WHERE lower(coalesce(author, '')) <> lower({only_author})
  AND NOT (coalesce(author, '') = {repairer} AND EXISTS (
      SELECT FROM later own WHERE lower(own.author) = lower({only_author}) AND own.payload = one.payload))
ORDER BY written DESC LIMIT 1;

-- later: (fragment, once per key and table) the rows that follow a version, or are dated after a time.
SELECT {author}::text AS author, t.last_modified AS written, {payload} AS payload FROM {table} t WHERE {key} AND {later};
