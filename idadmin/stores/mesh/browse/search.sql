-- starting: paths that start with a text in any case. Each range is read only so far, as a collation fills it with others.
SELECT path FROM (
    (SELECT t.path FROM {table} t WHERE {verbatim} LIMIT {look})
    UNION
    (SELECT t.path FROM {table} t WHERE {any_case} LIMIT {look})
) near WHERE starts_with(lower(path), lower({text})) ORDER BY length(path), path LIMIT {limit};

-- in_bytes: the range of a prefix.
t.path ~>=~ {text} AND t.path ~<~ ({text} || chr(1114111)) ORDER BY t.path USING ~<~;

-- in_collation: likewise, from a given start.
{path} >= {start} AND {path} < {ceiling} ORDER BY {path};

-- by_id: the next namespaces, skipping over each one's rows, and the ids among the wanted that each has.
WITH RECURSIVE found (namespace) AS (
    (SELECT t.namespace FROM {table} t WHERE {after} ORDER BY t.namespace LIMIT 1)
    UNION ALL
    SELECT next.namespace FROM found, LATERAL (
        SELECT t.namespace FROM {table} t WHERE t.namespace > found.namespace ORDER BY t.namespace LIMIT 1) next
),
walked AS MATERIALIZED (SELECT namespace, row_number() OVER () AS position FROM (SELECT * FROM found LIMIT {look}) found)
SELECT namespace, id, position FROM walked, unnest({ids}::text[]) wanted (id)
WHERE (SELECT true FROM {table} t WHERE t.namespace = walked.namespace AND t.id = wanted.id ORDER BY t.id LIMIT 1)
UNION ALL
SELECT namespace, NULL, position FROM walked WHERE position = {look}
ORDER BY position, id;

-- containing: the keys among the next rows whose id or name holds one of the texts.
SELECT DISTINCT namespace, id FROM (
    SELECT t.namespace, t.id, t.name FROM {table} t WHERE {after} ORDER BY t.namespace, t.id LIMIT {look}) t
WHERE ({matches}) AND id <> ALL ({ids}::text[]) ORDER BY namespace, id LIMIT {limit};

-- matches: for one text.
strpos(lower(t.id), lower({text})) > 0 OR strpos(lower(t.name::text), lower({text})) > 0;
