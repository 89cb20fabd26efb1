-- live_rows: read the rows under these keys. `compared` adds their digests, and `shown` their content.
SELECT t.namespace, t.id, {state}, coalesce(t.version, 0) AS version, coalesce({author}::text, '') AS author,
       {created} AS created, {deleted} AS deleted, CASE WHEN {shown} THEN t.content::text END AS content,
       CASE WHEN {compared} THEN md5({payload}) ELSE '' END AS digest,
       CASE WHEN {compared} THEN md5(ROW(t.*)::text) ELSE '' END AS row_digest,
       CASE WHEN {compared} THEN md5(jsonb_populate_record(t.*, {blanks})::text) ELSE '' END AS columns_digest,
       NOT {compared} OR {in_history} AS in_history
FROM unnest({namespaces}::text[], {ids}::text[]) wanted (namespace, id),
     LATERAL (SELECT * FROM {table} t WHERE t.namespace = wanted.namespace AND t.id = wanted.id OFFSET 0) t;

-- histories: read both ends of each key's history. `check_dates` finds a recent version dated before the one below it.
SELECT wanted.namespace, wanted.id, newest.*, oldest.*, CASE WHEN {check_dates} THEN (
    SELECT min(version) FROM (
        SELECT version, last_modified < lead(last_modified) OVER (ORDER BY version DESC) AS backdated FROM (
            SELECT t.version, t.last_modified FROM {table} t WHERE t.namespace = wanted.namespace AND t.id = wanted.id
            ORDER BY t.version DESC LIMIT {limit}) t) t WHERE backdated) END AS backdated
FROM unnest({namespaces}::text[], {ids}::text[]) wanted (namespace, id),
     LATERAL (SELECT {state}, t.version, coalesce({author}::text, '') AS author,
                     CASE WHEN {shown} THEN t.content::text END AS content
              FROM {table} t WHERE t.namespace = wanted.namespace AND t.id = wanted.id
              ORDER BY t.version DESC LIMIT 1) newest,
     LATERAL (SELECT t.version AS first_version, t.last_modified AS first_written,
                     coalesce({author}::text, '') AS first_author FROM {table} t
              WHERE t.namespace = wanted.namespace AND t.id = wanted.id AND t.version <= newest.version
              ORDER BY t.version LIMIT 1) oldest;

-- state: (fragment) the columns that both statements return. The size test keeps large content from being read.
coalesce(t.name::text, '') AS name, coalesce(t.node_type::text, '') AS type, t.last_modified AS written,
CASE WHEN t.node_type = 'LanguageModel' THEN t.content::jsonb ->> 'id' END AS content_id,
CASE WHEN t.node_type = 'LanguageModel' THEN t.content::jsonb ->> 'providerRef' END AS provider_ref,
CASE WHEN NOT {compared} OR pg_column_size(t.content) > 32 THEN false
     ELSE coalesce(t.content::text, 'null') = 'null' END AS empty;

-- in_history: (fragment, once per history table) whether it has the live row's version with the same payload.
-- Contents with the same bytes need not be written out as text.
coalesce((SELECT CASE WHEN pg_typeof(h.content) <> pg_typeof(t.content) THEN {theirs} = {ours}
                      WHEN record_image_eq(ROW(h.content), ROW(t.content)) THEN {their_columns} = {our_columns}
                      ELSE {theirs} = {ours} END FROM {history} h
          WHERE h.namespace = t.namespace AND h.id = t.id AND h.version = t.version), false);

-- present: list those of these keys that have a row.
SELECT t.namespace, t.id, t.node_type::text
FROM unnest({namespaces}::text[], {ids}::text[]) wanted (namespace, id),
     LATERAL (SELECT * FROM {table} t WHERE t.namespace = wanted.namespace AND t.id = wanted.id OFFSET 0) t;
