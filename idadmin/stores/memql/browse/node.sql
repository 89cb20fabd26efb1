-- content: the version or else the heartbeat that an id has at an instant, and its schema.
SELECT payload, provenance ->> 'kind' AS kind, provenance ->> 'name' AS name, shared IS NOT NULL AS is_shared,
       CASE WHEN shared IS NULL THEN schema ELSE {document} END AS schema
FROM (SELECT *, substring(schema ->> '$ref' FROM '^memql-schema:(.*)') AS shared FROM (
    SELECT {payload} AS payload, {schema} AS schema, {provenance} AS provenance, false AS is_heartbeat FROM {rows} t
    WHERE id = {id} AND "createdAt" = {at} AND concept = {concept} AND coalesce({partition}, '') = {in_partition}
    UNION ALL
    SELECT {payload}, {schema}, NULL, true FROM {heartbeats} t
    WHERE id = {id} AND "createdAt" = {at} AND concept = {concept}
) either ORDER BY is_heartbeat LIMIT 1) found;

-- document: the schema that a row's reference stands for.
(SELECT document::jsonb FROM {schemas} WHERE fingerprint = shared);

-- history: the newest versions and heartbeats of some ids before an instant. No instant is split between pages.
SELECT found.* FROM unnest({ids}::text[]) wanted, LATERAL (
    (SELECT id, "createdAt" AS written, "createdBy" AS author, coalesce({partition}, '') AS partition,
            false AS is_heartbeat
     FROM {rows} t WHERE {is_wanted} AND concept = {concept} AND ({before}::timestamptz IS NULL OR "createdAt" < {before})
     ORDER BY id, "createdAt" DESC FETCH FIRST {limit} ROWS WITH TIES)
    UNION ALL
    SELECT id, "createdAt", "createdBy", '', true
    FROM {heartbeats} t WHERE id = wanted AND concept = {concept} AND ({before}::timestamptz IS NULL OR "createdAt" < {before})
) found ORDER BY written DESC, id;
