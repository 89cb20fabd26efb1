-- update: some columns of some rows.
UPDATE {table} t
SET {changes}
WHERE {where};

-- insert: rows from a SELECT. A row that has appeared meanwhile shows in the count.
INSERT INTO {table} ({columns}) OVERRIDING SYSTEM VALUE
SELECT {values} FROM ({source}) t WHERE {where}
ON CONFLICT DO NOTHING;

-- delete: some rows.
DELETE FROM {table} t WHERE {where};

-- select: some rows.
SELECT {columns} FROM {table} t WHERE {where};

-- copied: the assignment of columns from the one row that a SELECT gives.
({columns}) = (SELECT {values} FROM ({source}) t WHERE {where});

-- changed: the columns in which a row differs from an entry's image of it. Those added or dropped since do not count.
SELECT saved.key AS name
FROM (SELECT {image} AS image FROM {table} t WHERE {where} OFFSET 0) now, idadmin_journal.images i, jsonb_each(i.image) saved
WHERE i.entry = {entry} AND i.relation = {relation} AND i.label = {label} AND i.image @> {key}::jsonb
  AND now.image -> saved.key <> saved.value
ORDER BY 1;

-- saved: how many images an entry has under each table and label, and which columns the table had then.
SELECT relation, label, count(*) AS rows,
       ARRAY(SELECT jsonb_object_keys((SELECT image FROM idadmin_journal.images one
                                       WHERE (one.entry, one.relation, one.label) = ({entry}, every.relation, every.label)
                                       LIMIT 1))) AS columns
FROM idadmin_journal.images every WHERE entry = {entry} GROUP BY relation, label;
