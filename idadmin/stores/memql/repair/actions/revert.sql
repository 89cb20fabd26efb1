-- old_version: read the last version up to a time, and when this transaction began.
-- That is before the lock, so a write that waits for the lock is dated later than the revert, and becomes current.
SELECT t."createdAt" AS written, coalesce(t."createdBy", '') AS author, coalesce({partition}, '') AS partition,
       coalesce({type}, '') AS type, {is_deleted} AS deleted, {retired} AS retired, {digest} AS digest,
       md5(t.payload::text) AS content_digest, now()
FROM (SELECT {id}::text AS wanted) node, LATERAL (
    SELECT * FROM {rows} r WHERE {is_wanted} AND concept = {unindexed_concept} AND "createdAt" <= {at}
    ORDER BY id, "createdAt" DESC LIMIT 1) t;

-- state: digest one version, and tell whether it is of a retired library file.
SELECT {digest} AS digest, {retired} AS retired FROM {row} t;

-- later: list the versions and the heartbeat of an id after a time.
SELECT r."createdBy" AS author, r."createdAt" AS written, r.payload::text AS content
FROM (SELECT {id}::text AS wanted) node, LATERAL (
    SELECT * FROM {rows} r WHERE {is_wanted} AND concept = {unindexed_concept} AND "createdAt" > {at} OFFSET 0) r
UNION ALL SELECT "createdBy", "createdAt", payload::text FROM {heartbeats} r
WHERE id = {id} AND concept = {unindexed_concept} AND "createdAt" > {at};

-- overtaken: find a version that was written between two times.
SELECT FROM {table} t WHERE {under} AND t."createdAt" > {after} AND t."createdAt" < {before};
