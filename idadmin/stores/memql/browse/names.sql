-- shared: resolve those of some stored schemas that are references, and add the shared schemas with the same `$id`.
WITH used AS (SELECT stored, stored::jsonb AS schema FROM unnest({used}::text[]) stored)
SELECT stored, document::jsonb::text FROM used JOIN {schemas} s ON schema ->> '$ref' = 'memql-schema:' || fingerprint
UNION ALL
SELECT 'memql-schema:' || fingerprint, document::jsonb::text FROM {schemas} s
WHERE document::jsonb ->> '$id' IN (SELECT schema ->> '$id' FROM used UNION SELECT {concept});
