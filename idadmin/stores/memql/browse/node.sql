-- history: list the newest versions and heartbeats of some ids before a timestamp, never splitting a timestamp.
SELECT found.* FROM unnest({ids}::text[]) wanted, LATERAL (
    (SELECT id, "createdAt" AS written, "createdBy" AS author, coalesce({partition}, '') AS partition,
            false AS is_heartbeat
     FROM {rows} t WHERE {is_wanted} AND concept = {unindexed_concept}
       AND ({before}::timestamptz IS NULL OR "createdAt" < {before})
     ORDER BY id, "createdAt" DESC FETCH FIRST {limit} ROWS WITH TIES)
    UNION ALL
    SELECT id, "createdAt", "createdBy", '', true
    FROM {heartbeats} t WHERE id = wanted AND concept = {unindexed_concept}
       AND ({before}::timestamptz IS NULL OR "createdAt" < {before})
) found ORDER BY written DESC, id;
