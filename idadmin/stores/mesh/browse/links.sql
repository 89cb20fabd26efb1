-- present: tell of each path whether a row has it, whether such a row is live, and whether any path lies below it.
SELECT wanted AS path, own.live IS NOT NULL AS is_stored, coalesce(own.live, false) AS is_live,
    CASE WHEN own.live IS NULL THEN EXISTS (SELECT FROM (
        (SELECT t.path FROM {table} t WHERE {byte_ordered} AND t.path ~>=~ (wanted || '/') AND t.path ~<~ (wanted || '0')
         ORDER BY t.path USING ~<~ LIMIT 1)
        UNION ALL (SELECT t.path FROM {table} t WHERE NOT {byte_ordered} AND t.path >= (wanted || '/') AND t.path < {ceiling}
                   ORDER BY t.path LIMIT {max_rows})
    ) near WHERE starts_with(path, wanted || '/')) END AS is_folder
FROM unnest({paths}::text[]) wanted, LATERAL (
    SELECT bool_or(live) AS live
    FROM (SELECT {is_live} AS live FROM {table} t WHERE t.path = wanted LIMIT {max_keys}) keys) own;
