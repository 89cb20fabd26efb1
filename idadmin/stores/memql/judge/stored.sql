-- newest: the newest version `v` of the id `wanted`, and its heartbeat `h` if that is newer still.
(SELECT * FROM {rows} r WHERE {is_wanted} AND concept = {concept} ORDER BY id, "createdAt" DESC LIMIT 1) v
LEFT JOIN LATERAL (SELECT * FROM {heartbeats} r WHERE id = v.id AND concept = v.concept AND "createdAt" > v."createdAt"
                   ORDER BY "createdAt" DESC LIMIT 1) h ON true;

-- states: the current state of those of some ids that are stored, in the store's own order.
SELECT v.id, coalesce(h."createdAt", v."createdAt") AS written, v."createdAt" AS last_version,
       coalesce(h."createdBy", v."createdBy", '') AS author, coalesce({type}, '') AS type,
       coalesce({partition}, '') AS partition,
       (SELECT count(*) FROM (SELECT FROM {rows} r WHERE {is_wanted} AND concept = {concept}
                              ORDER BY id, "createdAt" DESC LIMIT {cap}) counted) AS versions,
       coalesce(h."createdAt", v."createdAt") BETWEEN now() - interval '24 hours' AND {latest_possible} AS recent,
       CASE WHEN strpos(v.id, '-') > 0 AND strpos(v.id, (v.payload ->> 'kind') || '-') > 0
            THEN v.payload ->> 'kind' END AS kind,
       CASE WHEN {is_space} AND v.payload ->> 'kind' = 'daily'
            THEN ARRAY[v.payload ->> 'ownerUserId', v.payload ->> 'dailyDateKey'] END AS daily
FROM unnest({ids}::text[]) wanted CROSS JOIN LATERAL {newest}
ORDER BY v.id;

-- latest_possible: a writer's clock may run a little ahead.
now() + interval '5 minutes';

-- is_impossible: the row's time is in the future, or an unset date such as 0001-01-01 or 1970-01-01.
"createdAt" NOT BETWEEN '2000-01-01Z' AND {latest_possible};

-- is_endless: the row's time is infinite, or outside the years 1 to 9999.
"createdAt" NOT BETWEEN '0001-01-01Z' AND '9999-12-31 23:59:59.999998Z';

-- trails: who wrote under some ids, and what else a repair of them would meet.
SELECT wanted AS id, seen.first, coalesce(seen.authors, '{{}}') AS authors, coalesce(seen.others, '{{}}') AS others,
       coalesce(seen.partitions, '{{}}') AS partitions, coalesce(seen.compressed, false) AS compressed,
       coalesce(seen.ends_compressed, false) AS ends_compressed,
       coalesce(md5(latest.payload::text), '') AS digest, {retired} AS retired,
       coalesce(latest.columns, '{{}}') AS columns, seen.impossible, beat.at AS beat,
       coalesce(beat.impossible, false) AS beat_is_impossible, coalesce(seen.endless OR beat.endless, false) AS endless
FROM (SELECT wanted, {concept}::text AS own FROM unnest({ids}::text[]) wanted) ids
CROSS JOIN LATERAL (
    SELECT min("createdAt") FILTER (WHERE concept = own) AS first,
           (array_agg(DISTINCT "createdBy") FILTER (WHERE concept = own AND "createdBy" <> ''))[:10] AS authors,
           array_agg(DISTINCT concept) FILTER (WHERE concept <> own) AS others,
           array_agg(DISTINCT partition) FILTER (WHERE concept = own AND partition IS NOT NULL) AS partitions,
           max("createdAt") FILTER (WHERE concept = own AND {is_impossible}) AS impossible,
           bool_or(concept = own AND {is_endless}) AS endless, bool_or(compressed) AS compressed,
           max("createdAt") = max("createdAt") FILTER (WHERE compressed) AS ends_compressed
    FROM (SELECT "createdAt", "createdBy", concept, {partition} AS partition, {compressed} AS compressed
          FROM {rows} r WHERE {is_wanted} ORDER BY id, "createdAt" DESC LIMIT {cap}) versions
) seen
LEFT JOIN LATERAL (SELECT coalesce(h.payload, v.payload) AS payload, ARRAY[{columns}]::text[] AS columns
                   FROM {newest}) latest ON true
LEFT JOIN LATERAL (SELECT "createdAt" AS at, {is_impossible} AS impossible, {is_endless} AS endless
                   FROM {heartbeats} r WHERE id = wanted AND concept = own
                   ORDER BY "createdAt" DESC LIMIT 1) beat ON true;

-- column_digest: a digest of one column of the version `v`.
md5({value}::text);

-- seed_label: what tells one of an owner's seeded agents from another.
CASE WHEN provenance ->> 'kind' = 'seed' THEN provenance ->> 'name' END;

-- daily_label: what tells one of an owner's daily spaces from another.
CASE WHEN payload ->> 'kind' = 'daily' THEN payload ->> 'dailyDateKey' END;

-- twins: groups of living nodes with one owner and one label, oldest first. Later writes do not repeat a seed's label.
WITH labelled AS (
    SELECT DISTINCT ON (id) id AS wanted, owner, label
    FROM (SELECT id, "createdAt", split_part(payload ->> 'ownerUserId', ':', -1) AS owner, {label} AS label
          FROM {table} WHERE concept = {concept} AND {label} <> '' AND {worth_reading}) versions
    WHERE owner <> '' ORDER BY id, "createdAt" DESC
)
SELECT array_agg(wanted ORDER BY (SELECT "createdAt" FROM {rows} r WHERE {is_wanted} AND concept = {beside_id}
                                  ORDER BY id DESC, "createdAt" LIMIT 1),
                                 wanted COLLATE "C") AS ids
FROM (SELECT *, count(*) OVER (PARTITION BY owner, label) AS alike FROM labelled) counted CROSS JOIN LATERAL {newest}
WHERE alike > 1 AND split_part(v.payload ->> 'ownerUserId', ':', -1) = owner AND NOT v.payload @> '{{"deleted": true}}'
GROUP BY owner, label HAVING count(*) > 1 AND ({ids}::text[] IS NULL OR array_agg(wanted) && {ids}::text[]);

-- any_labelled: whether one of some ids can have a twin at all.
EXISTS (SELECT FROM unnest({ids}::text[]) wanted,
        LATERAL (SELECT FROM {rows} r WHERE id = wanted AND concept = {beside_id} AND {label} <> '' LIMIT 1) found);
