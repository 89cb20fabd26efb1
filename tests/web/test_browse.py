import json
import re
from urllib.parse import urlsplit

import pytest

from idadmin.findings import audits
from idadmin.jobs.running import Run
from tests.support.incidents import AGENT
from tests.support.reading import AWKWARD_IDS, visit

FOLDER = "/stores/portal/browse/"


def audit(store):
    job = Run(audits.start(store, "tests", here=True)).execute(audits.run_audit)
    assert audits.is_complete(job)


def duplicate(db, folder, name):
    db.save(folder, f"{name}/x", 1, {"n": 1})
    db.save(f"{folder}/{name}", "x", 2, {"n": 2})


def test_a_row_shows_type_version_time_and_author(viewer, mesh):
    mesh.save("Acme/Docs", "guide", 7, {}, at="2026-03-02 10:00+01", by="importer", node_type="Page")
    page = visit(viewer, FOLDER, path="Acme/Docs")
    assert "guide Page 7 2026-03-02 09:00:00 UTC" in page.text
    assert "importer" in page.text
    assert page.link("Acme") == f"{FOLDER}?path=Acme"


def test_the_rows_of_a_duplicate_stand_together_with_their_splits(viewer, mesh):
    duplicate(mesh, "Acme", "a")
    page = visit(viewer, FOLDER, path="Acme/a")
    assert page.html.count('<tbody data-row class="error">') == 1
    assert all(words in page.text for words in ("duplicate-path", "Acme, a/x", "Acme/a, x"))


def test_an_invalid_id_has_its_flaw_marked_and_its_canonical_form_beside_it(viewer, add_store, memql_db):
    add_store("memql", memql_db)
    memql_db.append(AGENT, f"default:{AGENT}:a1", {})
    page = visit(viewer, "/stores/memql/browse/", path=AGENT)
    assert "<mark>default:</mark>" in page.html
    assert f"should be {AGENT}:a1" in page.text


def test_a_folder_filters_by_type(viewer, mesh):
    mesh.save("Acme", "page", 1, {}, node_type="Page")
    mesh.save("Acme", "chart", 1, {}, node_type="Chart")
    page = visit(viewer, FOLDER, path="Acme", type="Chart")
    assert page.links("chart")
    assert not page.links("page")
    assert visit(viewer, FOLDER, path="Acme", type="Other").values("data-row") == []


def test_deleted_nodes_have_a_list_of_their_own(viewer, mesh):
    mesh.save("Acme", "kept", 1, {})
    mesh.save("Acme", "marked", 1, {}, state=4)
    mesh.save("Acme", "gone", 1, {})
    mesh.delete("Acme/gone")
    page = visit(viewer, FOLDER, path="Acme")
    assert not page.links("gone")
    assert "marked deleted" in page.text
    deleted = visit(viewer, page.link("Deleted"))
    assert all(words in deleted.text for words in ("gone deleted", "marked deleted"))
    assert not deleted.links("kept")


def test_the_list_of_deleted_nodes_passes_over_pages_without_any(viewer, mesh, monkeypatch):
    monkeypatch.setattr("idadmin.stores.mesh.browse.folder.FILTERED_LIMIT", 3)
    monkeypatch.setattr("idadmin.web.views.browse.folder.SKIP_SECONDS", 30)
    for number in range(9):
        mesh.save("Acme", f"n{number}", 1, {}, state=4 if number == 8 else 2)
    page = visit(viewer, FOLDER, path="Acme", deleted=1)
    assert (len(page.links("n8")), page.links("Previous")) == (1, [])


def test_a_deleted_node_is_not_called_healthy_on_its_page_and_is_marked_in_a_search(viewer, mesh, add_store, memql_db):
    add_store("memql", memql_db)
    mesh.save("Acme", "marked", 1, {}, state=4)
    memql_db.append(AGENT, f"{AGENT}:a1", {"deleted": True})
    for store, address in (("portal", "Acme/marked"), ("memql", f"{AGENT}:a1")):
        text = visit(viewer, f"/stores/{store}/node/", path=address).text
        assert ("This node is deleted" in text, "no fault found" in text) == (True, False)
        assert "badge deleted" in visit(viewer, "/search/", q=address[:-1]).values("class")


def test_a_memql_node_is_listed_by_its_name_as_text(viewer, add_store, memql_db):
    add_store("memql", memql_db)
    memql_db.append(AGENT, f"{AGENT}:a1", {"name": "<b>Assistant</b>"})
    page = visit(viewer, visit(viewer, "/stores/memql/browse/").link(AGENT))
    assert page.links("<b>Assistant</b>")
    assert "a1 agent 1" in page.text


def test_paging_reaches_every_node_once(viewer, mesh):
    names = [f"n{number:03}" for number in range(120)]
    for name in names:
        mesh.save("Acme", name, 1, {})
    pages = [visit(viewer, FOLDER, path="Acme")]
    while following := pages[-1].links("Next page"):
        pages.append(visit(viewer, following[0]))
    assert [json.loads(text) for page in pages for text in page.values("data-copy")[1:]] == [f"Acme/{n}" for n in names]
    assert len(pages) == 3


def test_a_path_that_is_a_node_leads_to_it(viewer, mesh):
    mesh.save("Acme", "guide", 1, {})
    assert viewer.get(FOLDER, {"path": "Acme/guide"})["Location"] == "/stores/portal/node/?path=Acme/guide"


def test_a_folder_typed_with_stray_slashes_or_quotes_leads_to_it(viewer, mesh):
    mesh.save("Acme/Docs", "guide", 1, {})
    for typed in ("Acme/Docs/", "/Acme/Docs", '"Acme/Docs" '):
        assert viewer.get(FOLDER, {"path": typed})["Location"] == f"{FOLDER}?path=Acme/Docs"


def test_an_empty_folder_offers_the_search(viewer, mesh):
    assert visit(viewer, FOLDER, path="Acme/none").link("Search for it") == "/search/?q=Acme/none"


def test_only_problems_says_when_there_was_no_audit(viewer, mesh):
    assert "never been audited" in visit(viewer, FOLDER, problems=1).text


@pytest.mark.django_db(transaction=True)
def test_only_problems_reaches_faults_far_below_and_past_the_first_page(viewer, mesh):
    for number in range(55):
        duplicate(mesh, "Acme/Deep", f"d{number:02}")
    mesh.save("Provider", "healthy", 1, {})
    audit("portal")
    assert "55 findings" in visit(viewer, FOLDER).text
    top = visit(viewer, FOLDER, problems=1)
    assert not top.links("Provider")
    second = visit(viewer, visit(viewer, top.link("Acme/Deep")).link("Next page"))
    assert [len(second.links(label)) for label in ("d49", "d50", "d54")] == [0, 1, 1]
    node = visit(viewer, visit(viewer, second.link("d54")).link("Acme/Deep/d54/x"))
    assert node.link("Finding").startswith("/findings/finding-")
    assert visit(viewer, FOLDER, path="Provider", problems=1).values("data-row") == []


def test_following_links_reaches_every_awkward_id(viewer, mesh):
    for id_ in AWKWARD_IDS:
        mesh.save("Acme", id_, 1, {})
    waiting, seen, reached = [f"{FOLDER}?path=Acme"], set(), set()
    while waiting:
        seen.add(url := waiting.pop())
        page = visit(viewer, url)
        assert "script" not in [tag for tag, _ in page.elements]
        if urlsplit(url).path.endswith("/node/"):
            reached.add(json.loads(page.values("data-copy")[0]))
        below = {link for link in page.links() if re.search("/(browse|node)/[?]path=Acme/", link)}
        waiting += {link for link in below if "pick=" not in link} - seen - set(waiting)
    assert reached == {f"Acme/{id_}" for id_ in AWKWARD_IDS}


@pytest.mark.parametrize(
    ("query", "cause"),
    [({"path": "a" * 4097}, "the limit is 4,096"), ({"path": "a\0"}, "U+0000"), ({"after": "\0"}, "damaged")],
)
def test_bad_input_is_refused_with_its_cause(viewer, mesh, query, cause):
    assert cause in visit(viewer, FOLDER, 400, **query).text
