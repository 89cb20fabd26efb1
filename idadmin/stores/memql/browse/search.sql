-- contains: true if an id contains one of some lower-case texts. Folding ASCII alone is many times quicker.
lower(id COLLATE {collation}) LIKE ANY ({patterns}::text[]);

-- names: true if a row refers to another node by its full id.
id <> {address} AND ("createdBy" = {address} OR payload @? {path}::jsonpath);
