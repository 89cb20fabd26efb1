-- content: read the version (or else the heartbeat) of an id at a timestamp, with its schema.
SELECT payload, provenance ->> 'kind' AS kind, provenance ->> 'name' AS name, shared IS NOT NULL AS is_shared,
       CASE WHEN shared IS NULL THEN schema
            ELSE (SELECT document::jsonb FROM {schemas} s WHERE fingerprint = shared) END AS schema
FROM (SELECT *, substring(schema ->> '$ref' FROM '^memql-schema:(.*)') AS shared FROM (
    SELECT {payload} AS payload, {schema} AS schema, {provenance} AS provenance, false AS is_heartbeat FROM {rows} t
    WHERE id = {id} AND "createdAt" = {at} AND concept = {unindexed_concept} AND coalesce({partition}, '') = {in_partition}
    UNION ALL
    SELECT {payload}, {schema}, NULL, true FROM {heartbeats} t
    WHERE id = {id} AND "createdAt" = {at} AND concept = {unindexed_concept}
) either ORDER BY is_heartbeat LIMIT 1) found;
