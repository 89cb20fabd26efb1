-- snapshot: read a live row or a version. Its content is blanked before the other columns are written out as JSON.
SELECT t.version, t.last_modified AS written, {author}::text AS author,
       CASE WHEN {with_content} THEN t.content::text END AS content,
       ARRAY(SELECT ARRAY[key, value::text] FROM json_each(to_json(jsonb_populate_record(t.*, '{{"content": null}}')))
             WHERE key <> ALL ({skipped}::text[])) AS columns
FROM {table} t WHERE {where};
