-- numbered: each snapshot with its number after a merge. A lane is one key's chain, and the kept lane comes first.
WITH lanes (node, lane, kept, namespace, id, settled, unrecorded, written) AS (VALUES {lanes}),
snapshots AS (
    SELECT node, lane, kept, version, false AS live, min(written) AS written, sum(tables)::int AS tables
    FROM ({stored}) stored GROUP BY node, lane, kept, version
    UNION ALL
    SELECT node, lane, kept, unrecorded, true, written, 0 FROM lanes WHERE unrecorded IS NOT NULL
),
-- The running maximum keeps each chain in its own order, whatever its clocks said.
timed AS (SELECT *, max(written) OVER (PARTITION BY lane ORDER BY live, version) AS reached FROM snapshots),
interleaved AS MATERIALIZED (
    SELECT *, row_number() OVER merged AS position, version <= lag(version) OVER merged AS falls
    FROM timed WINDOW merged AS (PARTITION BY node ORDER BY reached NULLS FIRST, lane, live, version)
),
totals AS MATERIALIZED (
    SELECT node, count(*) AS snapshots, count(*) > count(DISTINCT version) AS collide, max(version) AS top,
           min(position) FILTER (WHERE falls) AS fall
    FROM interleaved GROUP BY node
),
numbered AS (SELECT *, {new} AS new FROM interleaved JOIN totals USING (node));

-- renumbered: if any collide, numbers stay while they rise, and the rest go above the old top.
CASE WHEN collide AND position >= fall THEN top + 1 + position - fall ELSE version END;

-- kept_or_set_aside: a number stays with the kept chain, or else with its first use.
CASE WHEN row_number() OVER (PARTITION BY node, version ORDER BY kept DESC, position) = 1 THEN version END;

-- lane: a row of `lanes`.
({node}, {lane}, {kept}, {namespace}, {id}, {settled}::bigint, {unrecorded}::bigint, {written}::timestamptz);

-- whole: all of each chain in one table.
SELECT node, lane, kept, h.version, h.last_modified AS written, {bit} AS tables
    FROM lanes JOIN {history} h ON h.namespace = lanes.namespace AND h.id = lanes.id;

-- unsettled: the same, but of a long chain's settled part only the top and the numbers that another chain also has.
SELECT node, lane, kept, h.version, h.last_modified AS written, {bit} AS tables
    FROM lanes JOIN {history} h ON h.namespace = lanes.namespace AND h.id = lanes.id
                               AND h.version > coalesce(settled, -9223372036854775807)
    UNION ALL
    SELECT node, lane, kept, h.version, NULL, {bit}
    FROM lanes JOIN (SELECT settled FROM lanes UNION SELECT unrecorded FROM lanes UNION {others}) used (number)
                 ON number <= settled,
         LATERAL (SELECT version FROM {history} h
                  WHERE h.namespace = lanes.namespace AND h.id = lanes.id AND h.version = number OFFSET 0) h;

-- others: the numbers of the other chains in one table.
SELECT o.version FROM lanes JOIN {history} o ON o.namespace = lanes.namespace AND o.id = lanes.id WHERE NOT kept;

-- outline: of each chain in one table, the versions that are near an end of any chain of its node.
SELECT node, lane, kept, h.version, h.last_modified AS written, {bit} AS tables
FROM lanes JOIN (SELECT node, unrecorded FROM lanes UNION {ends}) near (node, version) USING (node),
     LATERAL (SELECT version, last_modified FROM {history} h
              WHERE h.namespace = lanes.namespace AND h.id = lanes.id AND h.version = near.version OFFSET 0) h;

-- end: the versions at one end of each chain in one table.
SELECT node, version FROM lanes, LATERAL (
    SELECT version FROM {history} h WHERE h.namespace = lanes.namespace AND h.id = lanes.id
    ORDER BY version {direction} LIMIT 250) h;

-- kept_renumbered: the nodes whose kept chain gets new numbers.
{numbered}
SELECT DISTINCT node FROM numbered WHERE kept AND NOT live AND new <> version;

-- stretches: what becomes of each snapshot, or where there are many, of each stretch of a chain.
{numbered}
SELECT lane, live, tables, count(*) AS versions, min(version) AS first, max(version) AS last,
       min(new) AS new_first, max(new) AS new_last, max(written) AS written, bool_or(collide) AS collide
FROM numbered WHERE NOT (kept AND NOT live AND coalesce(version <= {settled}::bigint, false))
GROUP BY lane, live, tables, new = version, CASE WHEN snapshots <= {most} THEN position END
ORDER BY min(position);

-- runs: the old and new key of each unbroken run of snapshots that changes, as [namespace, id, first, last].
{numbered}
SELECT ARRAY[namespace, id, min(version)::text, max(version)::text],
       CASE WHEN shift IS NULL THEN ARRAY[]::text[]
            ELSE ARRAY[{namespace}, {id}, min(new)::text, max(new)::text] END
FROM (SELECT lane, version, new, new - version AS shift,
             version - row_number() OVER (PARTITION BY lane, new - version ORDER BY version) AS run
      FROM numbered WHERE NOT live AND NOT (kept AND new = version)) changed
JOIN lanes USING (lane) GROUP BY namespace, id, shift, run;

-- last_before: the highest version of a chain in one table that is dated no later than an instant.
SELECT version FROM (SELECT version, last_modified FROM {history} h WHERE namespace = {namespace} AND id = {id}
                     ORDER BY version DESC LIMIT {limit}) newest
WHERE last_modified <= {instant} LIMIT 1;

-- count: how many versions a chain has within a range in one table, up to a limit.
SELECT count(*) FROM (SELECT FROM {history} h WHERE namespace = {namespace} AND id = {id}
                      AND version BETWEEN {first} AND {last} LIMIT {limit}) counted;

-- extent: how many versions a chain has in one table, and which.
SELECT count(*), min(version), max(version) FROM {history} h WHERE namespace = {namespace} AND id = {id};
