-- versions: (fragment, once per history table) the versions of each key, above the part that stays unchanged.
SELECT node, key, kept, h.version, h.last_modified AS written, {bit} AS tables
    FROM keys JOIN {history} h ON h.namespace = keys.namespace AND h.id = keys.id
                              AND ({whole} OR h.version > coalesce(unchanged_to, -9223372036854775807));

-- unchanged: (fragment, once per history table) of the unchanged part, the top and the numbers that other keys have too.
SELECT node, key, kept, h.version, NULL, {bit}
    FROM keys JOIN (SELECT unchanged_to FROM keys UNION SELECT unsaved FROM keys UNION {others}) used (number)
                ON number <= unchanged_to,
         LATERAL (SELECT version FROM {history} h
                  WHERE h.namespace = keys.namespace AND h.id = keys.id AND h.version = number OFFSET 0) h;

-- others: (fragment, once per history table) the version numbers of the keys that are not kept.
SELECT o.version FROM keys JOIN {history} o ON o.namespace = keys.namespace AND o.id = keys.id WHERE NOT kept;

-- ranges: list what happens to each version or, if there are many, to each range of them.
{numbered}
SELECT key, live, tables, count(*) AS versions, min(version) AS first, max(version) AS last,
       min(new) AS new_first, max(new) AS new_last, max(written) AS written, bool_or(collide) AS collide
FROM numbered WHERE NOT (kept AND NOT live AND coalesce(version <= {unchanged_to}::bigint, false))
GROUP BY key, live, tables, new = version, CASE WHEN total <= {most} THEN position END
ORDER BY min(position);

-- runs: list the old and new [namespace, id, first, last] of each run of consecutive versions that changes.
{numbered}
SELECT ARRAY[namespace, id, min(version)::text, max(version)::text],
       CASE WHEN shift IS NULL THEN ARRAY[]::text[]
            ELSE ARRAY[{namespace}, {id}, min(new)::text, max(new)::text] END
FROM (SELECT key, version, new, new - version AS shift,
             version - row_number() OVER (PARTITION BY key, new - version ORDER BY version) AS run
      FROM numbered WHERE NOT live AND NOT (kept AND new = version)) changed
JOIN keys USING (key) GROUP BY namespace, id, shift, run;

-- last_before: find a key's highest version in one table that is dated no later than an instant.
SELECT version FROM (SELECT version, last_modified FROM {history} h WHERE namespace = {namespace} AND id = {id}
                     ORDER BY version DESC LIMIT {limit}) newest
WHERE last_modified <= {instant} LIMIT 1;

-- count: count a key's versions within a range in one table, up to a limit.
SELECT count(*), min(version), max(version) FROM (
    SELECT version FROM {history} h WHERE namespace = {namespace} AND id = {id} AND version BETWEEN {first} AND {last}
    LIMIT {limit}) counted;
