-- edge: find the last key of the next `rows` rows, and whether it has reached `end`. No row if the table ends first.
SELECT t.namespace, t.id, coalesce((t.namespace, t.id) >= ({end_namespace}, {end_id}), false) AS is_last
FROM (SELECT t.namespace, t.id FROM {table} t WHERE {after} ORDER BY t.namespace, t.id OFFSET {rows} - 1 LIMIT 1) t;

-- dividers: sample a table for keys that cut it into parts of about equal size.
SELECT DISTINCT ON (part) namespace, id FROM (
    SELECT namespace, id, ntile({parts}) OVER (ORDER BY namespace, id) AS part
    FROM {table} TABLESAMPLE SYSTEM ({percent})) sampled
WHERE part > 1 ORDER BY part, namespace, id;
