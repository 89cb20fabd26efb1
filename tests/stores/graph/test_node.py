import json
from datetime import date

import pytest

from idadmin.content import as_json
from idadmin.stores.errors import BadInput, NotFound
from idadmin.stores.graph.browse.content import content_of
from tests.stores.graph.helpers import artifact, decision


def test_a_node_shows_its_properties_both_digests_and_its_edges(graph_db, store):
    edited, note = decision("draft", rationale="edit"), artifact("note")
    graph_db.add("Decision", edited)
    graph_db.add("Artifact", note)
    graph_db.run("MATCH (d:Decision), (a:Artifact) CREATE (d)-[:CITES]->(a)")
    node = store.node(edited["id"])
    [row] = node.rows
    assert json.loads(row.content.text) == edited
    assert store.snapshots(node, [row.ref])[0].content == row.content
    with pytest.raises(NotFound):
        store.snapshots(node, ["junk"])
    assert dict(row.facts)["Digest in its id"] == edited["id"][-16:]
    assert dict(row.facts)["Digest of its content"] == decision("edit")["id"][-16:]
    edges = [value for name, value in row.facts if name == "Edge"]
    assert edges == [f"CITES to Artifact {note['id']}", "WROTE from Volk U:Ar"]
    assert [link.address for link in node.links] == [note["id"]]


def test_duplicates_are_further_rows_from_any_of_their_addresses(graph_db, store):
    graph_db.add("Decision", decision("a", id="run-1"), decision("a", id="run-2"), decision("a", files=[], id="run-3"))
    assert [row.address for row in store.node("run-2").rows] == ["run-2", "run-1"]
    node = store.node(decision("a")["id"])
    assert [row.address for row in node.rows] == ["run-1", "run-2"]
    assert [fault.rule.name for fault in node.faults] == ["duplicate-event"]


def test_an_id_under_two_labels_has_two_places(graph_db, store):
    graph_db.add("Artifact", artifact("a", id="x"))
    graph_db.add("Decision", decision("a", id="x"))
    node = store.node("x", "Decision")
    assert (node.place, node.places) == ("Decision", ("Artifact", "Decision"))


def test_properties_of_any_type_are_shown_and_secrets_masked(graph_db, store):
    odd = {"volk": ["U", "Ar"], "rationale": date(2026, 1, 2), "files": 2**63 - 1, "ratio": float("nan")}
    graph_db.add("Decision", {"id": "x", "raw": b"\0\xff", "api_key": "hunter2"} | odd)
    [row] = store.node("x").rows
    shown = as_json(row.content)
    for text in ("date('2026-01-02')", "9223372036854775807", "NaN", "bytes(00ff)"):
        assert text in shown
    assert "hunter2" not in shown


def test_points_durations_and_zones_keep_all_their_parts():
    import pytz
    from neo4j import spatial, time

    instant = pytz.timezone("Europe/Berlin").localize(time.DateTime(2026, 1, 2, 3, 4, 5, 6))
    values = {"at": instant, "took": time.Duration(days=1), "where": spatial.CartesianPoint((1, 2))}
    assert json.loads(content_of(values).text) == {
        "at": "datetime('2026-01-02T03:04:05.000000006+01:00[Europe/Berlin]')",
        "took": "duration('P1D')",
        "where": "point({srid: 7203, x: 1.0, y: 2.0})",
    }


def test_an_event_with_very_many_edges_shows_some_and_says_so(graph_db, store):
    graph_db.add("Decision", decision("a", id="x"))
    graph_db.run("MATCH (d:Decision) UNWIND range(1, 60) AS number CREATE (d)-[:TOUCHED]->(:File {id: number})")
    facts = store.node("x").rows[0].facts
    assert [name for name, _ in facts].count("Edge") == 50
    assert facts[-1] == ("Edges", "more than these 50")


def test_what_is_not_stored_is_not_found(store):
    for address in ("x", "", "element:junk", "element:#999:999", decision("a")["id"], "9" * 19):
        with pytest.raises(NotFound):
            store.node(address)
    with pytest.raises(BadInput, match="4,096"):
        store.node("x" * 4097)
