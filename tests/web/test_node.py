import pytest

from idadmin.stores.config import StoreConfig
from idadmin.stores.mesh.rules import DUPLICATE_PATH
from idadmin.stores.types.journal import Signature
from idadmin.stores.types.plans import Undo
from tests.support.database import raw_json
from tests.support.incidents import AGENT
from tests.support.reading import fragment, visit
from tests.support.repairs import repair_of

NODE = "/stores/portal/node/"


@pytest.fixture
def duplicate(mesh):
    mesh.save("Acme", "a/b", 1, raw_json('{"price": 1.10, "same": true}'), at="2026-01-01")
    mesh.save("Acme", "a/b", 2, raw_json('{"price": 1.20, "same": true}'), at="2026-01-02")
    mesh.save("Acme/a", "b", 1, raw_json('{"price": 1.30, "same": true}'), at="2026-01-03")


def apply(store, request):
    return store.engine.apply(request, store.engine.preview(request).id, Signature("tests", "a reason")).entry


def test_a_duplicate_is_explained_and_its_rows_are_compared(viewer, duplicate):
    page = visit(viewer, NODE, path="Acme/a/b")
    assert DUPLICATE_PATH.meaning in page.text
    assert "1 equal value $.same true true $.price 1.20 1.30" in page.text
    assert page.link("Preview the merge") == "/stores/portal/repair/?path=Acme/a/b&place=acme.mesh_nodes"


def test_history_has_a_lane_for_each_key_and_marks_collisions(viewer, duplicate):
    page = visit(viewer, NODE, path="Acme/a/b")
    dots = [attributes["class"] for tag, attributes in page.elements if tag == "circle" and attributes["r"] == "4"]
    assert dots == ["lane-1 collides", "lane-0 plain", "lane-0 collides"]


def test_a_version_opens_and_shows_what_it_changed(viewer, duplicate):
    page = visit(viewer, NODE, path="Acme/a/b")
    assert '"price": 1.30' in visit(viewer, page.link("v1")).text
    assert "$.price 1.10 1.20" in visit(viewer, page.link("Changes")).text


def test_versions_on_different_pages_are_compared_oldest_first(viewer, mesh):
    for version in range(1, 61):
        mesh.save("Acme", "busy", version, {"n": version}, at=f"2026-01-01 10:{version - 1:02}")
    selected = fragment(viewer, visit(viewer, NODE, path="Acme/busy").links("Select")[1])
    older = fragment(viewer, selected.link("Older"))
    assert "Version 59" in older.text
    compared = visit(viewer, older.links("Compare")[-1])
    assert compared.text.index("Version 1 of") < compared.text.index("Version 59 of")
    assert "$.n 1 59" in compared.text
    assert "$.n 59 1" in visit(viewer, compared.link("Swap sides")).text


def test_a_snapshot_is_compared_with_a_live_row_that_history_lacks(viewer, mesh):
    mesh.save("Acme", "guide", 1, {"text": "recorded"})
    mesh.save("Acme", "guide", 1, {"text": "overwritten"})
    page = visit(viewer, NODE, path="Acme/guide")
    assert '$.text "recorded" "overwritten"' in visit(viewer, page.link("Changes")).text


def test_a_healthy_node_can_be_rekeyed_and_a_vanished_one_restored(viewer, mesh):
    mesh.save("Acme", "guide", 1, {"text": "hello"})
    assert visit(viewer, NODE, path="Acme/guide").links("Rekey")
    mesh.delete("Acme/guide")
    page = visit(viewer, NODE, path="Acme/guide")
    assert page.links("Restore")
    assert "hello" in visit(viewer, page.link("v1")).text


def test_a_node_links_to_those_that_it_names_and_finds_those_that_name_it(viewer, add_store, memql_db):
    add_store("memql", memql_db)
    memql_db.append(AGENT, f"{AGENT}:boss", {})
    memql_db.append(AGENT, f"{AGENT}:helper", {"reportsTo": f"{AGENT}:boss"})
    boss = visit(viewer, visit(viewer, "/stores/memql/node/", path=f"{AGENT}:helper").link(f"{AGENT}:boss"))
    steps = [fragment(viewer, boss.link("Look them up"))]
    while following := steps[-1].values("hx-get"):
        steps.append(fragment(viewer, following[0]))
    assert [len(step.links(f"{AGENT}:helper")) for step in steps if step.links()] == [1]
    assert "The scan found 1." in steps[-1].text


def test_an_old_id_leads_to_the_node_that_it_became_until_that_is_undone(viewer, add_store, memql_db):
    store = add_store("memql", memql_db)
    memql_db.append(AGENT, f"{AGENT}:one", {})
    apply(store, repair_of(f"{AGENT}:one", to=(f"{AGENT}:two",)))
    entry = apply(store, repair_of(f"{AGENT}:two", to=(f"{AGENT}:three",)))
    page = visit(viewer, "/stores/memql/node/", path=f"{AGENT}:one")
    assert f"{AGENT}:one became this node" in page.text
    assert page.link(entry.id) == f"/stores/memql/journal/{entry.id}/"
    apply(store, Undo(entry.id))
    assert visit(viewer, "/stores/memql/node/", path=f"{AGENT}:one").values("data-copy")[0] == f'"{AGENT}:two"'


def test_a_link_cannot_claim_a_repair_that_never_was(viewer, duplicate):
    assert "became this node" not in visit(viewer, NODE, path="Acme/a/b", was="Acme/other").text


def test_a_missing_id_is_parsed_all_the_same(viewer, add_store, memql_db):
    add_store("memql", memql_db)
    page = visit(viewer, "/stores/memql/node/", 404, path=f"default:{AGENT}:a1")
    assert f" {AGENT}:a1" in page.text.partition(" reads ")[2]


def test_a_journal_that_cannot_be_read_leaves_the_rest_of_the_page(viewer, duplicate, mesh, settings, tmp_path):
    settings.STORES = {"portal": StoreConfig("portal", mesh.url, f"host={tmp_path}")}
    page = visit(viewer, NODE, path="Acme/a/b")
    assert "The journal could not be read" in page.text
    assert page.links("v2")


def test_a_link_without_an_address_is_refused(viewer, mesh):
    assert "names no node" in visit(viewer, NODE, 400).text
