-- numbered: (fragment) each version with its number after a merge. `keys` has a row per key, the kept one first.
WITH keys (node, key, kept, namespace, id, unchanged_to, unsaved, written) AS (VALUES {keys}),
versions AS (
    SELECT node, key, kept, version, false AS live, min(written) AS written, sum(tables)::int AS tables
    FROM ({stored}) stored GROUP BY node, key, kept, version
    UNION ALL
    SELECT node, key, kept, unsaved, true, written, 0 FROM keys WHERE unsaved IS NOT NULL
),
-- The running maximum keeps each key's history in its own order, whatever its timestamps say.
timed AS (SELECT *, max(written) OVER (PARTITION BY key ORDER BY live, version) AS reached FROM versions),
interleaved AS MATERIALIZED (
    SELECT *, row_number() OVER merged AS position, version <= lag(version) OVER merged AS falls
    FROM timed WINDOW merged AS (PARTITION BY node ORDER BY reached NULLS FIRST, key, live, version)
),
totals AS MATERIALIZED (
    SELECT node, count(*) AS total, count(*) > count(DISTINCT version) AS collide, max(version) AS top,
           min(position) FILTER (WHERE falls) AS fall
    FROM interleaved GROUP BY node
),
numbered AS (
    SELECT *, CASE
        -- A number stays with the kept key, or else with its first use. The other versions are set aside.
        WHEN {keep_numbers} THEN
            CASE WHEN row_number() OVER (PARTITION BY node, version ORDER BY kept DESC, position) = 1 THEN version END
        -- If any collide, numbers stay while they rise, and the rest go above the old highest.
        WHEN collide AND position >= fall THEN top + 1 + position - fall ELSE version END AS new
    FROM interleaved JOIN totals USING (node)
);

-- near_ends: (fragment, once per history table) the versions of each key that are near an end of any history of its node.
SELECT node, key, kept, h.version, h.last_modified AS written, {bit} AS tables
FROM keys JOIN (SELECT node, unsaved FROM keys UNION {ends}) near (node, version) USING (node),
     LATERAL (SELECT version, last_modified FROM {history} h
              WHERE h.namespace = keys.namespace AND h.id = keys.id AND h.version = near.version OFFSET 0) h;

-- ends: (fragment, once per history table) the lowest and highest versions of each key.
SELECT node, version FROM keys, LATERAL (
    (SELECT version FROM {history} h WHERE h.namespace = keys.namespace AND h.id = keys.id ORDER BY version LIMIT 250)
    UNION ALL
    (SELECT version FROM {history} h WHERE h.namespace = keys.namespace AND h.id = keys.id ORDER BY version DESC LIMIT 250)) h;

-- kept_renumbered: list the nodes whose kept key would get new version numbers.
{numbered}
SELECT DISTINCT node FROM numbered WHERE kept AND NOT live AND new <> version;
