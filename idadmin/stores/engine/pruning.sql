-- prunable: what pruning would remove and keep.
SELECT count(DISTINCT e.id) FILTER (WHERE NOT {spared} AND e.undoes IS NULL
                                    AND NOT EXISTS (SELECT FROM idadmin_journal.entries WHERE undoes = e.id)) AS repairs,
       count(*) FILTER (WHERE NOT {spared}) AS images, count(*) FILTER (WHERE {spared}) AS kept
FROM idadmin_journal.entries e JOIN idadmin_journal.images i ON entry = e.id WHERE at < {before};

-- prune: remove the old images that also exist elsewhere, and mark their entries.
WITH gone AS (
    DELETE FROM idadmin_journal.images i USING idadmin_journal.entries e
    WHERE entry = e.id AND at < {before} AND NOT {spared} RETURNING entry
)
UPDATE idadmin_journal.entries SET pruned = true WHERE id IN (SELECT entry FROM gone);
