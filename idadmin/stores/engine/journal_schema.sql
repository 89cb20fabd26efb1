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

DO $$
DECLARE
    writer boolean;
    role text;
BEGIN
    -- Default privileges reach these tables too. Images are for those who repair, and the record is for nobody to erase.
    FOR role, writer IN
        SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, bool_or(privilege_type = 'INSERT')
        FROM pg_class, aclexplode(relacl) WHERE oid = 'idadmin_journal.images'::regclass AND grantee <> relowner
        GROUP BY grantee
    LOOP
        EXECUTE 'REVOKE UPDATE, DELETE, TRUNCATE ON ALL TABLES IN SCHEMA idadmin_journal FROM ' || role;
        EXECUTE 'REVOKE ALL ON idadmin_journal.images FROM ' || role;
        IF writer THEN
            EXECUTE 'REVOKE INSERT ON idadmin_journal.format FROM ' || role;
            EXECUTE 'GRANT UPDATE ON idadmin_journal.entries TO ' || role;
            EXECUTE 'GRANT SELECT, INSERT, DELETE ON idadmin_journal.images TO ' || role;
        END IF;
    END LOOP;
END $$;
