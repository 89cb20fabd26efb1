-- by_prefix: find paths that start with a text in any case. Each range is capped, as a collation mixes others into it.
SELECT path FROM (
    (SELECT t.path FROM {table} t WHERE {byte_ordered} AND t.path ~>=~ {text} AND t.path ~<~ ({text} || chr(1114111))
     ORDER BY t.path USING ~<~ LIMIT {max_rows})
    UNION (SELECT t.path FROM {table} t WHERE NOT {byte_ordered} AND t.path >= {text} AND t.path < {ceiling}
           ORDER BY t.path LIMIT {max_rows})
    UNION (SELECT t.path FROM {table} t WHERE {folded} >= {folded_start} AND {folded} < {folded_ceiling}
           ORDER BY {folded} LIMIT {max_rows})
) near WHERE starts_with(lower(path), lower({text})) ORDER BY length(path), path LIMIT {limit};

-- by_id: skip-scan the next namespaces, and look up in each the ids that complete one of the tails.
WITH RECURSIVE found (namespace) AS (
    (SELECT t.namespace FROM {table} t WHERE {after}::text IS NULL OR t.namespace > {after} ORDER BY t.namespace LIMIT 1)
    UNION ALL
    SELECT next.namespace FROM found, LATERAL (
        SELECT t.namespace FROM {table} t WHERE t.namespace > found.namespace ORDER BY t.namespace LIMIT 1) next
),
walked AS MATERIALIZED (SELECT namespace, row_number() OVER () AS position FROM (SELECT * FROM found LIMIT {max_rows}) found)
SELECT DISTINCT namespace, id, position FROM walked, unnest({heads}::text[], {ids}::text[]) wanted (head, id)
WHERE right('/' || namespace, length(head)) = head
  AND (SELECT true FROM {table} t WHERE t.namespace = walked.namespace AND t.id = wanted.id ORDER BY t.id LIMIT 1)
UNION ALL
SELECT namespace, NULL, position FROM walked WHERE position = {max_rows}
ORDER BY position, id;

-- by_text: find the keys among the next rows that match one of the texts, each with its names.
SELECT namespace, id, min(path) AS path, array_agg(DISTINCT coalesce(name::text, '')) AS names FROM (
    SELECT t.namespace, t.id, t.path, t.name FROM {table} t WHERE {after} ORDER BY t.namespace, t.id LIMIT {max_rows}) t
WHERE ({matches}) AND NOT EXISTS (SELECT FROM unnest({heads}::text[], {ids}::text[]) wanted (head, id)
                                  WHERE wanted.id = t.id AND right('/' || namespace, length(head)) = head)
GROUP BY namespace, id ORDER BY namespace, id LIMIT {limit};

-- matches: (fragment, once per text) whether {column} or the name contains it, or the path starts with it.
strpos(lower({column}), lower({text})) > 0 OR strpos(lower(t.name::text), lower({text})) > 0
    OR lower(left(t.path, length({text}))) = lower({text});
