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

-- others: find the last write since a time that is not one author's, and the repairs with other content than theirs.
WITH later AS NOT MATERIALIZED (
    SELECT r."createdBy" AS author, r."createdAt" AS written, r.payload::text AS content
    FROM (SELECT {id}::text AS wanted) node, LATERAL (
        SELECT * FROM {rows} r WHERE {is_wanted} AND concept = {unindexed_concept} AND "createdAt" > {at} OFFSET 0) r
    UNION ALL SELECT "createdBy", "createdAt", payload::text FROM {heartbeats} r
    WHERE id = {id} AND concept = {unindexed_concept} AND "createdAt" > {at}
)
SELECT DISTINCT ON (repeats) author, written, CASE WHEN author = {repairer} THEN md5(content) END AS repeats
FROM later one
WHERE lower(coalesce(author, '')) <> lower({only_author})
  AND NOT (coalesce(author, '') = {repairer} AND EXISTS (
      SELECT FROM later own WHERE lower(own.author) = lower({only_author}) AND own.content = one.content))
ORDER BY repeats, written DESC;

-- overtaken: find a version that was written between two times.
SELECT FROM {table} t WHERE {under} AND t."createdAt" > {after} AND t."createdAt" < {before};
