import pytest

from idadmin.stores.cursors import DamagedLink
from idadmin.stores.errors import NotFound
from idadmin.stores.types.nodes import Browse
from tests.stores.graph.helpers import decision
from tests.support.paging import assert_pages_back


def test_the_top_lists_the_labels_that_have_recipes_and_names_the_others(graph_db, store):
    graph_db.add("Decision", decision("a"))
    listing = store.browse(Browse())
    assert [(child.path, child.is_folder) for child in listing.children] == [("Artifact", True), ("Decision", True)]
    assert "Volk" in listing.notes[0]
    with pytest.raises(NotFound, match="Volk"):
        store.browse(Browse("Volk"))


def test_pages_show_each_event_once_with_a_shared_id_kept_together(graph_db, store, monkeypatch):
    monkeypatch.setattr("idadmin.stores.graph.browse.folder.PAGE_SIZE", 3)
    ids = ["a", "b", "c", "c", "d/e", "<script>", "", "n\0l", "x" * 5000, 7, 1.5, ["a"], True, None]
    graph_db.add("Decision", *(decision(str(number), id=stored) for number, stored in enumerate(ids)))
    listings = [store.browse(Browse("Decision"))]
    while listings[-1].next:
        listings.append(store.browse(Browse("Decision", after=listings[-1].next)))
    children = [child for listing in listings for child in listing.children]
    rows = [row for child in children for row in child.rows]
    assert len({row.ref for row in rows}) == len(rows) == len(ids)
    typed = [(child.path, len(child.rows)) for child in children if not child.path.startswith("element:")]
    assert typed == [("<script>", 1), ("a", 1), ("b", 1), ("c", 2), ("d/e", 1), ("7", 1)]
    assert_pages_back(store, "Decision")
    for row in rows:
        assert row.ref in [shown.ref for shown in store.node(row.address).rows]


def test_rows_carry_their_faults_and_the_offending_part(graph_db, store):
    edited = decision("draft", rationale="edit")
    graph_db.add("Decision", decision("a"), decision("a", id="run-2"), edited, decision("healthy"))
    rows = [child.rows[0] for child in store.browse(Browse("Decision")).children]
    assert {row.address: ([fault.rule.name for fault in row.faults], row.flaw) for row in rows} == {
        decision("a")["id"]: (["duplicate-event"], None),
        "run-2": (["duplicate-event"], (0, 5)),
        edited["id"]: (["digest-mismatch"], (9, 25)),
        decision("healthy")["id"]: ([], None),
    }


@pytest.mark.parametrize("cursor", ["x", "7", '["Decision",1,2]', '["Artifact","",""]', '["Decision","\\ud800",""]'])
def test_a_cursor_that_cannot_be_read_is_refused(store, cursor):
    with pytest.raises(DamagedLink):
        store.browse(Browse("Decision", after=cursor))
