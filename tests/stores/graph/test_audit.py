import pytest

from idadmin.stores.errors import StoreError
from idadmin.stores.types.nodes import Browse
from tests.stores.graph import census
from tests.stores.graph.helpers import artifact, audit, decision, digest
from tests.stores.graph.test_recipes import SAMPLE


def summary(faults):
    return sorted((fault.rule.name, fault.canonical, fault.keys, fault.target) for fault in faults)


def right_id(rationale):
    return decision(rationale)["id"]


@pytest.fixture
def incidents(graph_db):
    graph_db.add("Artifact", artifact("healthy"), artifact(""), artifact("healthy", thread="a:b"))
    graph_db.add(
        "Decision",
        decision("healthy"),
        decision("healthy", files=[]),
        decision("private rerun"),
        decision("private rerun", id="run-2"),
        decision("private stray", id="run-3"),
        decision("private twice", id="run-4"),
        decision("private twice", id="run-5"),
        decision("private draft", rationale="private edit"),
    )
    graph_db.add("Decision", decision("private orphan"), linked=False)


def test_an_audit_finds_exactly_the_planted_faults(incidents, store):
    rerun, stray, twice, draft, edit, orphan = (
        right_id(f"private {name}") for name in ("rerun", "stray", "twice", "draft", "edit", "orphan")
    )
    assert summary(audit(store)) == sorted(
        [
            ("duplicate-event", rerun, ((rerun,), ("run-2",)), (rerun,)),
            ("duplicate-event", twice, (("run-4",), ("run-5",)), (twice,)),
            ("non-digest-id", stray, (("run-3",),), (stray,)),
            ("digest-mismatch", draft, ((draft,),), (edit,)),
            ("orphan-event", orphan, ((orphan,),), None),
        ]
    )


def test_faults_name_the_volk_hold_no_content_and_are_never_safe(incidents, store):
    faults = audit(store)
    assert "private" not in repr(faults)
    assert not any(fault.safe for fault in faults)
    [orphan] = audit(store, ["orphan-event"])
    assert orphan.authors == ("U:Ar",)
    assert "U:Ar" in orphan.evidence[-1]


def test_examining_a_canonical_or_stored_address_gives_the_audits_fault(incidents, store):
    faults = audit(store)
    for fault in faults:
        assert store.examine("Decision", [fault.canonical]) == [fault]
        assert store.examine("Decision", [fault.keys[-1][0]]) == [fault]
    absent = [right_id(str(number)) for number in range(494)]
    assert set(store.examine("Decision", [*absent, right_id("healthy"), *(f.canonical for f in faults)])) == set(faults)


def test_a_mended_fault_is_gone_and_comes_back_under_the_same_canonical_address(graph_db, store):
    graph_db.add("Decision", decision("a", id="run-1"))
    [before] = audit(store)
    graph_db.run("MATCH (n:Decision) SET n.id = $id", id=before.target[0])
    assert store.examine("Decision", [before.canonical]) == []
    graph_db.add("Decision", decision("a", id="run-2"))
    [after] = audit(store)
    assert (after.canonical, after.rule.family) == (before.canonical, before.rule.family)


def test_an_orphan_with_a_wrong_id_has_both_faults(graph_db, store):
    graph_db.add("Decision", decision("a", id="run-1"), linked=False)
    assert [fault.rule.name for fault in store.examine("Decision", ["run-1"])] == ["non-digest-id", "orphan-event"]


def test_events_whose_inputs_only_join_alike_are_no_duplicates(graph_db, store):
    graph_db.add("Decision", decision("a|b", files=["c"]), decision("a", files=["b|c"]))
    assert audit(store) == []
    graph_db.add("Decision", decision("d|e", files=["f"], id="run-1"), decision("d", files=["e|f"], id="run-2"))
    faults = audit(store)
    assert [fault.rule.name for fault in faults] == ["non-digest-id"] * 2
    assert len({fault.canonical for fault in faults}) == 2


def test_events_that_lack_an_input_are_reported_one_by_one(graph_db, store):
    graph_db.add("Decision", *(decision("a", rationale=None, id=stored) for stored in ("x", "y", right_id("a"))))
    faults = audit(store)
    assert summary(faults) == [
        ("digest-mismatch", right_id("a"), ((right_id("a"),),), None),
        ("non-digest-id", "x", (("x",),), None),
        ("non-digest-id", "y", (("y",),), None),
    ]
    assert all("lacks rationale" in fault.evidence[-1] for fault in faults)


def test_batches_lose_no_event_at_their_borders_whatever_its_id(graph_db, store, monkeypatch):
    monkeypatch.setattr("idadmin.stores.graph.judge.stored.BATCH_SIZE", 2)
    ids = ["x", "x", "x", "", "😀", "\uffee", 7, 1.5, ["x"], None, None]
    graph_db.add("Decision", *(decision("same", id=stored) for stored in ids), linked=False)
    duplicate, *orphans = audit(store)
    assert (len(duplicate.keys), len(orphans)) == (len(ids), len(ids))
    assert duplicate in store.examine("Decision", [duplicate.canonical])
    assert all(orphan in store.examine("Decision", [orphan.canonical]) for orphan in orphans[-5:])


def test_each_of_a_labels_recipes_makes_right_ids(graph_db, store_with):
    old = decision("old", id=f"dec:U:Ar:{digest('U:Ar', 'old')}")
    graph_db.add("Decision", old, decision("new"), decision("new", files=["c.py"]))
    assert audit(store_with(SAMPLE)) == []
    assert [fault.address for fault in audit(store_with())] == [old["id"]]


@pytest.mark.parametrize(("old", "new"), [('","', '";"'), ("dec:", "decision:"), ('"rationale"', '"reason"')])
def test_a_wrong_recipe_is_reported_once_and_orphans_are_still_found(graph_db, store_with, old, new):
    graph_db.add("Decision", *(decision(str(number)) for number in range(12)), linked=False)
    store = store_with(SAMPLE.partition("#")[0].replace(old, new))
    [check], found = store.checks(["digest-mismatch", "non-digest-id", "duplicate-event"]), []
    with pytest.raises(StoreError, match="probably wrong: it reproduces 0 of the 12 digests"):
        found.extend(fault for piece in check.run() for fault in piece.found)
    assert found == []
    orphans = audit(store, ["orphan-event"])
    assert len(orphans) == 12
    with pytest.raises(StoreError, match="probably wrong"):
        store.examine("Decision", [orphans[0].canonical])
    assert "probably wrong" in store.browse(Browse("Decision")).notes[0]


def test_many_ids_without_digests_do_not_make_the_recipe_suspect(graph_db, store):
    graph_db.add("Decision", *(decision(str(number), id=f"run-{number}") for number in range(12)))
    assert [fault.rule.name for fault in audit(store)] == ["non-digest-id"] * 12


def test_a_label_in_the_wrong_case_is_not_called_clean(graph_db, store_with):
    graph_db.add("Decision", decision("a"))
    with pytest.raises(StoreError, match="the graph has Decision"):
        audit(store_with(SAMPLE.replace('"Decision"', '"DECISION"')))


def test_names_from_a_recipe_stay_names(graph_db, store_with):
    label, name = "Odd `label` $id", "a`} <label> b"
    graph_db.add(label, {"id": "run-1", name: "x"}, {"id": f"e.{digest('x')}", name: "x"})
    store = store_with(f"[[recipe]]\nlabel = '{label}'\npattern = 'e.{{digest}}'\ninputs = ['{name}']")
    [fault] = audit(store)
    assert (fault.rule.name, fault.place) == ("duplicate-event", label)
    assert store.examine(label, ["run-1"]) == [fault]


def test_a_small_census_agrees_with_the_hand_written_check(graph_db, store):
    census.build(graph_db, events=60, orphans=9)
    by_hand = sorted(stored for stored, _ in census.orphans_by_hand(graph_db))
    assert sorted(fault.address for fault in audit(store)) == by_hand
    assert len(by_hand) == 9
