-- content: read the version (or else the heartbeat) of an id at a timestamp, with its schema and other columns.
SELECT payload, author, columns, provenance ->> 'kind' AS kind, provenance ->> 'name' AS name, {own_schema}
FROM (
    SELECT {payload} AS payload, {schema} AS schema, {provenance} AS provenance, "createdBy" AS author,
           {columns} AS columns, false AS is_heartbeat FROM {rows} t
    WHERE id = {id} AND "createdAt" = {at} AND concept = {unindexed_concept} AND coalesce({partition}, '') = {in_partition}
    UNION ALL
    SELECT {payload}, {schema}, NULL, "createdBy", {heartbeat_columns}, true FROM {heartbeats} t
    WHERE id = {id} AND "createdAt" = {at} AND concept = {unindexed_concept}
    ORDER BY is_heartbeat LIMIT 1
) found;

-- own_schema: (fragment) whether the schema of the row `found` is a reference to a shared one, and its document.
coalesce(starts_with(found.schema ->> '$ref', 'memql-schema:'), false) AS is_shared,
CASE WHEN starts_with(found.schema ->> '$ref', 'memql-schema:')
     THEN (SELECT document::jsonb FROM {schemas} s WHERE fingerprint = substr(found.schema ->> '$ref', 14))
     ELSE found.schema END AS schema;

-- marking_schemas: list the schemas with a mark, among those of some ids' newest rows and, with `whole`, of the concept.
WITH sample AS MATERIALIZED (SELECT {schema} AS schema FROM {sample} t),
used AS MATERIALIZED (
    TABLE sample
    UNION SELECT newest.* FROM unnest({ids}::text[]) wanted, LATERAL (
        SELECT {schema} FROM {rows} t WHERE {is_wanted} AND concept = {unindexed_concept}
        ORDER BY id, "createdAt" DESC LIMIT {versions}) newest
    UNION SELECT {schema} FROM {heartbeats} t WHERE id = ANY ({ids}::text[]) AND concept = {unindexed_concept}
)
SELECT (SELECT count(*) FROM sample) AS sampled, ARRAY(
    SELECT DISTINCT schema::text FROM (
        SELECT schema FROM (SELECT {own_schema} FROM used found) resolved
        UNION ALL SELECT document::jsonb FROM {schemas} s
        WHERE {whole} AND document::jsonb ->> '$id' IN (SELECT schema ->> '$id' FROM used UNION SELECT {concept})
    ) known WHERE schema::text ~ '"x-(secret|pii)"') AS schemas;

-- naming: read the newest versions of some ids that meet a condition.
SELECT wanted AS id, author, payload, {own_schema} FROM unnest({ids}::text[]) wanted, LATERAL (
    SELECT "createdBy" AS author, payload, {schema} AS schema FROM {rows} t
    WHERE {is_wanted} AND concept = {unindexed_concept} AND ({condition})
    ORDER BY id, "createdAt" DESC LIMIT {versions}) found;
