-- contains: true if an id contains one of some lower-case texts. Folding ASCII alone is many times quicker.
lower(id COLLATE {collation}) LIKE ANY ({patterns}::text[]);

-- names: true if a row refers to another node by its full id. The secret table's payloads are all masked.
id <> {address} AND ("createdBy" = {address} OR ({in_payload} AND payload @? {path}::jsonpath));
