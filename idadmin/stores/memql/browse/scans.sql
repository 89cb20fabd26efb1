-- contains: true if an id contains one of some lower-case texts. Folding ASCII alone is many times quicker.
lower(id COLLATE {collation}) LIKE ANY ({patterns}::text[]);

-- names: true if a row refers to another node by its full id. The secret table's payloads are all masked.
id <> {address} AND ("createdBy" = {address} OR ({in_payload} AND payload @? {path}::jsonpath));

-- named: true if a field that can be the display name holds a text, and the id does not. It reads a payload only once.
payload @@ {path}::jsonpath AND NOT {in_id};

-- any_match: find whether a range has a matching row. Unlike a lookup by id, this plans only the range's own chunk.
SELECT FROM {table} WHERE {row_range} AND ({condition}) LIMIT 1;
