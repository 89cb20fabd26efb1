"""What a GET of a preview can cost a store."""

import threading

import pytest
from django.db import connection

from idadmin.jobs import queue
from idadmin.jobs.models import Job
from idadmin.repairs import references, service, shared_search
from idadmin.stores import limits
from idadmin.stores.types.plans import Repair
from idadmin.web.render import links
from tests.support.forms import sign_off, work
from tests.support.incidents import AGENT, LONG_AGO, duplicate, legacy
from tests.support.reading import fragment, visit
from tests.support.repairs import operator as an_operator

TEAMS = """SELECT payload ->> 'team' FROM "MemoryNodes" WHERE payload ? 'team' ORDER BY 1"""


def preview(client, address, status=200, store="memql", **choices):
    return visit(client, links.store_url(store, "repair", path=address, **choices), status)


def sought():
    return [sorted(job.params["sought"]) for job in Job.objects.order_by("id") if "sought" in job.params]


def test_only_an_operator_previews_a_large_repair_and_can_apply_it(portal, mesh_db, viewer, operator, monkeypatch):
    monkeypatch.setattr(limits, "REPAIR_ROWS", 0)
    path = duplicate(mesh_db)
    refused = preview(viewer, path, store="portal", large="1")
    assert "Only an operator can preview it as large" in refused.text
    assert "plan" not in refused.values("name")
    large = visit(operator, preview(operator, path, store="portal").link("Preview it as a large repair"))
    assert "Checked just now: no fault" in sign_off(operator, large).text


@pytest.mark.parametrize("what", ["repair", "undo"])
def test_a_slow_preview_ends_like_a_page_unless_an_operator_asks(portal, mesh_db, viewer, operator, monkeypatch, what):
    url = links.repair_url("portal", duplicate(mesh_db))
    if what == "undo":
        url = sign_off(operator, visit(operator, url)).link("Undo")
    monkeypatch.setattr(service, "PAGE_SECONDS", 0.1)
    with mesh_db.connect() as blocker:
        blocker.execute("LOCK provider.mesh_nodes")
        assert "limit of 0.1 s" in visit(viewer, f"{url}{'&' if '?' in url else '?'}large=1", 503).text
        assert "Preview it as a large" in fragment(operator, url).text
        larger = visit(operator, url, 503).link(f"Preview it as a large {what}")
        release = threading.Timer(0.4, blocker.rollback)
        release.start()
        page = visit(operator, larger)
        release.join()
    sign_off(operator, page)
    assert len(portal.journal.entries()) == {"repair": 1, "undo": 2}[what]


def test_no_id_that_a_viewer_types_is_searched_for(memql, memql_db, viewer):
    old = legacy(memql_db)
    memql_db.append(AGENT, f"{AGENT}:boss", {"team": old}, at=LONG_AGO)
    for number in range(3):
        page = preview(viewer, old, typed=f"{AGENT}:x{number}")
        work()
    assert sought() == [[old]]
    assert "References that are rewritten" in page.text


def test_previews_share_the_waiting_search_and_each_gets_its_own_references(memql, memql_db, operator):
    olds = [legacy(memql_db, name) for name in ("a", "ab")]
    for number, old in enumerate(olds):
        memql_db.append(AGENT, f"{AGENT}:boss{number}", {"team": old}, at=LONG_AGO)
    preview(operator, olds[0], typed=f"{AGENT}:x")
    running = queue.claim(["memql"], [references.KIND])
    for old in olds:
        preview(operator, old)
        preview(operator, old, typed=f"{AGENT}:y")
    assert sought() == [[olds[0], f"{AGENT}:x"], [*olds, f"{AGENT}:a", f"{AGENT}:ab", f"{AGENT}:y"]]
    queue.stop(running, "tester")
    work()
    sign_off(operator, preview(operator, olds[0]))
    assert memql_db.sql(TEAMS) == [(olds[1],), (f"{AGENT}:a",)]
    sign_off(operator, preview(operator, olds[1]))
    assert memql_db.sql(TEAMS) == [(f"{AGENT}:a",), (f"{AGENT}:ab",)]
    assert len(sought()) == 2


def test_viewers_cannot_fill_the_waiting_search_against_operators(memql, memql_db, viewer, operator, monkeypatch):
    monkeypatch.setattr(shared_search, "MOST_IDS_FOR_VIEWERS", 2)
    first, second = (legacy(memql_db, name) for name in "ab")
    preview(viewer, first)
    assert "Too many previews" in preview(viewer, second, 503).text
    assert "Searching for references" in preview(operator, second).text


def test_previews_at_the_same_moment_queue_one_search(memql, memql_db):
    def ask(old):
        service.preview(an_operator(), memql, Repair(old))
        connection.close()

    threads = [threading.Thread(target=ask, args=[legacy(memql_db, name)]) for name in "abcd"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [len(ids) for ids in sought()] == [8]


def test_a_search_from_before_a_repair_serves_no_plan_after_it(memql, memql_db, operator):
    old = legacy(memql_db)
    memql_db.append(AGENT, f"{AGENT}:boss", {"team": old}, at=LONG_AGO)
    preview(operator, old)
    work()
    undo = sign_off(operator, preview(operator, old)).link("Undo")
    work()
    assert "Searching for references" in visit(operator, undo).text
    work()
    sign_off(operator, visit(operator, undo))
    assert "Searching for references" in preview(operator, old).text
