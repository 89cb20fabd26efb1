-- twins: find the rows whose path differs from a wanted one only by case.
SELECT wanted.path AS wanted, lower(t.path) AS folded, t.namespace, t.id, t.last_modified AS written,
       {author}::text AS author, {created} AS created
FROM unnest({paths}::text[]) wanted (path), LATERAL (
    SELECT * FROM {table} t WHERE lower(t.path) = lower(wanted.path) AND t.path <> wanted.path
      -- Without an index on lower(path), read the range in which a linguistic collation puts every spelling.
      AND ({case_folded} OR coalesce({collated}, 'a') < 'B' AND t.path
           BETWEEN least(lower(wanted.path), upper(replace(wanted.path, 'ß', 'ẞ')), wanted.path, {collated})
           AND greatest(lower(wanted.path), upper(replace(wanted.path, 'ß', 'ẞ')), wanted.path, {collated}))
    OFFSET 0) t;

-- twins_in_bytes: find them under the C collation, which sorts spellings far apart, in one pass for all paths.
WITH alike AS MATERIALIZED (
    SELECT t.path, lower(t.path) AS folded, t.namespace, t.id, t.last_modified AS written,
           {author}::text AS author, {created} AS created
    FROM {table} t WHERE coalesce({collated}, 'a') > 'B' AND lower(t.path) IN (SELECT lower(unnest({paths}::text[])))
)
SELECT wanted.path AS wanted, folded, namespace, id, written, author, created
FROM unnest({paths}::text[]) wanted (path) JOIN alike ON folded = lower(wanted.path) AND alike.path <> wanted.path;
