-- outranked: true if an id earlier in the order has a version at the timestamp of `t`, which meets a condition.
EXISTS (SELECT FROM {rows} o
        WHERE o.id = ANY ({order}::text[]) AND o."createdAt" = t."createdAt" AND o.concept = {unindexed_concept}
          AND array_position({order}::text[], o.id) < array_position({order}::text[], t.id) AND {condition} OFFSET 0);

-- colliding: list the versions that cannot keep their timestamp, and whether each only repeats another.
SELECT t.id, t."createdAt" AS at, (extract(epoch FROM t."createdAt") * 1000000)::bigint AS microseconds,
       {repeats} AS repeats
FROM {table} t WHERE {under} AND {outranked} ORDER BY array_position({order}::text[], t.id), t."createdAt";

-- taken: list the timestamps that some ids use around the colliding ones.
SELECT array_agg((extract(epoch FROM t."createdAt") * 1000000)::bigint) AS microseconds FROM {table} t
WHERE {under} AND t."createdAt" BETWEEN {first} AND {last};

-- earlier: list the old and new keys of one id's colliding versions. Most go back equally far; exceptions are listed.
SELECT ARRAY[t.id, t."createdAt"::text], ARRAY[{target}, (t."createdAt" - interval '1 microsecond' * coalesce(
    ({exceptions}::jsonb ->> (extract(epoch FROM t."createdAt") * 1000000)::bigint::text)::int, {usual}))::text]
FROM {table} t WHERE {under} AND {outranked};
