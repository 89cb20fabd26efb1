-- exclusive: lock the whole store.
SELECT pg_advisory_xact_lock(1768186212, 1);

-- shared: keep out only a repair that locks the whole store.
SELECT pg_advisory_xact_lock_shared(1768186212, 1);

-- addresses: lock them in the order of their locks' numbers, which two addresses may share.
SELECT count(pg_advisory_xact_lock(1768186213, number))
FROM (SELECT hashtext(address) AS number FROM unnest({addresses}::text[]) address ORDER BY number OFFSET 0) numbers;
