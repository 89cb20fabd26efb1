import json
from datetime import timedelta
from urllib.parse import urlencode

import pytest
from django.urls import reverse
from django.utils import timezone

from idadmin.findings.models import Activity, Finding, Mute
from idadmin.repairs.models import Batch
from idadmin.stores.config import StoreConfig
from tests.support.forms import post
from tests.support.incidents import AGENT, LONG_AGO, audit, duplicate, legacy, statuses
from tests.support.reading import Page, visit

WARNED = f"{AGENT}:agent-1"


@pytest.fixture
def found(portal, memql, mesh_db, memql_db):
    addresses = [duplicate(mesh_db, "a"), duplicate(mesh_db, "b"), legacy(memql_db, prefix="north")]
    memql_db.append(AGENT, WARNED, {}, at=LONG_AGO)
    audit(portal)
    audit(memql)
    return addresses


def listed(client, **filters):
    ids = [url.split("/")[2] for url in visit(client, f"/findings/?{urlencode(filters)}").links() if "/finding-" in url]
    return [Finding.objects.get(id=id).address for id in ids]


def test_every_filter_stands_in_the_url(found, viewer):
    a, b, tenant = found
    assert listed(viewer) == [a, b, tenant]
    assert listed(viewer, store="MemQL ") == listed(viewer, safe="no") == [tenant]
    assert listed(viewer, rule="duplicate-path", prefix=b) == [b]
    assert listed(viewer, status="", safe=" TRUE", since=" ") == [a, b]
    assert listed(viewer, prefix=f" {b}") == listed(viewer, folder="") == []
    assert listed(viewer, since="2020-01-01", severity="error", status="new") == [a, b, tenant]
    assert listed(viewer, since="2999-01-01") == listed(viewer, status="resolved") == []
    assert "takes: error, warning" in visit(viewer, "/findings/", 400, severity="fatal").text
    assert "year-month-day" in visit(viewer, "/findings/", 400, since="01/02/2026").text


@pytest.mark.parametrize(
    "name", ["status", "store", "rule", "severity", "safe", "since", "prefix", "folder", "author", "after", "sort"]
)
@pytest.mark.parametrize("value", ["a\0", "a" * 4097], ids=["unstorable", "too long"])
def test_a_bad_filter_is_refused_by_its_name(viewer, name, value):
    assert name in visit(viewer, f"/findings/?{urlencode({name: value})}", 400).text


def test_a_group_of_warnings_leads_to_its_findings_and_can_be_ignored(found, operator):
    group = visit(operator, visit(operator, "/findings/").link(AGENT))
    assert WARNED in group.text
    mute = next(url for url in group.values("action") if "mutes" in url)
    post(operator, mute, reason="our convention")
    assert statuses()[WARNED] == "ignored"
    unmute = next(url for url in visit(operator, "/findings/?status=ignored").values("action") if "mutes" in url)
    post(operator, unmute)
    assert statuses()[WARNED] == "open"


def test_bulk_triage_takes_the_ticked_findings_or_all_that_match(found, operator):
    a, b, tenant = found
    post(operator, "/findings/triage/", finding=Finding.objects.get(address=a).id, act="ignore", reason="known")
    post(operator, "/findings/triage/?store=memql&severity=error", everything="on", act="open")
    post(operator, "/findings/triage/", 400, act="open")
    assert statuses() == {a: "ignored", b: "new", tenant: "open", WARNED: "new"}


def test_a_finding_keeps_notes_and_can_be_checked_again(found, operator, mesh_db):
    url = f"/findings/{Finding.objects.get(address=found[0]).id}/"
    page = post(operator, f"{url}act/", act="note", note="<b>asked</b> the owners")
    assert Activity.objects.get(verb="noted").by == "operator"
    assert "<b>asked</b> the owners" in page.text
    mesh_db.delete(found[0])
    mesh_db.sql("DELETE FROM provider.mesh_node_history")
    post(operator, f"{url}act/", act="check")
    assert statuses()[found[0]] == "resolved"
    assert found[1] in visit(operator, page.link("Next finding")).text


def test_the_export_streams_what_the_filters_give(found, viewer):
    response = viewer.get("/findings/export/", {"store": "portal", "format": "jsonl"})
    assert [json.loads(line)["address"] for line in b"".join(response.streaming_content).splitlines()] == found[:2]
    lines = b"".join(viewer.get("/findings/export/").streaming_content).decode().splitlines()
    assert lines[0].startswith("id,store,rule,severity,status,place,address,keys,target,safe,needs,authors,")
    assert len(lines) == 5


def test_an_unknown_filter_or_a_bad_time_is_refused_by_name_and_changes_nothing(found, operator):
    before = statuses()
    act = {"everything": "on", "act": "ignore", "reason": "known"}
    unknown = ("writer=x", "writer=", "Rule=lost-node", "before=01-02", "after=error+a", "author=a&author=b")
    for bad in (*unknown, "since=yesterday", "prefix=a&prefix=b"):
        name = f"“{bad.partition('=')[0]}”"
        for url in map(reverse, ("inbox", "export")):
            assert name in visit(operator, f"{url}?store=portal&{bad}", 400).text
        for url in map(reverse, ("triage", "prepare", "mute")):
            assert name in post(operator, f"{url}?store=portal&{bad}", 400, **act).text
    assert "“until”" in post(operator, "/findings/triage/", 400, until="soon", **act).text
    assert "one folder" in post(operator, "/findings/mutes/?store=memql&rule=concept-prefix", 400, **act).text
    assert (statuses(), Batch.objects.count(), Mute.objects.count()) == (before, 0, 0)


def test_a_later_page_keeps_working_forms_and_links(found, operator):
    first, second, _ = Finding.objects.filter(severity="error").order_by("position")
    page = visit(operator, "/findings/", store="portal", page_after=first.position)
    assert (first.address in page.text, second.address in page.text) == (False, True)
    assert operator.get(page.link("CSV")).status_code == 200
    for url in page.values("formaction"):
        assert "2 nodes" in post(operator, url, everything="on").text


@pytest.mark.parametrize("filters", [{"rule": "concept-prefix"}, {"prefix": AGENT}, {"after": "2020-01-01"}])
def test_a_filter_lists_a_warning_and_does_not_also_group_it_by_folder(found, viewer, filters):
    assert listed(viewer, **filters).count(WARNED) == 1
    assert not [url for url in visit(viewer, "/findings/", **filters).links() if "folder=" in url]


def test_a_note_is_saved_once_and_only_its_author_or_an_admin_withdraws_it(found, operator, admin, signed_in):
    url = f"/findings/{Finding.objects.get(address=found[0]).id}/act/"
    for text in ("wrong tab", "wrong tab", "another"):
        post(operator, url, act="note", note=text)
    first, second = Activity.objects.order_by("id")
    post(signed_in("colleague", "operator"), url, 403, withdraw=first.id)
    post(operator, url, 400, withdraw="x")
    post(operator, url, 404, withdraw=second.id + 1)
    for client, note in ((operator, first), (operator, first), (admin, second)):
        page = post(client, url, withdraw=note.id)
    assert "wrong tab" not in page.text
    assert list(Activity.objects.order_by("id").values_list("by", "verb", "text")) == [
        *[("operator", "noted", "")] * 2,
        *[(by, "note withdrawn", "") for by in ("operator", "admin")],
    ]


def test_until_today_means_the_rest_of_today(found, operator):
    today = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
    terms = {"everything": "", "act": "ignore", "reason": "later", "until": f"{today:%F}"}
    post(operator, f"/findings/mutes/?store=memql&rule=concept-prefix&folder={AGENT}", **terms)
    post(operator, "/findings/triage/", **terms)
    assert set(Finding.objects.values_list("status", "ignored_until")) == {("ignored", today + timedelta(days=1))}


def test_a_failed_form_leads_back_to_its_page(found, operator, settings, tmp_path):
    url = f"/findings/{Finding.objects.get(address=found[0]).id}/"
    settings.STORES = {**settings.STORES, "portal": StoreConfig("portal", f"host={tmp_path}")}

    def send(status, referer, **data):
        return Page(operator.post(f"{url}act/", data, headers={"Referer": referer}), status)

    assert send(503, f"http://testserver{url}", act="check").links("Try again") == [f"http://testserver{url}"]
    assert send(503, "http://other.invalid/", act="check").links("Try again") == []
    assert send(400, url, act="note", note=" ").links("Back to the form") == [url]
    assert visit(operator, f"{url}act/", 405).links("Go to the overview") == ["/"]
