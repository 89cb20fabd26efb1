-- rows: what a side table holds under some ids. `slot` is the rest of a row's key, and `stamp` tells when it changed.
SELECT id, ARRAY[{slot}]::text[] AS slot, {stamp} AS stamp, {written} AS written, {concept} AS concept
FROM {table} t WHERE id = ANY ({ids}::text[]) ORDER BY 1, 2, 3;

-- is_one_of: the row `t` has one of some keys.
t.id = ANY ({ids}::text[]) AND ARRAY[{key}] IN ({keys});

-- move: give rows another id, and record it.
WITH moved AS (UPDATE {table} t SET id = {new} WHERE {where} RETURNING ARRAY[{slot}]::text[] AS slot)
{record};

-- mapping: the old and new keys of those rows.
SELECT {old}::text || slot, {new}::text || slot FROM moved;

-- restore: put removed rows back from their images.
INSERT INTO {table} ({columns}) OVERRIDING SYSTEM VALUE SELECT * FROM ({images}) t WHERE {where};

-- present: the rows under some ids.
SELECT FROM {table} WHERE id = ANY ({ids}::text[]);

-- reported: how many rows of a table that is never changed name some ids.
SELECT count(*) AS rows FROM {table} WHERE {column}::text = ANY ({ids}::text[]);
