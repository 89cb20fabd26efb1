-- current: (fragment) the current state of the newest versions `t`, which is the heartbeat where that is newer still.
(SELECT t.concept, t.id, coalesce(h."createdAt", t."createdAt") AS "createdAt",
        coalesce(h."createdBy", t."createdBy") AS "createdBy", coalesce(h.payload, t.payload) AS payload,
        coalesce(h.schema, {schema}) AS schema
 FROM {newest} t LEFT JOIN LATERAL (
     SELECT * FROM (
         SELECT beat."createdAt", beat."createdBy", beat.payload, {beat_schema} AS schema FROM {heartbeats} beat
         WHERE beat.id = t.id AND beat.concept = t.concept AND beat."createdAt" > t."createdAt"
         ORDER BY beat."createdAt" DESC LIMIT 1) beat
     WHERE t.concept = ANY (ARRAY(SELECT DISTINCT concept FROM {heartbeats} known)) OFFSET 0) h ON true);

-- whole: ask the whole question at once, as it is shown.
SELECT t.concept, t.id, t."createdAt", t."createdBy"
FROM {current} t
WHERE {conditions};

-- all_newest: (fragment) the newest version of each node of some concepts.
(SELECT DISTINCT ON (concept, id) * FROM {table} WHERE {concepts} ORDER BY concept, id, "createdAt" DESC);

-- walk: list the ids that may match, concept by concept, until `nodes` were seen. A row with `onward` ends a run.
-- Each run reads adjacent rows of the concept index and tests only the newest of each id. The next starts past its
-- last id, and is short where histories are long, so these are skipped.
WITH RECURSIVE walk (number, onward, runs, nodes, run_rows, id, is_match) AS (
    SELECT 1, {start}::text, 0, 0::bigint, {shortest}::bigint, NULL::text, false
    UNION ALL
    SELECT walk.number + (run.id IS NULL)::int,
           CASE WHEN run.id IS NULL THEN '' WHEN run.is_last THEN run.id || chr(1) END COLLATE "default",
           walk.runs + 1, walk.nodes + coalesce(run.nodes, 0), greatest(16 * run.nodes, {shortest}),
           run.id COLLATE "default", coalesce(run.is_match, false)
    FROM walk LEFT JOIN LATERAL (
        SELECT * FROM (
            SELECT id, is_match, row_number() OVER () AS nodes, lead(false, 1, true) OVER () AS is_last
            FROM (SELECT t.id, {conditions} AS is_match FROM {current} t OFFSET 0) tested
        ) numbered WHERE is_match OR is_last
    ) run ON true
    WHERE walk.onward IS NOT NULL AND walk.number <= cardinality({concepts}::text[])
      AND walk.runs < {runs} AND walk.nodes < ({nodes}::text)::bigint
)
SELECT number, onward, id, is_match FROM walk WHERE is_match OR onward IS NOT NULL;

-- run: (fragment) the newest versions among the walk's next rows. The constant limit is the one that the planner sees.
(SELECT DISTINCT ON (concept, id) * FROM (
    SELECT * FROM (SELECT * FROM {table} WHERE {onward} ORDER BY concept, id, "createdAt" DESC LIMIT {longest}) near
    ORDER BY concept, id, "createdAt" DESC LIMIT walk.run_rows) near
 ORDER BY concept, id, "createdAt" DESC);

-- onward_by_index: (fragment) the rest of the walk's concept. Comparing both columns keeps to the concept index.
(concept, id) >= (({concepts}::text[])[walk.number], walk.onward) AND concept <= ({concepts}::text[])[walk.number];

-- onward_by_sorting: (fragment) the same without that index.
concept = ({concepts}::text[])[walk.number] AND id >= walk.onward;

-- was_written: (fragment) some version of the node `t` fits.
({current_fits} OR EXISTS (SELECT FROM (SELECT t.id AS wanted) node, {rows} v
                           WHERE {is_wanted} AND v.concept = t.concept COLLATE "C" AND {fits} OFFSET 0));

-- sweep: list the nodes that have a version that fits, from a position on. Each row also counts the versions read.
WITH fitting AS MATERIALIZED (
    SELECT concept, id, count(*) AS versions FROM (
        SELECT concept, id FROM {table} v WHERE {fits} AND concept = ANY ({concepts}::text[])
        UNION ALL SELECT concept, id FROM {heartbeats} v WHERE {fits} AND concept = ANY ({concepts}::text[])
        LIMIT {most_versions}) found
    GROUP BY concept, id
)
SELECT concept, id, (SELECT sum(versions) FROM fitting) AS versions, concept <> {first} OR id >= {start} AS is_ahead
FROM (SELECT * FROM fitting LIMIT {most_nodes}) found ORDER BY concept, id;

-- by_id: (fragment) the newest version of each of some ids.
(SELECT t.* FROM unnest({ids}::text[]) wanted, LATERAL (
    SELECT * FROM {rows} r WHERE {is_wanted} AND concept = {unindexed_concept} ORDER BY id, "createdAt" DESC LIMIT 1) t);

-- payloads: read the current payloads of some ids, if they may match.
SELECT id, payload, {own_schema} FROM (SELECT * FROM {current} t WHERE {conditions} OFFSET 0) found;

-- versions: (fragment) the versions and heartbeats that fit, of some nodes.
SELECT v."createdBy" AS author, v."createdAt" AS written
FROM unnest({ids}::text[], {concepts}::text[]) node (wanted, own), LATERAL (
    SELECT "createdBy", "createdAt" FROM {rows} v WHERE {is_wanted} AND concept = own COLLATE "C" AND {fits}
    UNION ALL SELECT "createdBy", "createdAt" FROM {heartbeats} v WHERE id = wanted AND concept = own AND {fits}
    OFFSET 0) v;

-- irregular_ids: list some of a concept's irregular ids.
SELECT DISTINCT id COLLATE "C" AS id FROM {table} WHERE concept = {concept} AND {irregular} LIMIT {limit};
