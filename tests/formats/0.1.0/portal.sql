SET session_replication_role = replica;
SELECT pg_catalog.set_config('search_path', '', false);
CREATE SCHEMA idadmin_journal;
CREATE TABLE idadmin_journal.addresses (
    address text NOT NULL,
    entry text NOT NULL
);
CREATE TABLE idadmin_journal.entries (
    id text NOT NULL,
    seq bigint NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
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
    undoes text,
    pruned boolean DEFAULT false NOT NULL,
    by text NOT NULL,
    reason text NOT NULL,
    batch text,
    approved_by text,
    override boolean NOT NULL
);
ALTER TABLE idadmin_journal.entries ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME idadmin_journal.entries_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE idadmin_journal.format (
    version integer NOT NULL
);
CREATE TABLE idadmin_journal.images (
    entry text DEFAULT current_setting('idadmin.entry'::text) NOT NULL,
    relation text NOT NULL,
    label text NOT NULL,
    only_copy boolean NOT NULL,
    image jsonb NOT NULL
);
CREATE TABLE idadmin_journal.moves (
    entry text DEFAULT current_setting('idadmin.entry'::text) NOT NULL,
    relation text NOT NULL,
    old_key text[] NOT NULL,
    new_key text[] NOT NULL
);
INSERT INTO idadmin_journal.addresses VALUES
	('Acme/merge/three/keys', 'plan-7407191ed56bcc01'),
	('Acme/keep/numbers', 'plan-18210bd260a0143a'),
	('Acme/_Thread/a/b', 'plan-7c9ecc650fdd20fe'),
	('Old/re/key', 'plan-e35e6e32abb3bcdd'),
	('Acme/restore', 'plan-427bc0d9302c8a9e'),
	('Acme/lift', 'plan-21d015aa069e2ea1');
INSERT INTO idadmin_journal.entries OVERRIDING SYSTEM VALUE VALUES
	('plan-7407191ed56bcc01', 1, '2027-01-02 13:12:57.833665+00', 'merge', 'acme.mesh_nodes', 'Acme/merge/three/keys', '{Acme/merge/three/keys}', '{Acme,merge/three/keys}', 'Merge Acme/merge/three/keys under the key ["Acme", "merge/three/keys"], keeping the content of ["Acme/merge/three", "keys"] (version 1) as version 1003. Move 2 versions of its history, 2 of them with a new number. Remove the rows under ["Acme/merge", "three/keys"], ["Acme/merge/three", "keys"].', 5, '{}', '{}', '{"Recycle Acme/merge/three/keys in the application, or restart the portal: a hub that still holds an old key writes the duplicate again on its next save.","The application now lists the node under Acme only. References by path are unaffected."}', '{"added": [], "version": 1003, "survivor": ["Acme", "merge/three/keys"], "histories": ["acme"]}', NULL, false, 'cli:root', 'Recorded for later releases.', NULL, NULL, false),
	('plan-18210bd260a0143a', 2, '2027-01-02 13:12:58.513127+00', 'merge', 'acme.mesh_nodes', 'Acme/keep/numbers', '{Acme/keep/numbers}', '{Acme/keep,numbers}', 'Merge Acme/keep/numbers under the key ["Acme/keep", "numbers"], keeping the content of ["Acme", "keep/numbers"] (version 1) as version 1001. Set 1 colliding version aside in the journal. Remove the row under ["Acme", "keep/numbers"].', 3, '{}', '{}', '{"Recycle Acme/keep/numbers in the application, or restart the portal: a hub that still holds an old key writes the duplicate again on its next save.","The application now lists the node under Acme/keep only. References by path are unaffected."}', '{"added": [], "version": 1001, "survivor": ["Acme/keep", "numbers"], "histories": ["acme"]}', NULL, false, 'cli:root', 'Recorded for later releases.', NULL, NULL, false),
	('plan-7c9ecc650fdd20fe', 3, '2027-01-02 13:12:59.157082+00', 'merge', 'acme.threads', 'Acme/_Thread/a/b', '{Acme/_Thread/a/b}', '{Acme/_Thread,a/b}', 'Merge Acme/_Thread/a/b under the key ["Acme/_Thread", "a/b"], keeping the content of ["Acme/_Thread", "a/b"] (version 1) as version 1001. Remove the row under ["Acme/_Thread/a", "b"].', 2, '{}', '{"History will not have the content of [\"Acme/_Thread/a\", \"b\"]. The journal keeps it, and never prunes it."}', '{"Recycle Acme/_Thread/a/b in the application, or restart the portal: a hub that still holds an old key writes the duplicate again on its next save.","The application now lists the node under Acme/_Thread only. References by path are unaffected."}', '{"added": [], "version": 1001, "survivor": ["Acme/_Thread", "a/b"], "histories": []}', NULL, false, 'cli:root', 'Recorded for later releases.', NULL, NULL, false),
	('plan-e35e6e32abb3bcdd', 4, '2027-01-02 13:12:59.860851+00', 'rekey', 'old.mesh_nodes', 'Old/re/key', '{Old/re/key}', '{Old,re/key}', 'Rekey Old/re/key under the key ["Old", "re/key"], keeping its last content as version 1001. Move 1 version of its history, with no number changed.', 2, '{}', '{}', '{"Recycle Old/re/key in the application, or restart the portal: a hub that still holds an old key writes the duplicate again on its next save.","The application now lists the node under Old only. References by path are unaffected."}', '{"added": [], "version": 1001, "survivor": ["Old/re", "key"], "histories": ["old_versions"]}', NULL, false, 'cli:root', 'Recorded for later releases.', NULL, NULL, false),
	('plan-427bc0d9302c8a9e', 5, '2027-01-02 13:13:00.516457+00', 'restore', 'acme.mesh_nodes', 'Acme/restore', '{Acme/restore}', '{Acme,restore}', 'Restore Acme/restore under the key ["Acme", "restore"], keeping its last content as version 1005.', 1, '{}', '{"History cannot bring back created_by, created_date, sync_behavior, exclude_from_context, embedding: they get their defaults. last_modified_by is taken from changed_by."}', '{"Recycle Acme/restore in the application, or restart the portal: a cached “not found” can outlive the restore."}', '{"added": [], "version": 1005, "survivor": null, "histories": ["acme"]}', NULL, false, 'cli:root', 'Recorded for later releases.', NULL, NULL, false),
	('plan-21d015aa069e2ea1', 6, '2027-01-02 13:13:01.175322+00', 'lift', 'acme.mesh_nodes', 'Acme/lift', '{Acme/lift}', '{Acme,lift}', 'Lift Acme/lift from version 1 to 1005, above its history. Its content stays.', 1, '{}', '{}', '{"Recycle Acme/lift in the application, or restart the portal: its hub counts on from the old version, and those saves would change nothing."}', '{"added": [], "version": 1005, "survivor": ["Acme", "lift"], "histories": ["acme"]}', NULL, false, 'cli:root', 'Recorded for later releases.', 'batch-29dd389b1f0025f1', NULL, false);
INSERT INTO idadmin_journal.format VALUES
	(1);
INSERT INTO idadmin_journal.images VALUES
	('plan-7407191ed56bcc01', 'acme.mesh_nodes', 'before', false, '{"id": "keys", "icon": null, "name": "keys", "state": "2", "content": "{\"big\": 123456789012345678901234567890, \"none\": null, \"price\": 1.10}", "version": "1", "category": null, "embedding": null, "main_node": null, "namespace": "Acme/merge/three", "node_type": "Markdown", "created_by": "Acme/merge/three", "desired_id": null, "description": null, "created_date": "2025-01-03 00:00:00+00", "display_order": null, "last_modified": "2025-01-03 00:00:00+00", "sync_behavior": "0", "last_modified_by": "Acme/merge/three", "exclude_from_context": null}'),
	('plan-7407191ed56bcc01', 'acme.mesh_nodes', 'before', false, '{"id": "three/keys", "icon": null, "name": "keys", "state": "2", "content": "{\"big\": 123456789012345678901234567890, \"none\": null, \"price\": 1.10}", "version": "1", "category": null, "embedding": null, "main_node": null, "namespace": "Acme/merge", "node_type": "Markdown", "created_by": "Acme/merge", "desired_id": null, "description": null, "created_date": "2025-01-02 00:00:00+00", "display_order": null, "last_modified": "2025-01-02 00:00:00+00", "sync_behavior": "0", "last_modified_by": "Acme/merge", "exclude_from_context": null}'),
	('plan-7407191ed56bcc01', 'acme.mesh_nodes', 'before', false, '{"id": "merge/three/keys", "icon": null, "name": "keys", "state": "2", "content": "{\"big\": 123456789012345678901234567890, \"none\": null, \"price\": 1.10}", "version": "1", "category": null, "embedding": null, "main_node": null, "namespace": "Acme", "node_type": "Markdown", "created_by": "Acme", "desired_id": null, "description": null, "created_date": "2025-01-01 00:00:00+00", "display_order": null, "last_modified": "2025-01-01 00:00:00+00", "sync_behavior": "0", "last_modified_by": "Acme", "exclude_from_context": null}'),
	('plan-7407191ed56bcc01', 'acme.mesh_nodes', 'result', false, '{"id": "merge/three/keys", "icon": null, "name": "keys", "state": "2", "content": "{\"big\": 123456789012345678901234567890, \"none\": null, \"price\": 1.10}", "version": "1003", "category": null, "embedding": null, "main_node": null, "namespace": "Acme", "node_type": "Markdown", "created_by": "Acme", "desired_id": null, "description": null, "created_date": "2025-01-01 00:00:00+00", "display_order": null, "last_modified": "2027-01-02 13:12:57.7909+00", "sync_behavior": "0", "last_modified_by": "Acme/merge/three", "exclude_from_context": null}'),
	('plan-18210bd260a0143a', 'acme.mesh_nodes', 'before', false, '{"id": "keep/numbers", "icon": null, "name": "numbers", "state": "2", "content": "null", "version": "1", "category": null, "embedding": null, "main_node": null, "namespace": "Acme", "node_type": "Markdown", "created_by": "portal", "desired_id": null, "description": null, "created_date": "2025-01-02 00:00:00+00", "display_order": null, "last_modified": "2025-01-02 00:00:00+00", "sync_behavior": "0", "last_modified_by": "portal", "exclude_from_context": null}'),
	('plan-18210bd260a0143a', 'acme.mesh_nodes', 'before', false, '{"id": "numbers", "icon": null, "name": "numbers", "state": "2", "content": "{\"side\": 1}", "version": "1", "category": null, "embedding": null, "main_node": null, "namespace": "Acme/keep", "node_type": "Markdown", "created_by": "portal", "desired_id": null, "description": null, "created_date": "2025-01-01 00:00:00+00", "display_order": null, "last_modified": "2025-01-01 00:00:00+00", "sync_behavior": "0", "last_modified_by": "portal", "exclude_from_context": null}'),
	('plan-18210bd260a0143a', 'acme.mesh_node_history', 'set aside', true, '{"id": "keep/numbers", "icon": null, "name": "numbers", "state": "2", "content": "null", "version": "1", "category": null, "main_node": null, "namespace": "Acme", "node_type": "Markdown", "changed_by": "portal", "desired_id": null, "description": null, "display_order": null, "last_modified": "2025-01-02 00:00:00+00"}'),
	('plan-18210bd260a0143a', 'acme.mesh_nodes', 'result', false, '{"id": "numbers", "icon": null, "name": "numbers", "state": "2", "content": "null", "version": "1001", "category": null, "embedding": null, "main_node": null, "namespace": "Acme/keep", "node_type": "Markdown", "created_by": "portal", "desired_id": null, "description": null, "created_date": "2025-01-01 00:00:00+00", "display_order": null, "last_modified": "2027-01-02 13:12:58.467882+00", "sync_behavior": "0", "last_modified_by": "portal", "exclude_from_context": null}'),
	('plan-7c9ecc650fdd20fe', 'acme.threads', 'before', false, '{"id": "a/b", "icon": null, "name": "b", "state": "2", "content": "null", "version": "1", "category": null, "embedding": null, "main_node": null, "namespace": "Acme/_Thread", "node_type": "Markdown", "desired_id": null, "description": null, "display_order": null, "last_modified": "2025-01-02 00:00:00+00"}'),
	('plan-7c9ecc650fdd20fe', 'acme.threads', 'before', true, '{"id": "b", "icon": null, "name": "b", "state": "2", "content": "{\"side\": 1}", "version": "1", "category": null, "embedding": null, "main_node": null, "namespace": "Acme/_Thread/a", "node_type": "Markdown", "desired_id": null, "description": null, "display_order": null, "last_modified": "2025-01-01 00:00:00+00"}'),
	('plan-7c9ecc650fdd20fe', 'acme.threads', 'result', false, '{"id": "a/b", "icon": null, "name": "b", "state": "2", "content": "null", "version": "1001", "category": null, "embedding": null, "main_node": null, "namespace": "Acme/_Thread", "node_type": "Markdown", "desired_id": null, "description": null, "display_order": null, "last_modified": "2027-01-02 13:12:59.123361+00"}'),
	('plan-e35e6e32abb3bcdd', 'old.mesh_nodes', 'before', false, '{"id": "key", "icon": null, "name": "key", "state": "2", "content": "{\"big\": 123456789012345678901234567890, \"none\": null, \"price\": 1.10}", "version": "1", "category": null, "embedding": null, "main_node": null, "namespace": "Old/re", "node_type": "Markdown", "created_by": "portal", "desired_id": null, "description": null, "created_date": "2025-01-01 00:00:00+00", "display_order": null, "last_modified": "2025-01-01 00:00:00+00", "sync_behavior": "0", "last_modified_by": "portal", "exclude_from_context": null}'),
	('plan-e35e6e32abb3bcdd', 'old.mesh_nodes', 'result', false, '{"id": "re/key", "icon": null, "name": "key", "state": "2", "content": "{\"big\": 123456789012345678901234567890, \"none\": null, \"price\": 1.10}", "version": "1001", "category": null, "embedding": null, "main_node": null, "namespace": "Old", "node_type": "Markdown", "created_by": "portal", "desired_id": null, "description": null, "created_date": "2025-01-01 00:00:00+00", "display_order": null, "last_modified": "2027-01-02 13:12:59.821455+00", "sync_behavior": "0", "last_modified_by": "portal", "exclude_from_context": null}'),
	('plan-427bc0d9302c8a9e', 'acme.mesh_node_history', 'source', false, '{"id": "restore", "icon": null, "name": "restore", "state": "2", "content": "{\"at\": 5}", "version": "5", "category": null, "main_node": null, "namespace": "Acme", "node_type": "Markdown", "changed_by": "portal", "desired_id": null, "description": null, "display_order": null, "last_modified": "2025-01-01 00:00:00+00"}'),
	('plan-427bc0d9302c8a9e', 'acme.mesh_nodes', 'result', false, '{"id": "restore", "icon": null, "name": "restore", "state": "2", "content": "{\"at\": 5}", "version": "1005", "category": null, "embedding": null, "main_node": null, "namespace": "Acme", "node_type": "Markdown", "created_by": null, "desired_id": null, "description": null, "created_date": null, "display_order": null, "last_modified": "2027-01-02 13:13:00.479963+00", "sync_behavior": "0", "last_modified_by": "portal", "exclude_from_context": null}'),
	('plan-21d015aa069e2ea1', 'acme.mesh_nodes', 'before', false, '{"id": "lift", "icon": null, "name": "lift", "state": "2", "content": "{\"at\": 1}", "version": "1", "category": null, "embedding": null, "main_node": null, "namespace": "Acme", "node_type": "Markdown", "created_by": "portal", "desired_id": null, "description": null, "created_date": "2025-01-02 00:00:00+00", "display_order": null, "last_modified": "2025-01-02 00:00:00+00", "sync_behavior": "0", "last_modified_by": "portal", "exclude_from_context": null}'),
	('plan-21d015aa069e2ea1', 'acme.mesh_nodes', 'result', false, '{"id": "lift", "icon": null, "name": "lift", "state": "2", "content": "{\"at\": 1}", "version": "1005", "category": null, "embedding": null, "main_node": null, "namespace": "Acme", "node_type": "Markdown", "created_by": "portal", "desired_id": null, "description": null, "created_date": "2025-01-02 00:00:00+00", "display_order": null, "last_modified": "2027-01-02 13:13:01.162808+00", "sync_behavior": "0", "last_modified_by": "portal", "exclude_from_context": null}');
INSERT INTO idadmin_journal.moves VALUES
	('plan-7407191ed56bcc01', 'acme.mesh_nodes', '{Acme/merge,three/keys}', '{Acme,merge/three/keys}'),
	('plan-7407191ed56bcc01', 'acme.mesh_nodes', '{Acme/merge/three,keys}', '{Acme,merge/three/keys}'),
	('plan-7407191ed56bcc01', 'acme.mesh_node_history', '{Acme/merge/three,keys,1,1}', '{Acme,merge/three/keys,3,3}'),
	('plan-7407191ed56bcc01', 'acme.mesh_node_history', '{Acme/merge,three/keys,1,1}', '{Acme,merge/three/keys,2,2}'),
	('plan-18210bd260a0143a', 'acme.mesh_nodes', '{Acme,keep/numbers}', '{Acme/keep,numbers}'),
	('plan-18210bd260a0143a', 'acme.mesh_node_history', '{Acme,keep/numbers,1,1}', '{}'),
	('plan-7c9ecc650fdd20fe', 'acme.threads', '{Acme/_Thread/a,b}', '{Acme/_Thread,a/b}'),
	('plan-e35e6e32abb3bcdd', 'old.mesh_nodes', '{Old/re,key}', '{Old,re/key}'),
	('plan-e35e6e32abb3bcdd', 'old_versions.mesh_node_history', '{Old/re,key,1,1}', '{Old,re/key,1,1}');
SELECT pg_catalog.setval('idadmin_journal.entries_seq_seq', 6, true);
ALTER TABLE ONLY idadmin_journal.entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY idadmin_journal.entries
    ADD CONSTRAINT entries_seq_key UNIQUE (seq);
ALTER TABLE ONLY idadmin_journal.entries
    ADD CONSTRAINT entries_undoes_key UNIQUE (undoes);
ALTER TABLE ONLY idadmin_journal.format
    ADD CONSTRAINT format_pkey PRIMARY KEY (version);
CREATE INDEX addresses_address_idx ON idadmin_journal.addresses USING hash (address);
CREATE INDEX entries_batch_seq_idx ON idadmin_journal.entries USING btree (batch, seq);
CREATE INDEX images_entry_idx ON idadmin_journal.images USING btree (entry);
CREATE INDEX moves_entry_idx ON idadmin_journal.moves USING btree (entry);
ALTER TABLE ONLY idadmin_journal.entries
    ADD CONSTRAINT entries_undoes_fkey FOREIGN KEY (undoes) REFERENCES idadmin_journal.entries(id);
SELECT pg_catalog.set_config('search_path', '', false);
INSERT INTO acme.mesh_node_history VALUES
	('Acme', 'merge/three/keys', DEFAULT, 'keys', 'Markdown', NULL, NULL, NULL, NULL, '2025-01-01 00:00:00+00', 1, 2, '{"big": 123456789012345678901234567890, "none": null, "price": 1.10}', NULL, NULL, 'Acme'),
	('Acme/keep', 'numbers', DEFAULT, 'numbers', 'Markdown', NULL, NULL, NULL, NULL, '2025-01-01 00:00:00+00', 1, 2, '{"side": 1}', NULL, NULL, 'portal'),
	('Acme/left', 'alone', DEFAULT, 'alone', 'Markdown', NULL, NULL, NULL, NULL, '2025-01-01 00:00:00+00', 1, 2, '{"side": 1}', NULL, NULL, 'portal'),
	('Acme', 'left/alone', DEFAULT, 'alone', 'Markdown', NULL, NULL, NULL, NULL, '2025-01-02 00:00:00+00', 1, 2, 'null', NULL, NULL, 'portal'),
	('Acme', 'restore', DEFAULT, 'restore', 'Markdown', NULL, NULL, NULL, NULL, '2025-01-01 00:00:00+00', 5, 2, '{"at": 5}', NULL, NULL, 'portal'),
	('Acme', 'lift', DEFAULT, 'lift', 'Markdown', NULL, NULL, NULL, NULL, '2025-01-01 00:00:00+00', 5, 2, '{"at": 5}', NULL, NULL, 'portal'),
	('Acme', 'lift', DEFAULT, 'lift', 'Markdown', NULL, NULL, NULL, NULL, '2025-01-02 00:00:00+00', 1, 2, '{"at": 1}', NULL, NULL, 'portal'),
	('Acme', 'merge/three/keys', DEFAULT, 'keys', 'Markdown', NULL, NULL, NULL, NULL, '2025-01-03 00:00:00+00', 3, 2, '{"big": 123456789012345678901234567890, "none": null, "price": 1.10}', NULL, NULL, 'Acme/merge/three'),
	('Acme', 'merge/three/keys', DEFAULT, 'keys', 'Markdown', NULL, NULL, NULL, NULL, '2025-01-02 00:00:00+00', 2, 2, '{"big": 123456789012345678901234567890, "none": null, "price": 1.10}', NULL, NULL, 'Acme/merge'),
	('Acme', 'merge/three/keys', DEFAULT, 'keys', 'Markdown', NULL, NULL, NULL, NULL, '2027-01-02 13:12:57.7909+00', 1003, 2, '{"big": 123456789012345678901234567890, "none": null, "price": 1.10}', NULL, NULL, 'Acme/merge/three'),
	('Acme/keep', 'numbers', DEFAULT, 'numbers', 'Markdown', NULL, NULL, NULL, NULL, '2027-01-02 13:12:58.467882+00', 1001, 2, 'null', NULL, NULL, 'portal'),
	('Acme', 'restore', DEFAULT, 'restore', 'Markdown', NULL, NULL, NULL, NULL, '2027-01-02 13:13:00.479963+00', 1005, 2, '{"at": 5}', NULL, NULL, 'portal'),
	('Acme', 'lift', DEFAULT, 'lift', 'Markdown', NULL, NULL, NULL, NULL, '2027-01-02 13:13:01.162808+00', 1005, 2, '{"at": 1}', NULL, NULL, 'portal') ON CONFLICT DO NOTHING;
INSERT INTO acme.mesh_nodes VALUES
	('Acme/left', 'alone', DEFAULT, 'alone', 'Markdown', NULL, NULL, NULL, NULL, '2025-01-01 00:00:00+00', 1, 2, '{"side": 1}', NULL, NULL, 'portal', 'portal', '2025-01-01 00:00:00+00', 0, NULL, NULL),
	('Acme', 'left/alone', DEFAULT, 'alone', 'Markdown', NULL, NULL, NULL, NULL, '2025-01-02 00:00:00+00', 1, 2, 'null', NULL, NULL, 'portal', 'portal', '2025-01-02 00:00:00+00', 0, NULL, NULL),
	('Acme', 'merge/three/keys', DEFAULT, 'keys', 'Markdown', NULL, NULL, NULL, NULL, '2027-01-02 13:12:57.7909+00', 1003, 2, '{"big": 123456789012345678901234567890, "none": null, "price": 1.10}', NULL, NULL, 'Acme/merge/three', 'Acme', '2025-01-01 00:00:00+00', 0, NULL, NULL),
	('Acme/keep', 'numbers', DEFAULT, 'numbers', 'Markdown', NULL, NULL, NULL, NULL, '2027-01-02 13:12:58.467882+00', 1001, 2, 'null', NULL, NULL, 'portal', 'portal', '2025-01-01 00:00:00+00', 0, NULL, NULL),
	('Acme', 'restore', DEFAULT, 'restore', 'Markdown', NULL, NULL, NULL, NULL, '2027-01-02 13:13:00.479963+00', 1005, 2, '{"at": 5}', NULL, NULL, 'portal', NULL, NULL, 0, NULL, NULL),
	('Acme', 'lift', DEFAULT, 'lift', 'Markdown', NULL, NULL, NULL, NULL, '2027-01-02 13:13:01.162808+00', 1005, 2, '{"at": 1}', NULL, NULL, 'portal', 'portal', '2025-01-02 00:00:00+00', 0, NULL, NULL) ON CONFLICT DO NOTHING;
INSERT INTO acme.threads VALUES
	('Acme/_Thread', 'a/b', DEFAULT, 'b', 'Markdown', NULL, NULL, NULL, NULL, '2027-01-02 13:12:59.123361+00', 1001, 2, 'null', NULL, NULL, NULL) ON CONFLICT DO NOTHING;
INSERT INTO old.mesh_nodes VALUES
	('Old', 're/key', DEFAULT, 'key', 'Markdown', NULL, NULL, NULL, NULL, '2027-01-02 13:12:59.821455+00', 1001, 2, '{"big": 123456789012345678901234567890, "none": null, "price": 1.10}', NULL, NULL, 'portal', 'portal', '2025-01-01 00:00:00+00', 0, NULL, NULL) ON CONFLICT DO NOTHING;
INSERT INTO old_versions.mesh_node_history VALUES
	('Old', 're/key', DEFAULT, 'key', 'Markdown', NULL, NULL, NULL, NULL, '2025-01-01 00:00:00+00', 1, 2, '{"big": 123456789012345678901234567890, "none": null, "price": 1.10}', NULL, NULL, 'portal'),
	('Old', 're/key', DEFAULT, 'key', 'Markdown', NULL, NULL, NULL, NULL, '2027-01-02 13:12:59.821455+00', 1001, 2, '{"big": 123456789012345678901234567890, "none": null, "price": 1.10}', NULL, NULL, 'portal') ON CONFLICT DO NOTHING;
