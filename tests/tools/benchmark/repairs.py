"""Batches and a large merge, on copies of the stores, beside bare statements that keep no promise."""

from contextlib import contextmanager

import psycopg

from tests.tools.benchmark.databases import Shape, run
from tests.tools.benchmark.product import installation, timed
from tests.tools.benchmark.report import Row, duration, verdict, within

APPLY = ("--apply", "--reason=benchmark")
LEAST_RATE = 100
BARE_REPAIRS = 500
REVERTS = 1000
KEY = "namespace = 'Big/Flat' AND id = %(id)s"
BARE_REPAIR = [
    "BEGIN",
    "SET LOCAL lock_timeout = '200ms'",
    "SELECT pg_advisory_xact_lock(1)",
    f"SELECT version FROM big.mesh_nodes WHERE {KEY} FOR UPDATE",
    f"SELECT md5(content::text) FROM big.mesh_nodes WHERE {KEY}",
    f"SELECT version FROM big.mesh_node_history WHERE {KEY}",
    "SELECT image FROM bare_journal WHERE id = %(id)s",
    f"INSERT INTO bare_journal SELECT id, to_jsonb(n) FROM big.mesh_nodes n WHERE {KEY}",
    f"INSERT INTO bare_journal SELECT id, to_jsonb(h) FROM big.mesh_node_history h WHERE {KEY}",
    f"UPDATE big.mesh_node_history SET version = version + 10 WHERE {KEY}",
    f"DELETE FROM big.mesh_node_history WHERE {KEY} AND version = 11",
    f"UPDATE big.mesh_nodes SET version = version + 1000 WHERE {KEY}",
    f"SELECT count(*) FROM big.mesh_nodes WHERE {KEY}",
    f"SELECT count(*) FROM big.mesh_node_history WHERE {KEY}",
    "COMMIT",
]
BARE_MERGE = (
    "UPDATE big.mesh_node_history SET namespace = 'Big', id = 'Long/bare' WHERE namespace = 'Big/Long' AND id = 'bare'"
)


def measure(databases, nodes):
    mesh, memql = Shape("mesh", nodes), Shape("memql", nodes)
    with repairable(databases, mesh) as (url, installed):
        bare = bare_rate(url)
        yield from batch_and_undo(installed, url, mesh.faults, "mesh merges", bare)
        yield from large_merges(databases, installed, url, nodes // 10)
    with repairable(databases, memql) as (url, installed):
        yield from batch_and_undo(installed, url, memql.faults, "memQL repairs", bare)
    for shape, what in ((mesh, "a mesh"), (memql, "memQL")):
        yield from reverts(databases, shape, what, f"a bare loop: {bare:.0f} a second")


@contextmanager
def repairable(databases, shape):
    with databases.copy(shape) as url, installation(writable=True, store=url) as installed:
        installed.run("enable-repairs", "store")
        yield url, installed


def batch_rate(installed, url, count):
    """The rate is read from the journal, so it leaves out the audit and the searches for references."""
    done = installed.run("repair", "store", "--all", f"--limit={count}", *APPLY)
    return journaled_rate(url, "undoes IS NULL", count, done), done


def journaled_rate(url, condition, count, done):
    [(entries, span)] = run(url, f"SELECT count(*), max(at) - min(at) FROM idadmin_journal.entries WHERE {condition}")
    assert entries == count, done.output[-2000:]
    return (entries - 1) / span.total_seconds()


def batch_and_undo(installed, url, count, what, bare):
    rate, done = batch_rate(installed, url, count)
    work, baseline = f"`repair --all --apply`, {count:,} {what}", f"a bare loop: {bare:.0f} a second"
    yield Row(work, pace(rate, done), baseline, f"{LEAST_RATE} a second", verdict(rate >= LEAST_RATE))
    [(id,)] = run(url, "SELECT DISTINCT batch FROM idadmin_journal.entries")
    undone = installed.run("undo", "store", id, *APPLY)
    undo_rate = journaled_rate(url, "undoes IS NOT NULL", count, undone)
    result = verdict(undo_rate >= rate, f"{undo_rate / rate:.1f}×")
    yield Row("… its `undo`", pace(undo_rate, undone), f"the batch: {rate:.0f} a second", "as fast", result)


def reverts(databases, shape, what, baseline=""):
    """The time in all adds the query, and the planning of each node for the preview."""
    with repairable(databases, shape) as (url, installed):
        [(before,)] = run(url, "SELECT now()")
        databases.script(url, "bad_deploy", count=REVERTS)
        query = f"--query=author:bad-deploy after:{before.isoformat()}"
        done = installed.run("revert", "store", query, f"--as-of={before.isoformat()}", *APPLY)
        rate = journaled_rate(url, "action = 'revert'", REVERTS, done)
    work = f"`revert --query --apply`, {REVERTS:,} nodes in {what}"
    yield Row(work, pace(rate, done), baseline, f"{LEAST_RATE} a second", verdict(rate >= LEAST_RATE))


def pace(rate, done):
    return f"{rate:.0f} a second ({duration(done.seconds)} in all)"


def bare_rate(url):
    ids = run(url, f"SELECT id FROM big.mesh_nodes WHERE namespace = 'Big/Flat' LIMIT {BARE_REPAIRS}")
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("CREATE TABLE bare_journal (id text, image jsonb); CREATE INDEX ON bare_journal (id)")
        seconds, _ = timed(lambda: [connection.execute(step, {"id": id}) for (id,) in ids for step in BARE_REPAIR])
    return len(ids) / seconds


def large_merges(databases, installed, url, versions):
    """Each has a node of its own, and starts just after a checkpoint."""
    for id in ("bare", "placed", "unplaced"):
        databases.script(url, "long_stray", id=id, versions=versions)
    run(url, "CHECKPOINT")
    baseline, _ = timed(lambda: run(url, BARE_MERGE))
    for id, work, options in (
        ("placed", f"`repair --place`: a merge that moves {versions:,} history rows", ["--place=big.mesh_nodes"]),
        ("unplaced", "… without `--place`, so that it first looks at every table", []),
    ):
        run(url, "CHECKPOINT")
        done = installed.run(
            "repair", "store", f"Big/Long/{id}", f'--to=["Big", "Long/{id}"]', "--large", *options, *APPLY
        )
        merged = "SELECT count(*) FROM big.mesh_node_history WHERE namespace = 'Big' AND id = %s"
        assert run(url, merged, f"Long/{id}")[0][0] > versions
        yield within(work, done.seconds, baseline, "the bare `UPDATE`", 2)
