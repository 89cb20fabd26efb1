-- newest: the newest version `t` of the id `wanted`, and its heartbeat `h` if that is newer still.
(SELECT * FROM {rows} r WHERE {is_wanted} AND concept = {unindexed_concept} ORDER BY id, "createdAt" DESC LIMIT 1) t
LEFT JOIN LATERAL (SELECT * FROM {heartbeats} r WHERE id = t.id AND concept = t.concept AND "createdAt" > t."createdAt"
                   ORDER BY "createdAt" DESC LIMIT 1) h ON true;

-- current_rows: read the current row of each of some ids that is stored, in the store's collation order.
SELECT t.id, coalesce(h."createdAt", t."createdAt") AS written, t."createdAt" AS last_version,
       coalesce(h."createdBy", t."createdBy", '') AS author, coalesce({type}, '') AS type,
       coalesce({partition}, '') AS partition,
       (SELECT count(*) FROM (SELECT FROM {rows} r WHERE {is_wanted} AND concept = {unindexed_concept}
                              ORDER BY id, "createdAt" DESC LIMIT {cap}) counted) AS versions,
       coalesce(h."createdAt", t."createdAt") BETWEEN now() - interval '24 hours' AND now() + {clock_skew} AS recent,
       CASE WHEN strpos(t.id, '-') > 0 AND strpos(t.id, (t.payload ->> 'kind') || '-') > 0
            THEN t.payload ->> 'kind' END AS kind,
       CASE WHEN {is_space} AND t.payload ->> 'kind' = 'daily'
            THEN ARRAY[t.payload ->> 'ownerUserId', t.payload ->> 'dailyDateKey'] END AS daily,
       {is_deleted} AS deleted,
       -- `#>` unpacks a large payload once, where each test of a field would do it again.
       (SELECT ARRAY[field, whole ->> field] FROM (SELECT coalesce(h.payload, t.payload) #> '{{}}' AS whole OFFSET 0) unpacked,
               LATERAL (SELECT {name_field} AS field OFFSET 0) named WHERE field IS NOT NULL) AS name,
       {schema}::text AS schema
FROM unnest({ids}::text[]) wanted CROSS JOIN LATERAL {newest}
ORDER BY t.id;

-- histories: summarize the history of some ids: their authors, and whatever could obstruct a repair.
-- A timestamp is impossible in the future or as an unset date (0001, 1970), and endless outside the years 1 to 9999.
SELECT wanted AS id, seen.first, coalesce(seen.authors, '{{}}') AS authors, coalesce(seen.others, '{{}}') AS others,
       coalesce(seen.partitions, '{{}}') AS partitions, coalesce(seen.compressed, false) AS compressed,
       coalesce(seen.ends_compressed, false) AS ends_compressed,
       coalesce(md5(latest.payload::text), '') AS digest,
       (SELECT {retired} FROM (SELECT own AS concept, wanted AS id, latest.payload) t) AS retired,
       coalesce(latest.columns, '{{}}') AS columns, seen.impossible, beat.at AS beat,
       CASE WHEN beat.impossible THEN beat.at END AS impossible_beat,
       coalesce(seen.endless OR beat.endless, false) AS endless, coalesce(seen.days, '{{}}') AS days
FROM (SELECT wanted, {concept}::text AS own, '2000-01-01Z'::timestamptz AS earliest, now() + {clock_skew} AS soon,
             '0001-01-01Z'::timestamptz AS year_1, '9999-12-31 23:59:59.999998Z'::timestamptz AS year_9999
      FROM unnest({ids}::text[]) wanted) ids
CROSS JOIN LATERAL (
    SELECT min("createdAt") FILTER (WHERE concept = own) AS first,
           (array_agg(DISTINCT "createdBy") FILTER (WHERE concept = own AND "createdBy" <> ''))[:10] AS authors,
           array_agg(DISTINCT concept) FILTER (WHERE concept <> own) AS others,
           array_agg(DISTINCT partition) FILTER (WHERE concept = own AND partition IS NOT NULL) AS partitions,
           max("createdAt") FILTER (WHERE concept = own
                                      AND "createdAt" NOT BETWEEN earliest AND soon) AS impossible,
           bool_or(concept = own AND "createdAt" NOT BETWEEN year_1 AND year_9999) AS endless,
           array_agg(DISTINCT date_trunc('day', "createdAt")) FILTER (WHERE {with_days} AND concept = own) AS days,
           bool_or(compressed) AS compressed, max("createdAt") = max("createdAt") FILTER (WHERE compressed) AS ends_compressed
    FROM (SELECT "createdAt", "createdBy", concept, {partition} AS partition, {compressed} AS compressed
          FROM {rows} t WHERE {is_wanted} ORDER BY id, "createdAt" DESC LIMIT {cap}) versions
) seen
LEFT JOIN LATERAL (SELECT coalesce(h.payload, t.payload) AS payload, ARRAY[{columns}]::text[] AS columns
                   FROM {newest}) latest ON true
LEFT JOIN LATERAL (SELECT "createdAt" AS at, "createdAt" NOT BETWEEN earliest AND soon AS impossible,
                          "createdAt" NOT BETWEEN year_1 AND year_9999 AS endless
                   FROM {heartbeats} r WHERE id = wanted AND concept = own
                   ORDER BY "createdAt" DESC LIMIT 1) beat ON true;

-- seed_label: the value that tells an owner's seeded agents apart.
CASE WHEN provenance ->> 'kind' = 'seed' THEN provenance ->> 'name' END;

-- daily_label: the value that tells an owner's daily spaces apart.
CASE WHEN payload ->> 'kind' = 'daily' THEN payload ->> 'dailyDateKey' END;

-- same_entities: group live nodes by owner and label, oldest first. Later versions do not repeat a seed's label.
WITH labelled AS (
    SELECT DISTINCT ON (id) id AS wanted, owner, label
    FROM (SELECT id, "createdAt", split_part(payload ->> 'ownerUserId', ':', -1) AS owner, {label} AS label
          FROM {table} WHERE concept = {concept} AND {label} <> ''
            -- Read nothing if the concept is too large, or if none of the ids has a label.
            AND ({cap}::int IS NULL OR (SELECT count(*) FROM {sample} counted) < {cap})
            AND ({ids}::text[] IS NULL OR EXISTS (SELECT FROM unnest({ids}::text[]) wanted, LATERAL (
                SELECT FROM {rows} r WHERE id = wanted AND concept = {unindexed_concept} AND {label} <> '' LIMIT 1
            ) found))
          -- TimescaleDB's SkipScan fails on conditions that name no column.
          OFFSET 0) versions
    WHERE owner <> '' ORDER BY id, "createdAt" DESC
)
SELECT array_agg(wanted ORDER BY (SELECT "createdAt" FROM {rows} r WHERE {is_wanted} AND concept = {unindexed_concept}
                                  ORDER BY id DESC, "createdAt" LIMIT 1),
                                 wanted COLLATE "C") AS ids
FROM (SELECT *, count(*) OVER (PARTITION BY owner, label) AS alike FROM labelled) counted CROSS JOIN LATERAL {newest}
WHERE alike > 1 AND split_part(t.payload ->> 'ownerUserId', ':', -1) = owner AND NOT {is_deleted}
GROUP BY owner, label HAVING count(*) > 1 AND ({ids}::text[] IS NULL OR array_agg(wanted) && {ids}::text[]);
