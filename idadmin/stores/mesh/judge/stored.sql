-- live: the rows under these keys.
SELECT t.namespace, t.id, t.name::text, t.node_type::text, coalesce(t.version, 0) AS version,
       t.last_modified AS written, {author}::text AS author, {created} AS created, {empty} AS empty,
       {naming}, {details}
FROM unnest({namespaces}::text[], {ids}::text[]) wanted (namespace, id),
     LATERAL (SELECT * FROM {table} t WHERE t.namespace = wanted.namespace AND t.id = wanted.id OFFSET 0) t;

-- details: what a row says, all that it holds, and whether history has it as it is.
md5({payload}) AS digest, md5(ROW(t.*)::text) AS state, {recorded} AS recorded, {content} AS content,
md5(jsonb_populate_record(t.*, {blanks})::text) AS beside;

-- no_details: for a row that is only listed.
'' AS digest, '' AS state, true AS recorded, NULL AS content, '' AS beside;

-- empty: whether a row has no content. The size keeps a large one from being read.
CASE WHEN pg_column_size(t.content) > 32 THEN false ELSE coalesce(t.content::text, 'null') = 'null' END;

-- recorded: whether one history table has this row as it is.
coalesce((SELECT {theirs} = {ours} FROM {history} h
          WHERE h.namespace = t.namespace AND h.id = t.id AND h.version = t.version), false);

-- naming: what a model's content says about its key.
CASE WHEN t.node_type = 'LanguageModel' THEN t.content::jsonb ->> 'id' END AS content_id,
CASE WHEN t.node_type = 'LanguageModel' THEN t.content::jsonb ->> 'providerRef' END AS provider_ref;

-- chains: both ends of each key's history, however long it is.
SELECT wanted.namespace, wanted.id, newest.*, oldest.*, {falls} AS falls
FROM unnest({namespaces}::text[], {ids}::text[]) wanted (namespace, id),
     LATERAL (SELECT t.version, t.last_modified AS written, {author}::text AS author, t.name::text, t.node_type::text,
                     {naming}, {content} AS content, {empty} AS empty
              FROM {table} t WHERE t.namespace = wanted.namespace AND t.id = wanted.id
              ORDER BY t.version DESC LIMIT 1) newest,
     LATERAL (SELECT t.version AS low, t.last_modified AS first FROM {table} t
              WHERE t.namespace = wanted.namespace AND t.id = wanted.id AND t.version <= newest.version
              ORDER BY t.version LIMIT 1) oldest;

-- falls: among a chain's newest versions, the first that is dated before the one below it.
(SELECT min(version) FROM (
    SELECT version, last_modified < lead(last_modified) OVER (ORDER BY version DESC) AS falls FROM (
        SELECT t.version, t.last_modified FROM {table} t WHERE t.namespace = wanted.namespace AND t.id = wanted.id
        ORDER BY t.version DESC LIMIT {limit}) t) t WHERE falls);

-- present: which of these keys have a row.
SELECT t.namespace, t.id, t.node_type::text
FROM unnest({namespaces}::text[], {ids}::text[]) wanted (namespace, id),
     LATERAL (SELECT * FROM {table} t WHERE t.namespace = wanted.namespace AND t.id = wanted.id OFFSET 0) t;
