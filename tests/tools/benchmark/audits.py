"""Audits and the search for references, beside what an operator would type into psql."""

import statistics
from contextlib import closing

from idadmin.stores.config import StoreConfig
from idadmin.stores.memql.rules import RULES
from idadmin.stores.registry import open_store
from tests.tools.benchmark.databases import Shape, run
from tests.tools.benchmark.product import installation, timed
from tests.tools.benchmark.report import Row, duration, faster, verdict, within

RUNS = 3
MOST_MEMORY = 200e6
MEMQL_ERRORS = [rule.name for rule in RULES.values() if rule.severity == "error"]
NARROW = {
    "memql": ("`audit` of memQL, the error rules", MEMQL_ERRORS, 3),
    "mesh": ("`audit --rule duplicate-path --rule split-history`", ["duplicate-path", "split-history"], 2.5),
}


def measure(databases, nodes):
    with installation() as installed:
        start = statistics.median(installed.run("journal", "--help").seconds for _ in range(RUNS))
    yield Row("Starting a command", duration(start))
    for kind, name in (("memql", "memQL"), ("mesh", "a mesh")):
        shape = Shape(kind, nodes)
        baseline = min(by_hand(databases, shape) for _ in range(RUNS))
        work, rules, times = NARROW[kind]
        yield faster(work, first_audit(databases, shape, rules).seconds, baseline, "by_hand.sql", times)
        whole, tenth = (first_audit(databases, each) for each in (shape, Shape(kind, nodes // 10)))
        yield within(f"`audit` of {name}, all rules", whole.seconds, baseline, "by_hand.sql", 3)
        met = verdict(max(whole.peak, tenth.peak) < MOST_MEMORY)
        yield Row("… its peak memory", whole.megabytes, f"a tenth: {tenth.megabytes}", "< 200 MB", met)
    yield references(databases, Shape("memql", nodes))


def by_hand(databases, shape):
    url = databases.url(shape)
    seconds, output = timed(lambda: databases.script(url, "by_hand", memql=shape.kind == "memql"))
    assert len(output.splitlines()) >= shape.faults
    return seconds


def first_audit(databases, shape, rules=(), runs=RUNS):
    """The median of some audits, each with a new state to record its findings in."""

    def once():
        with installation(store=databases.url(shape)) as installed:
            return installed.audit("store", shape.faults, rules)

    return sorted(once() for _ in range(runs))[runs // 2]


def references(databases, shape):
    """No command does only this, so it runs in this process. Each wholly legacy id is named by three versions."""
    url = databases.url(shape)
    ids = [id for (id,) in run(url, """SELECT DISTINCT id FROM "MemoryNodes" WHERE id LIKE 'default:%'""")]
    like = """SELECT id FROM "MemoryNodes" WHERE payload::text LIKE %s"""
    baseline = min(timed(lambda: run(url, like, f"%{ids[0]}%"))[0] for _ in range(2))
    with closing(open_store(StoreConfig("references", url))) as store:
        seconds, found = timed(lambda: [each for piece in store.find_references(ids) for each in piece.found])
    assert len(ids) == shape.faults
    assert sum(reference.exact for reference in found) == 3 * shape.faults // 2
    return within(f"References to {len(ids):,} ids", seconds, baseline, "one `LIKE`", 2)
