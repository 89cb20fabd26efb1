-- piece: among the next rows, list those that may name a path, and the last one. A stored size costs no read of content.
WITH next AS MATERIALIZED (
    SELECT t.*, row_number() OVER by_key AS position, sum(size) OVER by_key - size AS bytes_before
    FROM (SELECT t.namespace, t.id, t.path, t.content, {main_node} AS main_node, coalesce(pg_column_size(t.content), 0) AS size
          FROM {table} t WHERE {after} ORDER BY t.namespace, t.id LIMIT {max_rows}) t
    WINDOW by_key AS (ORDER BY namespace, id ROWS UNBOUNDED PRECEDING)
),
-- Materialized, or a join that expects few rows works it out again for each.
extent AS MATERIALIZED (
    SELECT max(position) FILTER (WHERE bytes_before < {max_bytes}) AS last, count(*) AS rows FROM next
)
SELECT namespace, id, position, matches, last = rows AND rows < {max_rows} AS ends_table FROM (
    SELECT namespace, id, position, last, rows,
           path <> {path} AND (main_node = {path} OR content::jsonb @? {jsonpath}::jsonpath) AS matches
    FROM next, extent WHERE position <= last OFFSET 0
) piece WHERE matches OR position = last ORDER BY position;

-- contents: read the columns that can name a path, of the rows under these keys.
SELECT t.namespace, t.id, t.content::text, {main_node} AS main_node FROM {table} t WHERE {where};
