-- create: the journal, format 1.
CREATE SCHEMA idadmin_journal;

CREATE TABLE idadmin_journal.format (version integer PRIMARY KEY);
INSERT INTO idadmin_journal.format VALUES (1);

CREATE TABLE idadmin_journal.entries (
    id text PRIMARY KEY,
    seq bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    at timestamptz NOT NULL DEFAULT clock_timestamp(),
    action text NOT NULL,
    place text NOT NULL,
    address text NOT NULL,
    addresses text[] NOT NULL,
    target text[],
    sentence text NOT NULL,
    rows bigint NOT NULL,
    sought text[] NOT NULL,
    warnings text[] NOT NULL,
    aftercare text[] NOT NULL,
    memo jsonb NOT NULL,
    undoes text UNIQUE REFERENCES idadmin_journal.entries,
    pruned boolean NOT NULL DEFAULT false,
    by text NOT NULL,
    reason text NOT NULL,
    batch text,
    approved_by text,
    override boolean NOT NULL
);
CREATE INDEX ON idadmin_journal.entries (batch, seq);

CREATE TABLE idadmin_journal.addresses (address text NOT NULL, entry text NOT NULL);
CREATE INDEX ON idadmin_journal.addresses USING hash (address);

CREATE TABLE idadmin_journal.moves (
    entry text NOT NULL DEFAULT current_setting('idadmin.entry'),
    relation text NOT NULL,
    old_key text[] NOT NULL,
    new_key text[] NOT NULL
);
CREATE INDEX ON idadmin_journal.moves (entry);

CREATE TABLE idadmin_journal.images (
    entry text NOT NULL DEFAULT current_setting('idadmin.entry'),
    relation text NOT NULL,
    label text NOT NULL,
    only_copy boolean NOT NULL,
    image jsonb NOT NULL
);
CREATE INDEX ON idadmin_journal.images (entry);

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

-- record: write an entry.
WITH indexed AS (INSERT INTO idadmin_journal.addresses SELECT unnest({addresses}::text[]), {id})
INSERT INTO idadmin_journal.entries (id, action, place, address, addresses, target, sentence, rows, sought, warnings,
                                     aftercare, memo, undoes, by, reason, batch, approved_by, override)
VALUES ({id}, {action}, {place}, {address}, {addresses}, {target}, {sentence}, {rows}, {sought}, {warnings},
        {aftercare}, {memo}, {undoes}, {by}, {reason}, {batch}, {approved_by}, {override})
RETURNING *;

-- key_moves: how an entry changed keys.
SELECT relation, old_key, new_key FROM idadmin_journal.moves WHERE entry = {entry} LIMIT {limit};

-- prunable: what pruning would remove and keep.
SELECT count(DISTINCT e.id) FILTER (WHERE NOT only_copy AND e.undoes IS NULL
                                    AND NOT EXISTS (SELECT FROM idadmin_journal.entries WHERE undoes = e.id)) AS repairs,
       count(*) FILTER (WHERE NOT only_copy) AS images, count(*) FILTER (WHERE only_copy) AS kept
FROM idadmin_journal.entries e JOIN idadmin_journal.images ON entry = e.id WHERE at < {before};

-- prune: remove the old images that also exist elsewhere, and mark their entries.
WITH gone AS (
    DELETE FROM idadmin_journal.images USING idadmin_journal.entries e
    WHERE entry = e.id AND at < {before} AND NOT only_copy RETURNING entry
)
UPDATE idadmin_journal.entries SET pruned = true WHERE id IN (SELECT entry FROM gone);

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
