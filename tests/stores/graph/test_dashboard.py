"""The pages and the command that serve the other stores serve a graph too."""

import json

import pytest
from django.utils import timezone

from idadmin.findings import record
from tests.stores.graph.helpers import decision
from tests.support.reading import AWKWARD_IDS, visit
from tests.support.secrets import crawl, secret


@pytest.fixture
def events(add_store, graph_db):
    add_store("events", graph_db, writable=False)
    return graph_db


def test_a_duplicate_is_reached_from_the_top_and_shown_side_by_side(viewer, events):
    events.add("Decision", decision("a"), decision("a", id="run-2"), decision("a", id="run-2", note="again"))
    folder = visit(viewer, visit(viewer, "/stores/events/browse/").link("Decision"))
    assert "duplicate-event" in folder.text
    page = visit(viewer, folder.link("run-2"))
    for text in ("3 keys", f"Digest of its content {decision('a')['id'][-16:]}", "WROTE from Volk U:Ar", "$.note"):
        assert text in page.text


def test_every_awkward_id_has_a_page(viewer, events):
    events.add("Decision", *(decision(f"reason {number}.", id=id_) for number, id_ in enumerate([*AWKWARD_IDS, None])))
    links = {url for url in visit(viewer, "/stores/events/browse/", path="Decision").links() if "/node/" in url}
    assert len(links) == len(AWKWARD_IDS) + 1
    assert all("non-digest-id" in visit(viewer, url).text for url in links)


def test_the_audit_command_reports_a_fault_until_it_is_mended(run, graph_db):
    graph_db.add("Decision", decision("a", id="run-1"))
    env = {"IDADMIN_STORE_EVENTS_URL": graph_db.url}
    first = run("audit", "events", "--format", "jsonl", env=env)
    assert first.returncode == 1, first.stderr
    finding = json.loads(first.stdout)
    assert (finding["rule"], finding["target"], finding["safe"]) == ("non-digest-id", [decision("a")["id"]], False)
    graph_db.run("MATCH (n:Decision) SET n.id = $id", id=finding["target"][0])
    second = run("audit", "events", "--format", "jsonl", env=env)
    assert (second.returncode, second.stdout) == (0, "")


def test_no_page_shows_a_secret_from_any_property_of_an_event(viewer, add_store, graph_db):
    store = add_store("events", graph_db, writable=False)
    event = decision(secret("why"), volk=secret("volk"), id="run-1")
    graph_db.add("Decision", event)
    record.record("events", store.node("run-1").faults, timezone.now())
    pages = crawl(viewer, "/stores/events/browse/", "/search/?q=run", "/findings/")
    assert pages >= {"browse", "node", "search", "findings"}
    visit(viewer, "/stores/events/node/", 404, path=decision(secret("why"), volk=secret("volk"))["id"])


def test_a_prefix_search_that_stops_says_so(viewer, events):
    events.add("Decision", *(decision(str(number), id=f"item-{number}") for number in range(50)))
    assert "stopped" not in visit(viewer, "/search/", q="item-").text
    events.add("Decision", decision("50", id="item-50"))
    assert "The search stopped at the first 50." in visit(viewer, "/search/", q="item-").text


def test_the_query_page_and_command_serve_a_graph(viewer, events, run):
    events.add("Decision", decision("a", id="run-1"), decision("b", volk="U:Bo"))
    asked = {"q": "author:U:Ar", "field": "rationale"}
    assert "non-digest-id" in visit(viewer, "/stores/events/query/", **asked).text
    assert "1 write to 1 node." in " ".join(viewer.get("/stores/events/query/chart/", asked).text.split())
    env = {"IDADMIN_STORE_EVENTS_URL": events.url}
    row = json.loads(run("query", "events", "author:U:Ar", "--field=rationale", "--format=jsonl", env=env).stdout)
    assert (row["key"], row["version"], row["written"], row["content.rationale"]) == (["run-1"], None, None, "a")
