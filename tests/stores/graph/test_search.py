from idadmin.identity.pasted import readings
from tests.stores.graph.helpers import artifact, decision


def test_a_pasted_id_is_found_before_the_ids_that_start_with_it(graph_db, store):
    graph_db.add("Artifact", artifact("a", id="run-10"), artifact("b", id="run-2"))
    graph_db.add("Decision", decision("a", id="run-1"), decision("b", id=42))
    assert [row.address for row in store.search(readings(' "run-1" ')).rows] == ["run-1", "run-10"]
    assert [row.address for row in store.search(["42"]).rows] == ["42"]


def test_a_scan_finds_part_of_an_id_in_any_case_step_by_step(graph_db, store, monkeypatch):
    monkeypatch.setattr("idadmin.stores.graph.browse.search.BATCH_SIZE", 3)
    monkeypatch.setattr("idadmin.stores.graph.browse.search.PAGE_SIZE", 2)
    graph_db.add("Artifact", artifact("a", id="a-Run"), artifact("b"))
    graph_db.add("Decision", decision("a"), *(decision(str(number), id=f"x-run-{number}") for number in range(6)))
    steps = [store.scan(["RUN"])]
    while steps[-1].next:
        steps.append(store.scan(["RUN"], steps[-1].next))
    assert [row.address for step in steps for row in step.rows] == ["a-Run", *(f"x-run-{n}" for n in range(6))]
    assert "Artifact, Decision" in steps[-1].looked


def test_an_id_that_is_not_stored_is_still_parsed(store):
    assert dict(store.parse("dec:U:Ar:eeb02ddd38b184ee")) == {
        "Label": "Decision",
        "Form": "dec:{volk}:{digest}",
        "Digest": "eeb02ddd38b184ee",
    }
    assert store.parse("Provider/OpenRouter") == []
