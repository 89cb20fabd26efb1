"""Every layout is browsed, audited and repaired, and refuses what it cannot do safely."""

import pytest

from idadmin.stores.cursors import pack
from idadmin.stores.errors import Refused, StoreError
from idadmin.stores.types.nodes import Browse
from tests.stores.memql.helpers import A1, AGENT, AGENTS, LAYOUTS, OLD, TASK
from tests.support.stores import day

FILE = "v1:library:file"
T1 = f"{TASK}:t1"
# TimescaleDB's own views, as far as they are read. The table stands in for its chunks.
CHUNKS = """
    CREATE SCHEMA timescaledb_information;
    CREATE VIEW timescaledb_information.chunks AS
    SELECT 'public'::name AS hypertable_schema, 'MemoryNodes'::name AS hypertable_name, 'public'::name AS chunk_schema,
           'MemoryNodes'::name AS chunk_name, at AS range_start, at + interval '7 days' AS range_end,
           at < '2026-01-08Z' AS is_compressed
    FROM generate_series(timestamptz '2026-01-01Z', '2026-02-01Z', '7 days') at;
    CREATE VIEW timescaledb_information.hypertables AS
    SELECT DISTINCT hypertable_schema, hypertable_name, true AS compression_enabled FROM timescaledb_information.chunks
"""


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_whole_job_works(world, layout):
    world.db.sql(LAYOUTS[layout])
    world.write_many(f"'{AGENT}:n' || n", 60)
    for id, at, payload in ((OLD, 1, {}), (A1, 1, {}), (OLD, 2, {"id": OLD}), (A1, 2, {"v": 2}), (A1, 3, {"v": 3})):
        world.write(id, at, payload)
    world.write(T1, 1, {"agent": OLD}, TASK)
    assert len(world.children(AGENT)) == 61
    assert {row.address for row in world.store.search(["a1"]).rows} == {A1, OLD}
    assert len(world.store.history(world.store.node(A1, AGENTS)).versions) == 5
    (fault,) = world.audit()
    assert fault.needs == (("partitioned",) if layout == "partitioned" else ())
    assert world.store.diagnose().facts
    checksums = world.db.checksums()
    applied = world.repair(A1, content_from=OLD)
    assert (world.versions(A1)[-1][1], world.versions(T1)[0][1], world.audit()) == ({"id": A1}, {"agent": A1}, [])
    world.undo(applied)
    assert world.db.checksums() == checksums


def refusal(world, address, **options):
    (fault,) = [fault for fault in world.audit() if fault.address == address]
    with pytest.raises(Refused) as refused:
        world.preview(address, **options)
    assert (str(refused.value), fault.repairable) == (fault.refusal, False)
    return fault.refusal


def test_a_merge_across_partitions_is_refused(world):
    world.db.sql(LAYOUTS["partitioned"])
    world.write(OLD)
    world.write(f"lab:{A1}", partition="lab")
    assert "partitions default, lab" in refusal(world, A1)
    assert world.repair(f"lab:{A1}", "lab-a1").plan.action == "rekey"


def test_rows_in_compressed_chunks_are_never_changed(world):
    if world.db.sql("SELECT to_regnamespace('timescaledb_information')")[0][0]:
        pytest.skip("This server has the real view.")
    world.db.sql(CHUNKS)
    world.write(f"default:{AGENT}:cold", 1)
    for id, at in ((A1, 1), (A1, 20), (OLD, 10)):
        world.write(id, at)
    for at in (1, 10):
        world.write(T1, at, {"agent": OLD}, TASK)
    assert len(world.children(AGENT)) == 2
    backwards = world.store.browse(Browse(AGENT, before=pack("MemoryNodes", "z")))
    assert {child.label for child in backwards.children} == {"a1", "cold"}
    assert "decompress_chunk" in refusal(world, f"default:{AGENT}:cold")
    applied = world.repair(A1)
    assert [found.how for found in applied.plan.references.dangling] == ["whole string, in a compressed chunk"]
    assert world.versions(T1) == [(day(1), {"agent": OLD}), (day(10), {"agent": A1})]
    world.db.sql(
        CHUNKS.replace("CREATE SCHEMA timescaledb_information;", "")
        .replace("CREATE", "CREATE OR REPLACE")
        .replace("01-08", "01-15")
    )
    with pytest.raises(Refused, match="decompress_chunk"):
        world.undo(applied, keep_later=True)


def test_retired_library_files_and_account_tables_are_left_alone(world):
    world.db.sql(f"CREATE TABLE account_row_moves AS SELECT '{OLD}' AS row_id")
    world.write(f"default:{FILE}:f1", concept=FILE)
    world.write(OLD)
    world.write(
        "v1:library:fileVersion:v1", payload={"fileId": f"{FILE}:f1", "by": OLD}, concept="v1:library:fileVersion"
    )
    world.write(f"{FILE}:f2", payload={"by": OLD}, concept=FILE)
    world.db.sql("INSERT INTO pipeline_artifact_uploads VALUES ('f1', 'u1', 'retired')")
    assert "bring it back" in refusal(world, f"default:{FILE}:f1")
    plan = world.repair(OLD).plan
    assert [found.address for found in plan.references.rewritten] == [f"{FILE}:f2"]
    assert [found.how for found in plan.references.dangling] == ["whole string, in a retired library file"]
    assert "account_row_moves has 1 row" in plan.summary.warnings[0]
    assert world.db.sql("SELECT row_id FROM account_row_moves") == [(OLD,)]


def test_a_repair_sees_a_side_table_that_was_made_a_moment_ago(world):
    world.write(OLD)
    world.preview(OLD)
    table = "node_vectors_1536_0123456789abcdef"
    world.db.sql(f"CREATE TABLE {table} (LIKE node_vectors INCLUDING ALL)")
    world.vector(OLD, 1, table=table)
    world.repair(OLD)
    assert world.vectors(table) == [(A1, "text", 1)]


def test_an_undo_survives_a_column_that_was_added_since(world):
    for id in (A1, OLD):
        world.write(id)
        world.vector(id, 1)
    applied = world.repair(A1)
    for table in ('"MemoryNodes"', "node_vectors"):
        world.db.sql(f"ALTER TABLE {table} ADD added int NOT NULL DEFAULT 1")
    world.undo(applied)
    assert (len(world.versions(OLD)), len(world.vectors())) == (1, 2)


def test_a_second_node_table_or_a_view_is_reported_as_not_checked(world):
    world.db.sql(
        """CREATE SCHEMA copy CREATE TABLE "MemoryNodes" (LIKE public."MemoryNodes");
           ALTER TABLE "SecretMemoryNodes" RENAME TO secrets; CREATE VIEW "SecretMemoryNodes" AS TABLE secrets"""
    )
    others = [check for check in world.store.checks(["padded-id"]) if check.scope != "MemoryNodes"]
    assert [check.scope for check in others] == ["copy.MemoryNodes", "public.SecretMemoryNodes"]
    for check in others:
        with pytest.raises(StoreError, match="not browsed or audited") as error:
            list(check.run())
        assert str(error.value) in world.store.diagnose().advice


def test_a_json_schema_works_and_a_json_payload_is_named_as_the_cause(world):
    for id, at in ((OLD, 1), (A1, 1), (A1, 2)):
        world.write(id, at, {"id": id})
    world.db.sql(
        'DROP VIEW "MemoryNodesObserved"; DROP FUNCTION standin.share_schema, standin.divert_heartbeat CASCADE'
    )
    world.db.sql('ALTER TABLE "MemoryNodes" ALTER schema TYPE json')
    checksums = world.db.checksums()
    assert world.found() == {("duplicate-key", A1)}
    world.undo(world.repair(A1, content_from=OLD))
    assert world.db.checksums() == checksums
    world.db.sql('DROP FUNCTION standin.fence_library CASCADE; ALTER TABLE "MemoryNodes" ALTER payload TYPE json')
    for action in (world.audit, world.store.diagnose, lambda: world.preview(A1)):
        with pytest.raises(StoreError, match="payload has the type json"):
            action()
