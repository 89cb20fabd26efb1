-- versions: list the versions of one key on one side of a number, and whether another key has each number.
SELECT t.version, t.last_modified AS written, {author}::text AS author, {collides} AS collides
FROM {stream} AND {side} LIMIT {limit};

-- stream: (fragment) the versions of one key in one table.
{table} t WHERE t.namespace = {namespace} AND t.id = {id};

-- older: (fragment) from this number down.
t.version <= {start} ORDER BY t.version DESC;

-- newer: (fragment) above this number, or else from the lowest up.
({start} IS NULL OR t.version > {start}) ORDER BY t.version;

-- written_by: find the highest version that was written by a time.
-- No index has the time. Recent versions are read one by one, and the rest are bisected by their numbers.
WITH RECURSIVE bisection (low, high, found) AS (
    SELECT min(t.version)::numeric, max(t.version)::numeric, NULL::bigint FROM {stream}
    UNION ALL
    SELECT CASE WHEN is_later THEN low ELSE middle + 1 END, CASE WHEN is_later THEN version::numeric - 1 ELSE high END,
           CASE WHEN is_later THEN found ELSE version END
    FROM bisection, floor((low + high) / 2) middle, LATERAL (
        SELECT t.version::bigint, t.last_modified > {time} AS is_later
        FROM {stream} AND t.version <= middle::bigint ORDER BY t.version DESC LIMIT 1) probe
    WHERE low <= high
)
SELECT coalesce(
    (SELECT max(version) FROM (SELECT t.version, t.last_modified FROM {stream} ORDER BY t.version DESC LIMIT {recent}) t
     WHERE last_modified <= {time}),
    (SELECT max(found) FROM bisection)) AS version;
