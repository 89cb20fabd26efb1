-- columns: those of a table that can be written, each with its default if that is a constant.
SELECT attname::text AS name, attidentity <> '' AS identity, format_type(atttypid, atttypmod) AS type,
       (SELECT pg_get_expr(adbin, 0) FROM pg_attrdef
        WHERE adrelid = attrelid AND adnum = attnum AND adbin::text !~ 'SQLVALUEFUNCTION|COERCEVIAIO'
          AND NOT EXISTS (SELECT FROM regexp_matches(adbin::text, 'funcid ([0-9]+)', 'g') used
                          JOIN pg_proc p ON p.oid = used[1]::oid
                          WHERE provolatile <> 'i' OR pronamespace <> 'pg_catalog'::regnamespace)) AS default
FROM pg_attribute WHERE attrelid = {table}::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
ORDER BY attnum;

-- cells: the columns of some rows, in their text form. A text that is too long to mask is left out.
SELECT t.namespace, t.id, cell.name, md5(cell.text) AS digest, coalesce(cell.text = cell.default, false) AS is_default,
       CASE WHEN length(cell.text) <= {longest} THEN cell.text END AS text
FROM {table} t, LATERAL (VALUES {cells}) cell (name, text, "default") WHERE {where};

-- cell: one of them.
({name}, t.{column}::text, (({default})::{type})::text);

-- dropped: whether the journal's image `i` is a live row with a value that neither the repair's result nor history got.
(i.label = {before} AND EXISTS (SELECT FROM idadmin_journal.entries WHERE id = i.entry AND undoes IS NULL) AND EXISTS (
    -- Once the result is pruned, nothing matches it, so what was spared stays spared.
    SELECT FROM (SELECT key, value FROM jsonb_each_text(i.image)
                 EXCEPT SELECT key, value FROM idadmin_journal.images result, jsonb_each_text(result.image)
                        WHERE result.entry = i.entry AND result.label = {result}) saved,
                substring(i.relation FROM '^(.*)[.]') home
    WHERE saved.value IS NOT NULL AND saved.key <> ALL ({bookkeeping}::text[])
      -- A repair marks the rows that history does not get, but a history table may lack a column.
      AND NOT (saved.key = ANY ({payload}::text[]) AND EXISTS (
          SELECT FROM pg_namespace n JOIN pg_class c ON c.relnamespace = n.oid JOIN pg_attribute ON attrelid = c.oid
          WHERE nspname IN (home::name, (home || {suffix})::name) AND relname = {history} AND attname = saved.key::name))
      AND NOT EXISTS (
          SELECT FROM pg_namespace n JOIN pg_class c ON c.relnamespace = n.oid JOIN pg_attribute ON attrelid = c.oid
                      JOIN pg_attrdef ON adrelid = c.oid AND adnum = attnum
          WHERE nspname = home::name AND relname = substr(i.relation, length(home) + 2)::name
            AND attname = saved.key::name
            AND pg_get_expr(adbin, 0) IN (saved.value, format('%L::%s', saved.value, format_type(atttypid, NULL))))));
