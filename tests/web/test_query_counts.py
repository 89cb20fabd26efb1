"""A page's cost is a few round trips, however many rows and findings it shows."""

import threading

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from idadmin.findings.writes import changing
from idadmin.stores.postgres.connection import Transaction
from idadmin.web.render.links import browse_url, node_url, repair_url
from tests.support.incidents import AGENT, audit, duplicate, legacy

PATH = "Provider/Router/vendor/n0"
LEGACY_ID = f"default:{AGENT}:n0"
# The most round trips to the store, and the most queries of idadmin's own state right after a change to the findings.
MESH_PAGES = {
    "/": (0, 15),
    "/findings/": (0, 16),
    "/findings/?rule=duplicate-path&prefix=Provider": (0, 17),
    "/repairs/": (3, 7),
    browse_url("portal"): (0, 7),
    browse_url("portal", "Provider/Router/vendor"): (4, 7),
    browse_url("portal", "Provider/Router/vendor") + "&problems=1": (0, 14),
    node_url("portal", PATH): (10, 6),
    repair_url("portal", PATH): (8, 5),
    f"/search/?q={PATH}": (6, 5),
}
MEMQL_PAGES = {
    browse_url("memql"): (1, 7),
    browse_url("memql", AGENT): (5, 7),
    node_url("memql", LEGACY_ID): (10, 6),
    repair_url("memql", LEGACY_ID): (11, 11),
    "/search/?q=n0": (9, 5),
}


@pytest.fixture
def cost(viewer, monkeypatch):
    trips, run = [], Transaction.run

    def counting(tx, *queries):
        if queries and not threading.current_thread().name.startswith("mesh-partitions"):
            trips.append(queries)
        return run(tx, *queries)

    def once(url):
        with changing():
            trips.clear()
        with CaptureQueriesContext(connection) as queries:
            assert viewer.get(url).status_code == 200
        return len(trips), len(queries)

    monkeypatch.setattr(Transaction, "run", counting)
    # The least of some loads, because a store remembers its layout for a few seconds.
    return lambda url: min(once(url) for _ in range(3))


def check(cost, store, add_fault, pages):
    costs = []
    for numbers in (range(2), range(2, 30)):
        for number in numbers:
            add_fault(f"n{number}")
        audit(store)
        costs.append({url: cost(url) for url in pages})
    few, many = costs
    assert many == few
    for url, (most_trips, most_queries) in pages.items():
        trips, queries = many[url]
        assert trips <= most_trips, url
        assert queries <= most_queries, url


def test_a_mesh_page_and_the_inbox_cost_the_same_few_queries_for_any_number_of_rows(cost, portal, mesh_db):
    check(cost, portal, lambda name: duplicate(mesh_db, name), MESH_PAGES)


def test_a_memql_page_costs_the_same_few_queries_for_any_number_of_rows(cost, memql, memql_db):
    check(cost, memql, lambda name: legacy(memql_db, name), MEMQL_PAGES)
