-- history: list the versions and heartbeats of some ids next to a timestamp, never splitting a timestamp.
SELECT found.* FROM unnest({ids}::text[]) wanted, LATERAL (
    {sides}
    UNION ALL
    SELECT id, "createdAt", "createdBy", '', true FROM {heartbeats} t WHERE id = wanted AND concept = {unindexed_concept}
) found;

-- side: (fragment) the versions on one side of the timestamp, nearest first.
(SELECT id, "createdAt" AS written, "createdBy" AS author, coalesce({partition}, '') AS partition, false AS is_heartbeat
 FROM {rows} t WHERE {is_wanted} AND concept = {unindexed_concept} AND {side} FETCH FIRST {limit} ROWS WITH TIES);

-- newest: (fragment) without a timestamp.
true ORDER BY id, "createdAt" DESC;

-- older: (fragment) up to the timestamp.
"createdAt" <= {at} ORDER BY id, "createdAt" DESC;

-- newer: (fragment) after the timestamp. The whole order is reversed, so that the same index serves.
"createdAt" > {at} ORDER BY id DESC, "createdAt";
