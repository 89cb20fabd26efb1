-- former_rows: read the live rows from before a repair out of its images, as a page shows them.
SELECT image ->> 'namespace' AS namespace, image ->> 'id' AS id, image ->> 'content' AS content,
       coalesce(image ->> 'name', '') AS name, coalesce(image ->> 'node_type', '') AS type,
       coalesce(image ->> 'version', '') AS version, coalesce(image ->> 'last_modified_by', '') AS author,
       (image ->> 'last_modified')::timestamptz AS written
FROM idadmin_journal.images WHERE entry = {entry} AND label = {label};
