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
	('default:v1:agents:agent:both', 'plan-c5b7b5060727d15b'),
	('v1:agents:agent:both', 'plan-c5b7b5060727d15b'),
	('default:v1:cluster:node:edge', 'plan-31d6297189f6e7fa'),
	('v1:cluster:node:edge', 'plan-31d6297189f6e7fa'),
	('default:v1:agents:agent:a1', 'plan-6f698dee9b2385f1'),
	('v1:agents:agent:a1', 'plan-6f698dee9b2385f1');
INSERT INTO idadmin_journal.entries OVERRIDING SYSTEM VALUE VALUES
	('plan-c5b7b5060727d15b', 1, '2027-01-02 13:13:01.866643+00', 'merge', 'MemoryNodes/v1:agents:agent', 'v1:agents:agent:both', '{default:v1:agents:agent:both,v1:agents:agent:both}', '{v1:agents:agent:both}', 'Merge default:v1:agents:agent:both into v1:agents:agent:both, moving 1 version. The content of default:v1:agents:agent:both stays current, as a new version. Move 1 version back to the nearest free microsecond.', 2, '{default:v1:agents:agent:both}', '{"The current content of v1:agents:agent:both changes: it becomes that of default:v1:agents:agent:both."}', '{"memQL is sent no event, and caches results for 60 seconds: wait a minute before you check in the application."}', '{"copy": {"id": "default:v1:agents:agent:both", "of": "2025-01-01T00:00:00+00:00", "collapsed": false, "last_version": "2025-01-01T00:00:00+00:00"}, "sides": {}, "newest": "2025-01-02T00:00:00.000001+00:00", "unclear": [], "resident": 2, "collapsed": [], "referrers": [], "rewritten": []}', NULL, false, 'cli:root', 'Recorded for later releases.', NULL, NULL, false),
	('plan-31d6297189f6e7fa', 2, '2027-01-02 13:13:02.551016+00', 'merge', 'MemoryNodes/v1:cluster:node', 'v1:cluster:node:edge', '{default:v1:cluster:node:edge,v1:cluster:node:edge}', '{v1:cluster:node:edge}', 'Merge default:v1:cluster:node:edge into v1:cluster:node:edge, moving 1 version and 1 heartbeat. The content of default:v1:cluster:node:edge stays current. Set 1 heartbeat aside in the journal.', 3, '{default:v1:cluster:node:edge}', '{"The current content of v1:cluster:node:edge changes: it becomes that of default:v1:cluster:node:edge."}', '{"memQL is sent no event, and caches results for 60 seconds: wait a minute before you check in the application."}', '{"copy": null, "sides": {"memory_liveness": {"kept": [["default:v1:cluster:node:edge", "2025-01-04 00:00:00+00"]], "columns": ["id", "createdAt", "createdBy", "schema", "payload", "metadata", "type", "concept", "provenance"], "removed": [["v1:cluster:node:edge", "2025-01-02 00:00:00+00"]]}}, "newest": "2025-01-04T00:00:00+00:00", "unclear": [], "resident": 1, "collapsed": [], "referrers": [], "rewritten": []}', NULL, false, 'cli:root', 'Recorded for later releases.', NULL, NULL, false),
	('plan-6f698dee9b2385f1', 3, '2027-01-02 13:13:03.232544+00', 'rekey', 'MemoryNodes/v1:agents:agent', 'v1:agents:agent:a1', '{default:v1:agents:agent:a1,v1:agents:agent:a1}', '{v1:agents:agent:a1}', 'Rekey default:v1:agents:agent:a1 to v1:agents:agent:a1, with its 1 version and 1 vector. Rewrite the references in 1 row.', 3, '{default:v1:agents:agent:a1}', '{}', '{"memQL is sent no event, and caches results for 60 seconds: wait a minute before you check in the application."}', '{"copy": null, "sides": {"node_vectors": {"kept": [["default:v1:agents:agent:a1", "text", ""]], "columns": [], "removed": []}}, "newest": "2025-01-01T00:00:00+00:00", "unclear": [], "resident": 0, "collapsed": [], "referrers": ["MemoryNodes"], "rewritten": ["default:v1:agents:agent:a1"]}', NULL, false, 'cli:root', 'Recorded for later releases.', 'batch-97960038da608f69', NULL, false);
INSERT INTO idadmin_journal.format VALUES
	(1);
INSERT INTO idadmin_journal.images VALUES
	('plan-c5b7b5060727d15b', 'public.MemoryNodes', 'shifted', false, '{"id": "default:v1:agents:agent:both", "type": "object", "schema": "{}", "concept": "v1:agents:agent", "payload": "{\"day\": 1, \"from\": \"default:\"}", "metadata": "{}", "createdAt": "2025-01-01 00:00:00+00", "createdBy": "system", "provenance": "{\"kind\": \"system\", \"name\": \"migration-bootstrap\"}"}'),
	('plan-c5b7b5060727d15b', 'public.MemoryNodes', 'copy', false, '{"id": "v1:agents:agent:both", "type": "object", "schema": "{}", "concept": "v1:agents:agent", "payload": "{\"day\": 1, \"from\": \"default:\"}", "metadata": "{}", "createdAt": "2025-01-02 00:00:00.000001+00", "createdBy": "system", "provenance": "{\"kind\": \"migration\", \"name\": \"idadmin-merge\"}"}'),
	('plan-31d6297189f6e7fa', 'public.memory_liveness', 'replaced', true, '{"id": "v1:cluster:node:edge", "type": "object", "schema": "{}", "concept": "v1:cluster:node", "payload": "{\"lastSeen\": 2}", "metadata": "{}", "createdAt": "2025-01-02 00:00:00+00", "createdBy": "system", "provenance": "{\"kind\": \"system\", \"name\": \"migration-bootstrap\"}"}'),
	('plan-6f698dee9b2385f1', 'public.MemoryNodes', 'referrer', false, '{"id": "v1:agents:agent:agent-boss", "type": "object", "schema": "{}", "concept": "v1:agents:agent", "payload": "{\"team\": [\"default:v1:agents:agent:a1\"]}", "metadata": "{}", "createdAt": "2025-01-02 00:00:00+00", "createdBy": "default:v1:agents:agent:a1", "provenance": "{\"kind\": \"system\", \"name\": \"migration-bootstrap\"}"}');
INSERT INTO idadmin_journal.moves VALUES
	('plan-c5b7b5060727d15b', 'public.MemoryNodes', '{default:v1:agents:agent:both,"2025-01-01 00:00:00+00"}', '{v1:agents:agent:both,"2024-12-31 23:59:59.999999+00"}'),
	('plan-31d6297189f6e7fa', 'public.memory_liveness', '{default:v1:cluster:node:edge}', '{v1:cluster:node:edge}'),
	('plan-31d6297189f6e7fa', 'public.MemoryNodes', '{default:v1:cluster:node:edge,"2025-01-03 00:00:00+00"}', '{v1:cluster:node:edge,"2025-01-03 00:00:00+00"}'),
	('plan-6f698dee9b2385f1', 'public.node_vectors', '{default:v1:agents:agent:a1,text}', '{v1:agents:agent:a1,text}'),
	('plan-6f698dee9b2385f1', 'public.MemoryNodes', '{default:v1:agents:agent:a1,"2025-01-01 00:00:00+00"}', '{v1:agents:agent:a1,"2025-01-01 00:00:00+00"}');
SELECT pg_catalog.setval('idadmin_journal.entries_seq_seq', 3, true);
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
INSERT INTO public."MemoryNodes" VALUES
	('system.timescaledb.status', '1970-01-01 00:00:00+00', 'system', '{}', '{}', '{}', 'object', 'system.migration', '{"kind": "system", "name": "migration-bootstrap"}'),
	('v1:agents:agent:both', '2025-01-01 00:00:00+00', 'system', '{}', '{"day": 1, "from": ""}', '{}', 'object', 'v1:agents:agent', '{"kind": "system", "name": "migration-bootstrap"}'),
	('v1:agents:agent:both', '2025-01-02 00:00:00+00', 'system', '{}', '{"day": 2, "from": ""}', '{}', 'object', 'v1:agents:agent', '{"kind": "system", "name": "migration-bootstrap"}'),
	('v1:cluster:node:edge', '2025-01-01 00:00:00+00', 'system', '{}', '{"lastSeen": 1}', '{}', 'object', 'v1:cluster:node', '{"kind": "system", "name": "migration-bootstrap"}'),
	('v1:agents:agent:both', '2025-01-02 00:00:00.000001+00', 'system', '{}', '{"day": 1, "from": "default:"}', '{}', 'object', 'v1:agents:agent', '{"kind": "migration", "name": "idadmin-merge"}'),
	('v1:agents:agent:both', '2024-12-31 23:59:59.999999+00', 'system', '{}', '{"day": 1, "from": "default:"}', '{}', 'object', 'v1:agents:agent', '{"kind": "system", "name": "migration-bootstrap"}'),
	('v1:cluster:node:edge', '2025-01-03 00:00:00+00', 'system', '{}', '{"lastSeen": 3}', '{}', 'object', 'v1:cluster:node', '{"kind": "system", "name": "migration-bootstrap"}'),
	('v1:agents:agent:a1', '2025-01-01 00:00:00+00', 'system', '{}', '{"big": 123456789012345678901234567890, "none": null, "price": 1.10}', '{}', 'object', 'v1:agents:agent', '{"kind": "system", "name": "migration-bootstrap"}'),
	('v1:agents:agent:agent-boss', '2025-01-02 00:00:00+00', 'v1:agents:agent:a1', '{}', '{"team": ["v1:agents:agent:a1"]}', '{}', 'object', 'v1:agents:agent', '{"kind": "system", "name": "migration-bootstrap"}') ON CONFLICT DO NOTHING;
INSERT INTO public.memory_liveness VALUES
	('v1:cluster:node:edge', '2025-01-04 00:00:00+00', 'system', '{}', '{"lastSeen": 4}', '{}', 'object', 'v1:cluster:node', '{"kind": "system", "name": "migration-bootstrap"}') ON CONFLICT DO NOTHING;
INSERT INTO public.node_vectors VALUES
	('v1:agents:agent:a1', 'v1:agents:agent', 'text', NULL, '2027-01-02 13:12:54.117841+00', '2027-01-02 13:12:54.117841+00') ON CONFLICT DO NOTHING;
SELECT pg_catalog.setval('public.work_run_head_events_sequence_seq', 1, false);
