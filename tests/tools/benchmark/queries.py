"""Queries: a first page beside a folder's, and a complete scan beside the same question in hand-written SQL."""

from contextlib import closing

import psycopg

from idadmin.query.matches import matching_nodes
from idadmin.query.terms import read_query
from idadmin.stores import PAGE_SIZE, StoreConfig
from idadmin.stores.postgres import Queries
from idadmin.stores.registry import open_store
from idadmin.web.render.links import browse_url, store_url
from tests.tools.benchmark.addresses import CONCEPT, FLAT, ROW, settle
from tests.tools.benchmark.databases import SQL, Shape
from tests.tools.benchmark.product import Page, installation, medians, timed
from tests.tools.benchmark.report import Row, verdict, within

by_hand = Queries(SQL / "queries", "queries.sql")

RUNS = 3
# The terms, and the folder whose first page shows the same sort of rows.
INDEXED = {
    "mesh": {f"under:{FLAT}": FLAT, "type:LanguageModel": "Big/Models/vendor"},
    "memql": {f"under:{CONCEPT}": CONCEPT, "type:entity1": CONCEPT},
}
SCANS = {
    "mesh": {"content.text~abcde": "content", "abcd": "word", "after:2026-03-04": "time", "is:deleted": "deleted"}
    | {f"under:{FLAT}": "all"},
    "memql": {
        "content.text~abcde": "content",
        "abcde": "word",
        "author:billing-v2": "author",
        f"under:{CONCEPT}": "all",
    },
}


def measure(databases, nodes):
    yield from measure_store("Mesh", "mesh", databases.url(Shape("mesh", nodes)))
    yield from measure_store("memQL", "memql", databases.url(Shape("memql", nodes)))
    yield memory(databases.url(Shape("mesh", nodes)), databases.url(Shape("mesh", nodes // 10)))


def measure_hypertable(databases, nodes):
    yield from measure_store(
        "Hypertable", "memql", databases.url(Shape("memql", nodes // 10, weeks=100, timescale=True))
    )


def measure_store(name, kind, url):
    with installation(**{kind: url}) as installed, installed.serve() as site:
        settle(site, kind)
        for terms, folder in INDEXED[kind].items():
            pages = (
                Page(site, path, ROW, PAGE_SIZE)
                for path in (store_url(kind, "query", q=terms), browse_url(kind, folder))
            )
            yield within(f"{name}: first page of `{terms}`", *medians(*pages), "a folder", 1)
    with closing(open_store(StoreConfig(kind, url))) as store, psycopg.connect(url, autocommit=True) as connection:
        for terms, question in SCANS[kind].items():
            yield scan(name, store, terms, connection, by_hand(f"{kind}_{question}"))


def scan(name, store, terms, connection, script):
    """Both run in this process and take turns, so that neither pays for starting a program."""

    def ours():
        return sum(1 for _ in matching_nodes(store, read_query(terms)))

    def theirs():
        return sum(
            len(connection.execute(each.encode()).fetchall()) for (each,) in connection.execute(script).fetchall()
        )

    rounds = [(timed(ours), timed(theirs)) for _ in range(RUNS)]
    (seconds, found), (baseline, expected) = map(min, zip(*rounds, strict=True))
    assert found == expected, f"{terms} found {found} nodes instead of {expected}."
    return within(f"{name}: all {found:,} of `{terms}`", seconds, baseline, "by hand", 2)


def memory(url, smaller_url):
    with installation(whole=url, part=smaller_url) as installed:
        whole, part = (installed.run("query", store, "under:Big", "--format=jsonl") for store in ("whole", "part"))
    met = verdict(whole.peak < 1.5 * part.peak)
    return Row("Mesh: peak memory of an export", whole.megabytes, f"a tenth: {part.megabytes}", "≤ 1.5×", met)
