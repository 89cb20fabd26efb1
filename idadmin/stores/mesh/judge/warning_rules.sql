-- twins: for each path, the rows whose path differs from it only by case.
SELECT wanted.path AS wanted, lower(t.path) AS folded, t.namespace, t.id, t.last_modified AS written,
       {author}::text AS author, {created} AS created
FROM unnest({paths}::text[]) wanted (path),
     LATERAL (SELECT * FROM {table} t WHERE {near} AND lower(t.path) = lower(wanted.path) AND t.path <> wanted.path
              OFFSET 0) t;

-- between_cases: without an index in lower case, the range in which a collation puts every spelling of a path.
t.path BETWEEN least(lower(wanted.path), upper(replace(wanted.path, 'ß', 'ẞ')), wanted.path, {collated})
           AND greatest(lower(wanted.path), upper(replace(wanted.path, 'ß', 'ẞ')), wanted.path, {collated})
    AND coalesce({collated}, 'a') < 'B';

-- twins_in_bytes: the same where the collation is C, which sorts the spellings far apart, so one pass serves all paths.
WITH alike AS MATERIALIZED (
    SELECT t.path, lower(t.path) AS folded, t.namespace, t.id, t.last_modified AS written,
           {author}::text AS author, {created} AS created
    FROM {table} t WHERE coalesce({collated}, 'a') > 'B' AND lower(t.path) IN (SELECT lower(unnest({paths}::text[])))
)
SELECT wanted.path AS wanted, folded, namespace, id, written, author, created
FROM unnest({paths}::text[]) wanted (path) JOIN alike ON folded = lower(wanted.path) AND alike.path <> wanted.path;
