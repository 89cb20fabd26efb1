-- columns: list a table's writable columns, each with its default if that is a constant.
SELECT attname::text AS name, attidentity <> '' AS identity, format_type(atttypid, atttypmod) AS type,
       (SELECT pg_get_expr(adbin, 0) FROM pg_attrdef
        WHERE adrelid = attrelid AND adnum = attnum AND adbin::text !~ 'SQLVALUEFUNCTION|COERCEVIAIO'
          AND NOT EXISTS (SELECT FROM regexp_matches(adbin::text, 'funcid ([0-9]+)', 'g') used
                          JOIN pg_proc p ON p.oid = used[1]::oid
                          WHERE provolatile <> 'i' OR pronamespace <> 'pg_catalog'::regnamespace)) AS default
FROM pg_attribute WHERE attrelid = {table}::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
ORDER BY attnum;

-- cells: read the columns of some rows as text. A text that is too long to mask is left out.
SELECT t.namespace, t.id, cell.name, md5(cell.text) AS digest, coalesce(cell.text = cell.default, false) AS is_default,
       CASE WHEN length(cell.text) <= {longest} THEN cell.text END AS text
FROM {table} t, LATERAL (VALUES {cells}) cell (name, text, "default") WHERE {where};
