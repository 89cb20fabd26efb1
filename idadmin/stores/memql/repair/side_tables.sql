-- rows: list a side table's rows under some ids. `slot` is the rest of a row's key, and `stamp` changes with the row.
SELECT id, ARRAY[{slot}]::text[] AS slot, {stamp} AS stamp, {written} AS written, {concept} AS concept
FROM {table} t WHERE id = ANY ({ids}::text[]) ORDER BY 1, 2, 3;

-- is_one_of: true if the row `t` has one of some keys.
t.id = ANY ({ids}::text[]) AND ARRAY[{key}] IN ({keys});

-- move: give rows another id, and record their old and new keys.
WITH moved AS (UPDATE {table} t SET id = {new} WHERE {where} RETURNING ARRAY[{slot}]::text[] AS slot)
{record};

-- mapping: list those keys.
SELECT {old}::text || slot, {new}::text || slot FROM moved;

-- restore: insert deleted rows again from their images.
INSERT INTO {table} ({columns}) OVERRIDING SYSTEM VALUE SELECT * FROM ({images}) t WHERE {where};

-- present: find the rows under some ids.
SELECT FROM {table} WHERE id = ANY ({ids}::text[]);

-- reported: count the rows that refer to some ids, in a table that repairs never change.
SELECT count(*) AS rows FROM {table} WHERE {column}::text = ANY ({ids}::text[]);
