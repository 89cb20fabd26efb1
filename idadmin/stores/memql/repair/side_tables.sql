-- rows: list a side table's rows under some ids. `slot` is the rest of a row's key, and `stamp` changes with the row.
SELECT id, ARRAY[{slot}]::text[] AS slot, {stamp} AS stamp, {written} AS written, {concept} AS concept
FROM {table} t WHERE id = ANY ({ids}::text[]) ORDER BY 1, 2, 3;

-- is_one_of: true if the row `t` has one of some keys.
t.id = ANY ({ids}::text[]) AND ARRAY[{key}] IN ({keys});

-- restore: insert deleted rows again from their images.
INSERT INTO {table} ({columns}) OVERRIDING SYSTEM VALUE SELECT * FROM ({images}) t WHERE {where};
