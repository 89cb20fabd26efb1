"""A table in weekly chunks: PostgreSQL's own range partitions, or with TEST_TIMESCALE a real hypertable."""

from datetime import UTC, datetime, timedelta

import pytest

from idadmin.stores import Refused
from idadmin.stores.memql.schema import prefetch
from idadmin.stores.memql.schema.periods import periods
from idadmin.stores.memql.schema.tables import NODES, read_layout
from idadmin.stores.postgres import Transaction, compose, prepared
from idadmin.stores.postgres.prepared import MOST_PREPARED
from idadmin.stores.types import Undo
from tests.stores.memql.helpers import A1, AGENT, CHUNKED, MICROSECOND, OLD, TASK, World, request
from tests.support.servers import TIMESCALE
from tests.support.stores import day

T1 = f"{TASK}:t1"
BYSTANDER = f"{TASK}:bystander"
THURSDAY = datetime(2026, 2, 12, tzinfo=UTC)  # The first instant of a chunk.
OURS = "SELECT name FROM pg_prepared_statements WHERE starts_with(name, 'idadmin_')"


@pytest.fixture
def world(world):
    world.db.sql(CHUNKED)
    return world


def tangle(world, old=OLD, new=A1):
    """A duplicate with a repeat, a collision, older content to keep and referrers, around a bystander's week."""
    for id, at, payload in ((old, 1, {}), (new, 1, {}), (old, 40, {"id": old}), (new, 40, {}), (new, 41, {"v": 3})):
        world.write(id, at, payload)
    for at in (2, 42):
        world.write(f"{T1}-{new[-2:]}", at, {"agent": old}, TASK)


def test_a_locked_chunk_between_a_nodes_versions_stops_neither_its_repair_nor_its_undo(world):
    tangle(world)
    world.write(BYSTANDER, 20, concept=TASK)
    with world.store.reader.read() as tx:
        if not read_layout(tx).nodes[NODES].prunes_writes:
            assert any("locks every chunk" in advice for advice in world.store.diagnose().advice)
            pytest.skip("Before TimescaleDB 2.29, every UPDATE locks every chunk.")
    [(chunk,)] = world.db.sql('SELECT tableoid::regclass::text FROM "MemoryNodes" WHERE id = %s', [BYSTANDER])
    checksums = world.db.checksums()
    with world.db.connect() as reorder:
        reorder.execute(f"LOCK TABLE {chunk} IN EXCLUSIVE MODE")
        applied = world.repair(A1, content_from=OLD)
        assert [payload for _, payload in world.versions(A1)] == [{}, {"id": A1}, {}, {"v": 3}, {"id": A1}]
        assert [payload for _, payload in world.versions(f"{T1}-a1")] == [{"agent": A1}] * 2
        world.undo(applied)
    assert world.db.checksums() == checksums


def test_a_compressed_chunk_stops_only_the_nodes_in_it(world):
    if world.db.sql("SELECT current_setting('timescaledb.license', true)") != [("timescale",)] or not TIMESCALE:
        pytest.skip("This takes a TimescaleDB with compression, which Debian's lacks.")
    tangle(world)
    cold = f"default:{AGENT}:cold"
    for id in (cold, f"{AGENT}:healthy"):
        world.write(id, 20)
    world.db.sql(
        """DROP FUNCTION standin.queue_work_runs CASCADE;
           ALTER TABLE "MemoryNodes" SET (timescaledb.compress, timescaledb.compress_segmentby = 'concept')"""
    )
    [(chunk,)] = world.db.sql('SELECT tableoid::regclass::text FROM "MemoryNodes" WHERE id = %s', [cold])
    assert world.preview(cold).rows == 1
    world.db.sql("SELECT compress_chunk(%s)", [chunk])
    checksums = world.db.checksums()
    with World(world.db) as fresh:
        assert [child.path for child in fresh.children(AGENT)] == [A1, cold, f"{AGENT}:healthy"]
        assert fresh.found() == {("duplicate-key", A1), ("legacy-partition", cold)}
    with pytest.raises(Refused, match="decompress_chunk"):
        world.repair(cold)
    world.undo(world.repair(A1, content_from=OLD))
    assert world.db.checksums() == checksums
    assert world.db.sql(f"SELECT count(*) FROM ONLY {chunk}") == [(0,)]  # Nothing was decompressed.


def test_a_colliding_version_moves_into_the_chunk_before_and_back(world):
    world.write(A1, THURSDAY, {"v": 1})
    world.write(OLD, THURSDAY, {"id": OLD})
    checksums = world.db.checksums()
    applied = world.repair(A1, content_from=A1)
    assert world.versions(A1) == [(THURSDAY - MICROSECOND, {"id": A1}), (THURSDAY, {"v": 1})]
    world.undo(applied)
    assert world.db.checksums() == checksums


def test_no_writer_waits_while_a_new_connection_prepares_its_statements(world, monkeypatch):
    tangle(world)
    world.write_many(f"'{AGENT}:n' || n", 300)  # Enough for its schemas to be cached.
    references = world.references(OLD)
    sent, run = [], Transaction.run

    def recording(tx, *queries):
        sent.extend([*tx._queued, *queries])
        return run(tx, *queries)

    def apply_on_a_new_connection(repair):
        plan = world.store.engine.preview(repair)
        with World(world.db) as fresh:
            sent.clear()
            applied = fresh.apply(repair, plan)
        locked = next(at for at, query in enumerate(sent) if "1296387415" in str(query))
        before, after = (
            {query.statements[-4] for query in part if "EXECUTE idadmin_" in str(query)}
            for part in (sent[:locked], sent[locked:])
        )
        assert after
        assert after <= before
        return applied

    monkeypatch.setattr(Transaction, "run", recording)
    applied = apply_on_a_new_connection(request(A1, content_from=OLD, references=references))
    apply_on_a_new_connection(Undo(applied.entry.id))


def test_other_nodes_need_no_other_prepared_statements(world):
    def job(store, short):
        old, new = f"default:{AGENT}:{short}", f"{AGENT}:{short}"
        tangle(world, old, new)
        store.children(AGENT)
        store.store.history(store.store.node(new))
        store.store.search([short])
        store.undo(store.repair(new, content_from=old))
        databases = store.store.reader, store.store.database(primary=True)
        return {row.name for database in databases for row in database.read_piece(lambda tx: tx.rows(OURS))}

    world.write_many(f"'{AGENT}:n' || n", 10)
    with World(world.db, world.db.direct_url) as direct:
        first = job(direct, "b1")
        assert first
        assert job(direct, "b2") == first


def test_a_prepared_read_sees_a_chunk_that_was_added_during_its_transaction(world):
    world.write(A1, 1)
    count = prepared(compose('SELECT count(*) AS rows FROM "MemoryNodes" WHERE id = {}', A1))
    with world.store.reader.write(5) as tx:
        assert tx.rows(count)[0].rows == 1
        tx.run('LOCK TABLE ONLY "MemoryNodes" IN ACCESS SHARE MODE')
        if not TIMESCALE:
            world.db.sql(
                """CREATE TABLE added (LIKE "MemoryNodes");
                   ALTER TABLE "MemoryNodes" ATTACH PARTITION added FOR VALUES FROM ('2026-06-01') TO (MAXVALUE)"""
            )
        world.write(A1, 300)
        assert tx.rows(count)[0].rows == 2


def test_a_prepared_read_keeps_no_lock_and_works_on_a_backend_that_lacks_it(world):
    awkward = "it's \\ $1 {}"
    world.write(awkward, 1)
    read = prepared(compose('SELECT id FROM "MemoryNodes" WHERE id = ANY ({}::text[]) OR id = {}', [awkward], awkward))
    held = "SELECT FROM pg_locks WHERE pid = pg_backend_pid() AND relation >= 16384"
    with world.store.reader.read() as tx:
        assert tx.each(read, held, "DEALLOCATE ALL", read) == [[(awkward,)], [], [], [(awkward,)]]
        found = tx.each(*(prepared(compose("SELECT {} AS n", number)) for number in range(MOST_PREPARED + 5)))
        assert [rows[0].n for rows in found] == list(range(MOST_PREPARED + 5))
        assert len(tx.rows(OURS)) == MOST_PREPARED


@pytest.mark.parametrize("most", [5, 2000])
def test_a_folder_is_the_same_whether_or_not_its_rows_fit_one_scan(world, monkeypatch, most):
    monkeypatch.setattr(prefetch, "MOST_ROWS", most)
    world.write_many(f"'{AGENT}:n' || n % 8", 24, at="timestamptz '2026-01-01Z' + n * interval '1 day'")
    world.write(f"default:{AGENT}:n3", 30)
    rows = [row for child in world.children(AGENT) for row in child.rows]
    assert [(row.version, row.written) for row in rows if row.address == f"{AGENT}:n1"] == [("3", day(17))]
    assert (len(rows), [row.address for row in rows if row.faults]) == (9, [f"default:{AGENT}:n3", f"{AGENT}:n3"])


def test_periods_leave_out_every_gap_that_could_hold_a_chunk():
    end = timedelta(days=1) - MICROSECOND
    times = [day(15), day(0) + end, day(7), day(0)]
    assert periods(times) == [(day(0), day(7) + end), (day(15), day(15) + end)]
