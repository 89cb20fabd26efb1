-- exists: whether this store has a journal. It needs no rights.
SELECT FROM pg_namespace WHERE nspname = 'idadmin_journal';

-- format: the journal's format version.
SELECT max(version) AS version FROM idadmin_journal.format;

-- entries: newest first, each with the undo that reversed it.
SELECT e.*, (SELECT id FROM idadmin_journal.entries WHERE undoes = e.id) AS undone_by
FROM idadmin_journal.entries e WHERE {condition} ORDER BY seq DESC LIMIT {limit};

-- touching: the condition for entries that touched one of some addresses.
id = ANY (ARRAY(SELECT entry FROM unnest({addresses}::text[]) wanted,
                LATERAL (SELECT entry FROM idadmin_journal.addresses WHERE address = wanted OFFSET 0) found));

-- ending: the condition for entries that touched an address which is one of some texts, or ends in one after a separator.
id = ANY (ARRAY(SELECT entry FROM idadmin_journal.addresses WHERE lower(':' || rtrim(address, {space})) LIKE ANY (
    ARRAY(SELECT lower(pattern) FROM unnest({patterns}::text[]) pattern))));

-- reason: the condition for entries whose reason holds a word.
strpos(lower(reason), lower({word})) > 0;

-- person: the condition for entries that were applied or approved by someone whose name holds a word.
strpos(lower(concat_ws(' ', by, approved_by)), lower({word})) > 0;

-- address: the condition for entries that touched an address which holds a word.
strpos(lower(array_to_string(addresses, ' ')), lower({word})) > 0;

-- just_after: the condition for the oldest {limit} entries that are newer than one, and meet another condition.
seq = ANY (ARRAY(SELECT seq FROM idadmin_journal.entries WHERE seq > {seq} AND {condition} ORDER BY seq LIMIT {limit}));

-- undoing: the condition for the undos of a batch's repairs.
undoes IN (SELECT id FROM idadmin_journal.entries WHERE batch = {batch});

-- record: write an entry.
WITH indexed AS (INSERT INTO idadmin_journal.addresses SELECT unnest({addresses}::text[]), {id})
INSERT INTO idadmin_journal.entries (id, action, place, address, addresses, target, sentence, rows, sought, warnings,
                                     aftercare, memo, undoes, by, reason, batch, approved_by, override)
VALUES ({id}, {action}, {place}, {address}, {addresses}, {target}, {sentence}, {rows}, {sought}, {warnings},
        {aftercare}, {memo}, {undoes}, {by}, {reason}, {batch}, {approved_by}, {override})
RETURNING *;

-- amend: add rows to an entry.
UPDATE idadmin_journal.entries SET rows = rows + {rows}, memo = {memo}, sentence = sentence || {sentence} WHERE id = {id};

-- batch_counts: how many repairs of some batches stand, and how many are undone.
SELECT batch, count(*) FILTER (WHERE undo.id IS NULL) AS standing, count(undo.id) AS undone
FROM (SELECT id, batch FROM idadmin_journal.entries WHERE batch = ANY ({batches}::text[])) e
LEFT JOIN LATERAL (SELECT id FROM idadmin_journal.entries WHERE undoes = e.id) undo ON true
GROUP BY batch;

-- key_moves: how an entry changed keys.
SELECT relation, old_key, new_key FROM idadmin_journal.moves WHERE entry = {entry} LIMIT {limit};

-- save_images: copy rows into the journal.
INSERT INTO idadmin_journal.images (relation, label, only_copy, image)
SELECT {relation}, {label}, {only_copy}, {image}
FROM {table} t WHERE {where};

-- delete_rows: move rows into the journal.
WITH gone AS (DELETE FROM {table} t WHERE {where} RETURNING t.*)
INSERT INTO idadmin_journal.images (relation, label, only_copy, image)
SELECT {relation}, {label}, {only_copy}, {image}
FROM gone t;

-- saved_rows: the rows that an entry saved, with their columns' types.
SELECT {columns} FROM idadmin_journal.images WHERE entry = {entry} AND relation = {relation} AND label = {label};

-- save_moves: record key mappings.
INSERT INTO idadmin_journal.moves (relation, old_key, new_key)
SELECT {relation}, * FROM ({mapping}) mapping;

-- saved_moves: the key mappings of an entry in one table.
SELECT old_key, new_key FROM idadmin_journal.moves WHERE entry = {entry} AND relation = {relation};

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
