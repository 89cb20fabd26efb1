-- present: list those of some ids that are stored, and whether the newest version of each is a tombstone.
SELECT wanted AS id, {is_deleted} AS is_deleted FROM unnest({ids}::text[]) wanted,
LATERAL (SELECT payload FROM {rows} r WHERE {is_wanted} ORDER BY id, "createdAt" DESC LIMIT 1) t;
