-- set_aside: (fragment) the condition for the versions that the recorded runs set aside.
(t.namespace, t.id, t.version) IN (
    SELECT namespace, id, generate_series(first, last) FROM ({runs}) run WHERE shift IS NULL);

-- move: move the recorded runs to the kept key, either the renumbered ones or the others.
UPDATE {history} t SET namespace = {namespace}, id = {id}, version = t.version + run.shift
FROM ({runs}) run
WHERE t.namespace = run.namespace AND t.id = run.id AND t.version BETWEEN run.first AND run.last AND run.shift {test} 0;

-- earliest: (fragment) pick the row that was created first. .NET's unset date is in the year 1.
true ORDER BY t.created_date < '0002-01-01', t.created_date, num_nulls({columns}), t.namespace, t.id LIMIT 1;

-- strays: find a version at the path that is under another key, or above the live row's.
SELECT FROM {history} t WHERE {others}
UNION ALL SELECT FROM {history} t WHERE {kept} AND t.version > {version}
LIMIT 1;

-- only_copies: (fragment) whether pruning must spare image `i`: it is marked, or holds a value that was dropped.
({marked} OR i.label = 'before'
 AND EXISTS (SELECT FROM idadmin_journal.entries WHERE id = i.entry AND undoes IS NULL) AND EXISTS (
    -- Once the result is pruned, nothing matches it, so what was spared stays spared.
    SELECT FROM (SELECT key, value FROM jsonb_each_text(i.image)
                 EXCEPT SELECT key, value FROM idadmin_journal.images result, jsonb_each_text(result.image)
                        WHERE result.entry = i.entry AND result.label = 'result') saved,
                substring(i.relation FROM '^(.*)[.]') schema
    WHERE saved.value IS NOT NULL AND saved.key <> ALL ({bookkeeping}::text[])
      -- A repair marks the rows that history does not get, but a history table may lack a column.
      AND NOT (saved.key = ANY ({payload}::text[]) AND EXISTS (
          SELECT FROM pg_namespace n JOIN pg_class c ON c.relnamespace = n.oid JOIN pg_attribute ON attrelid = c.oid
          WHERE nspname IN (schema::name, (schema || '_versions')::name) AND relname = 'mesh_node_history'
            AND attname = saved.key::name))
      AND NOT EXISTS (
          SELECT FROM pg_namespace n JOIN pg_class c ON c.relnamespace = n.oid JOIN pg_attribute ON attrelid = c.oid
                      JOIN pg_attrdef ON adrelid = c.oid AND adnum = attnum
          WHERE nspname = schema::name AND relname = substr(i.relation, length(schema) + 2)::name
            AND attname = saved.key::name
            AND pg_get_expr(adbin, 0) IN (saved.value, format('%L::%s', saved.value, format_type(atttypid, NULL))))));
