import pytest
from django.utils import timezone

from idadmin import worker
from idadmin.jobs import queue
from idadmin.repairs import approvals
from idadmin.repairs.models import APPROVAL_LIFE, Approval, Batch
from tests.support.forms import post, sign_off, work
from tests.support.incidents import audit, duplicate, legacy, stray
from tests.support.reading import visit


@pytest.fixture
def guarded(transactional_db, add_store, mesh_db):
    return add_store("portal", mesh_db, approval=True)


@pytest.fixture
def second(signed_in):
    return signed_in("second", "operator")


def ask(client, path, store="portal"):
    sign_off(client, visit(client, f"/stores/{store}/repair/?path={path}"), act="ask")
    return Approval.objects.latest("id").url


def acts(page):
    return [attributes["value"] for _, attributes in page.elements if attributes.get("name") == "act"]


@pytest.mark.parametrize("seen_by", ["worker", "list", "link"])
def test_a_request_goes_stale_with_its_node_and_its_link_says_so(guarded, mesh_db, operator, second, seen_by):
    url, other = (ask(operator, duplicate(mesh_db, name)) for name in "mn")
    sign_off(second, visit(second, url), act="approve")
    stray(mesh_db, "m", version=3, at=None)
    worker.keep_requests() if seen_by == "worker" else visit(second, url if seen_by == "link" else "/repairs/")
    assert [each.url for each in approvals.outstanding()] == [other]
    page = visit(operator, url)
    assert ("The request is stale" in page.text, acts(page)) == (True, ["ask"])
    assert "stale" not in sign_off(operator, page, act="ask").text


def test_a_request_whose_node_is_gone_is_stale(guarded, mesh_db, operator):
    url = ask(operator, duplicate(mesh_db))
    mesh_db.sql("DELETE FROM provider.mesh_nodes; DELETE FROM provider.mesh_node_history")
    assert "The request is stale" in visit(operator, "/repairs/").text
    assert "The request is stale" in visit(operator, url).text


def test_a_request_with_references_holds_while_its_node_does(transactional_db, add_store, memql_db, operator, second):
    add_store("memql", memql_db, approval=True)
    old = legacy(memql_db)
    legacy(memql_db, "boss", team=[old])
    visit(operator, f"/stores/memql/repair/?path={old}")
    work()
    url = ask(operator, old, "memql")
    worker.keep_requests()
    assert acts(visit(second, url)) == ["approve", "decline"]


def test_a_declined_withdrawn_or_expired_request_leaves_word(guarded, mesh_db, operator, second):
    url = ask(operator, duplicate(mesh_db))
    sign_off(second, visit(second, url), act="decline", note="Wait for the fix")
    for page in (visit(operator, url), visit(operator, "/repairs/")):
        assert "second declined the request" in page.text
        assert "Wait for the fix" in page.text
    assert "Nobody is waiting" in sign_off(second, visit(second, url), 409, act="approve").text
    asked = sign_off(operator, visit(operator, url), act="ask")
    assert "withdrew the request" in sign_off(operator, asked, act="decline").text
    sign_off(second, sign_off(operator, asked, act="ask"), act="approve")
    assert (acts(visit(second, url)), acts(visit(operator, url))) == (["decline"], ["decline", "apply"])
    Approval.objects.update(approved_at=timezone.now() - APPROVAL_LIFE)
    assert "expired unused" in visit(operator, url).text


def test_a_batch_is_approved_at_its_rate_and_resumed_at_it(guarded, mesh_db, operator, second):
    duplicate(mesh_db)
    audit(guarded)
    page = post(operator, "/repairs/batches/?store=portal", everything="")
    sign_off(operator, page, 409, act="ask", rate="0")
    sign_off(operator, page, act="ask", rate="50")
    read = Approval.objects.get().id
    sign_off(operator, page, act="decline")
    sign_off(operator, page, act="ask", rate="80")
    assert "made again" in sign_off(second, page, 409, act="approve", seen=read).text
    assert "At most 80 a second" in sign_off(second, page, act="approve").text
    for faster in ("", "81"):
        assert "approved at a rate" in sign_off(operator, page, 409, rate=faster).text
    sign_off(operator, page, rate="40")
    queue.stop(Batch.objects.get().job, "second")
    assert [each["value"] for _, each in visit(operator, page.path).elements if each.get("id") == "rate"] == ["40"]
    sign_off(operator, page)
    assert Batch.objects.get().job.params["rate"] == 40
