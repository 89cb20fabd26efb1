import json
import socket

import pytest
from django.utils import timezone

from idadmin.findings import record
from idadmin.findings.models import Finding
from idadmin.stores.config import StoreConfig
from idadmin.stores.types.journal import Signature
from idadmin.web.views.search import scan, search
from tests.support.incidents import AGENT
from tests.support.reading import fragment, visit
from tests.support.repairs import repair_of

PATH = "Provider/OpenRouter/z-ai/glm-5.3"
GLM = f"/stores/portal/node/?path={PATH}&place=provider.mesh_nodes"


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """A busy machine must not decide which stores are in the first response."""
    monkeypatch.setattr(search, "WAIT_SECONDS", 30)


@pytest.fixture
def portal(add_store, mesh_db):
    mesh_db.save("Provider/OpenRouter", "z-ai/glm-5.3", 1, {})
    return add_store("portal", mesh_db)


@pytest.fixture
def memql(add_store, memql_db):
    return add_store("memql", memql_db)


def streamed(client, page):
    """The fragments that a browser would load, one after the other, without being asked."""
    steps = [page]
    while steps[-1].values("hx-trigger"):
        steps.append(fragment(client, steps[-1].values("hx-get")[0]))
    return steps[1:]


def test_what_people_paste_finds_the_node_in_the_first_response(viewer, portal, memql):
    for pasted in (PATH, f"/{PATH}/", f' "{PATH}" ', PATH.replace("/", "%2F"), "Provider/OpenRouter/z-ai/gl"):
        assert GLM in visit(viewer, "/search/", q=pasted).links(), pasted


def test_the_verbatim_text_comes_first(viewer, portal, mesh_db):
    mesh_db.save("Acme", "a b", 1, {})
    mesh_db.save("Acme", "a%20b", 1, {})
    assert visit(viewer, "/search/", q="Acme/a%20b").values("data-copy") == ['"Acme/a%20b"', '"Acme/a b"']


def test_a_name_streams_in_and_the_scan_says_how_far_it_looked(viewer, portal):
    steps = streamed(viewer, visit(viewer, "/search/", q="glm-5.3"))
    assert [link for step in steps for link in step.links()] == [GLM]
    assert steps[-1].text.partition("The scan found 1. ")[2]


def test_a_scan_does_not_repeat_what_the_indexes_found(viewer, memql, memql_db):
    for short_id in ("scribe", "old-scribe"):
        memql_db.append(AGENT, f"{AGENT}:{short_id}", {})
    page = visit(viewer, "/search/", q="scribe")
    found = [text for part in (page, *streamed(viewer, page)) for text in part.values("data-copy")]
    assert found == [f'"{AGENT}:scribe"', f'"{AGENT}:old-scribe"']


def test_an_exact_match_starts_no_scan(viewer, portal, memql):
    assert not visit(viewer, "/search/", q=PATH).values("hx-trigger")


def test_a_scan_with_a_page_of_hits_waits_to_be_asked(viewer, portal, mesh_db):
    for number in range(3 * scan.PAGE_SIZE):
        mesh_db.save(f"Acme/{number}", "needle", 1, {})
    steps = streamed(viewer, visit(viewer, "/search/", q="needle"))
    more = fragment(viewer, steps[-1].values("hx-get")[0]).links()
    assert more
    assert set(more).isdisjoint(link for step in steps for link in step.links())


def test_an_id_that_does_not_exist_is_parsed(viewer, memql):
    reading = visit(viewer, "/search/", q=f'"default:{AGENT}:a1"').text.partition("reads here")[2]
    assert f" {AGENT}:a1" in reading


def test_a_store_that_is_down_only_shows_its_own_message(viewer, portal, settings, tmp_path):
    settings.STORES |= {"down": StoreConfig("down", f"host={tmp_path}")}
    page = visit(viewer, "/search/", q=PATH)
    assert GLM in page.links()
    assert page.html.count('class="notice"') == 1


def test_a_store_that_hangs_is_asked_again_by_the_page(viewer, settings, monkeypatch):
    monkeypatch.setattr(search, "WAIT_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings.STORES = {"slow": StoreConfig("slow", f"host=127.0.0.1 port={silent.getsockname()[1]}")}
        page = visit(viewer, "/search/", q=PATH)
    assert page.values("hx-get") == [f"/search/?q={PATH}&store=slow"]
    assert 'class="notice"' in streamed(viewer, page)[0].html


def test_an_old_id_and_a_repairs_id_are_found_through_the_journal(viewer, memql, memql_db):
    memql_db.append(AGENT, f"{AGENT}:old", {})
    repair = repair_of(f"{AGENT}:old", to=(f"{AGENT}:new",))
    entry = memql.engine.apply(repair, memql.engine.preview(repair).id, Signature("tests", "a reason")).entry
    assert visit(viewer, "/search/", q=f"{AGENT}:old").links(f"{AGENT}:new")
    assert viewer.get("/search/", {"q": f" {entry.id.upper()} "})["Location"] == f"/stores/memql/journal/{entry.id}/"


def test_a_findings_id_leads_to_it(viewer, portal, mesh_db):
    mesh_db.save("Provider/OpenRouter/z-ai", "glm-5.3", 2, {})
    record.record("portal", portal.node(PATH).faults, timezone.now())
    finding = Finding.objects.get()
    assert viewer.get("/search/", {"q": f"`{finding.id}`"})["Location"] == f"/findings/{finding.id}/"
    assert "No finding or batch" in visit(viewer, "/search/", q="finding-0123456789abcdef").text


def test_a_search_past_the_limit_is_refused(viewer):
    assert "the limit is 4,096" in visit(viewer, "/search/", 400, q="a" * 4097).text


def found(client, text):
    page = visit(client, "/search/", q=text)
    return [json.loads(each) for part in (page, *streamed(client, page)) for each in part.values("data-copy")]


def test_a_url_a_key_or_a_sentence_finds_its_node_and_starts_no_scan(viewer, portal, mesh_db):
    mesh_db.save("Provider", "OpenRouter", 1, {})
    for pasted in (
        *(f"https://portal.example/{PATH}?tab=1", f"https://portal.example/app/{PATH}", f"http://testserver{GLM}"),
        *(f"{PATH}.", f"({PATH})", '["Provider/OpenRouter", "z-ai/glm-5.3"]', "Provider/OpenRouter, z-ai/glm-5.3"),
        *(f"ERROR could not save {PATH}: conflict", f"https://portal.example/{PATH}/Edit"),
    ):
        page = visit(viewer, "/search/", q=pasted)
        assert (page.links(), page.values("hx-trigger")) == ([GLM], []), pasted


def test_the_tail_of_a_path_finds_it_once_however_its_key_is_split(viewer, portal, mesh_db):
    mesh_db.save("Provider/Other", "z-ai/glm-5.3", 1, {})
    for tail in ("OpenRouter/z-ai/glm-5.3", "…/OpenRouter/z-ai/glm-5.3", "router/Z-AI/glm"):
        assert found(viewer, tail) == [PATH], tail


def test_a_memql_id_is_found_in_a_url_or_a_key(viewer, memql, memql_db):
    memql_db.append(AGENT, f"{AGENT}:a1", {})
    memql_db.append(AGENT, f"{AGENT}:a10", {})
    for pasted in (
        f'["{AGENT}:a1"]',
        f"({AGENT}:a1).",
        f"https://app.example/a/{AGENT}:a1",
        "https://app.example/a/a1",
    ):
        assert found(viewer, pasted) == [f"{AGENT}:a1"], pasted


@pytest.mark.parametrize("old", [f"{AGENT}:Old_1", f"north-lab:{AGENT}:Old_1", "Old_1", f"{AGENT}:Old_1 "])
def test_the_bare_id_from_before_a_rekey_leads_to_the_node(viewer, memql, memql_db, old):
    memql_db.append(AGENT, old, {})
    repair = repair_of(old, to=(f"{AGENT}:new",))
    memql.engine.apply(repair, memql.engine.preview(repair).id, Signature("tests", "a reason"))
    for pasted in ("Old_1", "old_1.", "https://app.example/agents/Old_1"):
        assert visit(viewer, "/search/", q=pasted).links(f"{AGENT}:new"), pasted
    for pasted in ("ld_1", "Old%1", "Ol__1"):
        assert not visit(viewer, "/search/", q=pasted).links(), pasted
