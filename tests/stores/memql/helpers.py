"""A memQL store under test, with short ways to fill, audit and repair it."""

from datetime import timedelta

from idadmin.stores.config import StoreConfig
from idadmin.stores.memql.store import MemqlStore
from idadmin.stores.postgres.connection import Database
from idadmin.stores.types.journal import Signature
from idadmin.stores.types.nodes import Browse
from idadmin.stores.types.plans import Undo
from tests.support.repairs import repair_of
from tests.support.stores import audited, day

AGENT = "v1:agents:agent"
SPACE = "v1:cognition:space"
USER = "v1:identity:user"
CHUNK = "v1:cognition:text:chunk"
CLUSTER = "v1:cluster:node"
TASK = "v1:planner:task"
A1 = f"{AGENT}:a1"
OLD = f"default:{A1}"
AGENTS = f"MemoryNodes/{AGENT}"
SIGNED = Signature("operator", "a test")
MICROSECOND = timedelta(microseconds=1)
KEY_RULES = [rule.name for rule in MemqlStore.rules if rule.family == "key"]
SEED = {"kind": "seed", "name": "assistant"}

PARTITIONED = """
    DROP INDEX memory_nodes_id_created_at_desc_idx;
    DROP INDEX memory_nodes_concept_id_created_at_desc_idx;
    DROP VIEW "MemoryNodesObserved";
    DROP TABLE "SecretMemoryNodes";
    DROP TABLE memory_liveness, memory_node_schemas, node_vectors, node_vectors_768;
    DROP FUNCTION standin.share_schema, standin.divert_heartbeat, standin.drop_heartbeat CASCADE;
    ALTER TABLE "MemoryNodes" DROP provenance, ADD partition text NOT NULL DEFAULT 'default',
        DROP CONSTRAINT "MemoryNodes_pkey", ADD PRIMARY KEY (partition, id, "createdAt")
"""
# Weekly like a hypertable's chunks, which start on Thursdays. A real hypertable stays as it is.
CHUNKED = """
    DO $$
    DECLARE
        triggers text[] := ARRAY(SELECT pg_get_triggerdef(oid) FROM pg_trigger
                                 WHERE tgrelid = '"MemoryNodes"'::regclass);
        definition text;
        week timestamptz;
    BEGIN
        IF to_regnamespace('timescaledb_information') IS NOT NULL THEN RETURN; END IF;
        ALTER TABLE "MemoryNodes" RENAME TO plain;
        CREATE TABLE "MemoryNodes" (LIKE plain INCLUDING ALL) PARTITION BY RANGE ("createdAt");
        CREATE TABLE other_weeks PARTITION OF "MemoryNodes" FOR VALUES FROM (MINVALUE) TO ('2025-12-25Z');
        FOR week IN SELECT generate_series(timestamptz '2025-12-25Z', '2026-03-01Z', '168 hours') LOOP
            EXECUTE format('CREATE TABLE %I PARTITION OF "MemoryNodes" FOR VALUES FROM (%L) TO (%L)',
                           week::date, week, week + '168 hours');
        END LOOP;
        INSERT INTO "MemoryNodes" TABLE plain;
        CREATE OR REPLACE VIEW "MemoryNodesObserved" AS TABLE "MemoryNodes" UNION ALL TABLE memory_liveness;
        DROP TABLE plain;
        FOREACH definition IN ARRAY triggers LOOP EXECUTE definition; END LOOP;
    END $$
"""
LAYOUTS = {
    "chunked": CHUNKED,
    "partitioned": PARTITIONED,
    "no concept index": "DROP INDEX memory_nodes_concept_idx; DROP INDEX memory_nodes_concept_id_created_at_desc_idx",
    "extra columns": """
        ALTER TABLE "MemoryNodes" ADD shard int NOT NULL DEFAULT 7,
            ADD size int GENERATED ALWAYS AS (length(id)) STORED;
        ALTER TABLE memory_liveness ADD shard int NOT NULL DEFAULT 7, ADD size int
    """,
}


class World:
    def __init__(self, db, url=None, repair_url=None):
        self.db = db
        url = url or db.url
        self.store = MemqlStore(StoreConfig("memql", url, repair_url or url), Database(url))

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.store.close()

    def empty(self):
        tables = ['"MemoryNodes"', '"SecretMemoryNodes"', "memory_liveness", "node_vectors", "node_vectors_768"]
        if self.db.sql("SELECT to_regnamespace('idadmin_journal')")[0][0]:
            tables += [f"idadmin_journal.{name}" for name in ("entries", "addresses", "moves", "images")]
        self.db.sql("; ".join(f"DELETE FROM {table}" for table in tables))

    def write(self, id, at=0, payload=None, concept=AGENT, **columns):
        at = day(at) if isinstance(at, int) else at
        self.db.append(concept, id, {"at": str(at)} if payload is None else payload, at=at, **columns)

    def write_many(self, id, count, concept=AGENT, at="'2026-01-01Z'", payload="'{}'"):
        """`id`, `at` and `payload` are SQL over the counter `n`."""
        self.db.sql(
            f"""INSERT INTO "MemoryNodes" (id, "createdAt", "createdBy", schema, payload, concept)
                SELECT {id}, {at}, 'system', '{{}}', {payload}, '{concept}' FROM generate_series(1, {count}) n"""
        )

    def beat(self, id, at, status="active"):
        self.write(id, at, {"status": status, "lastSeen": at}, CLUSTER)

    def vector(self, id, value, field="text", table="node_vectors", concept=AGENT):
        self.db.sql(
            f"INSERT INTO {table} (id, concept, vector_field, embedding) VALUES (%s, %s, %s, %s::real[])",
            [id, concept, field, [float(value), 0.1, 1e-7, 3.0]],
        )

    def vectors(self, table="node_vectors"):
        return self.db.sql(f"SELECT id, vector_field, (embedding::real[])[1] FROM {table} ORDER BY 1, 2")

    def versions(self, id, table="MemoryNodes"):
        return self.db.sql(f'SELECT "createdAt", payload FROM "{table}" WHERE id = %s ORDER BY 1', [id])

    def current(self, id):
        return self.db.sql(
            """SELECT payload FROM (SELECT id, "createdAt", payload FROM "MemoryNodes"
               UNION ALL SELECT id, "createdAt", payload FROM memory_liveness) r
               WHERE id = %s ORDER BY "createdAt" DESC LIMIT 1""",
            [id],
        )[0][0]

    def children(self, path, **options):
        listing = self.store.browse(Browse(path, **options))
        children = list(listing.children)
        while listing.next:
            listing = self.store.browse(Browse(path, listing.next, **options))
            children += listing.children
        return children

    def audit(self, *rules):
        rules = rules or [rule.name for rule in self.store.rules]
        faults = audited(self.store, rules)
        return list({(f.place, f.rule.name, f.canonical): f for f in faults if f.rule.name in rules}.values())

    def found(self):
        return {(fault.rule.name, fault.address) for fault in self.audit()}

    def references(self, *sought):
        return tuple(found for piece in self.store.find_references(sought) for found in piece.found)

    def preview(self, address, to=None, content_from=None, **options):
        return self.store.engine.preview(request(address, to, content_from, **options))

    def apply(self, request, plan=None):
        self.store.engine.enable()
        return self.store.engine.apply(request, (plan or self.store.engine.preview(request)).id, SIGNED)

    def repair(self, address, to=None, content_from=None, **options):
        """Preview, search for references and apply, as an operator does."""
        references = self.references(*self.preview(address, to, content_from, **options).references.searched)
        return self.apply(request(address, to, content_from, references=references, **options))

    def undo(self, applied, keep_later=False):
        searched = self.store.engine.preview(Undo(applied.entry.id, keep_later)).references.searched
        return self.apply(Undo(applied.entry.id, keep_later, self.references(*searched)))


def request(address, to=None, content_from=None, **options):
    keys = [None if id is None else (id,) for id in (to, content_from)]
    return repair_of(address, to=keys[0], content_from=keys[1], **options)
