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
