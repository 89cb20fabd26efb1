-- lock: take memQL's own advisory locks on some ids, in the order given.
SELECT pg_advisory_xact_lock(1296387415, hashtext(id)) FROM unnest({ids}::text[]) id;
