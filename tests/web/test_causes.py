"""Findings by rule and writer: on the overview, in the inbox and in its exports."""

import json
from datetime import timedelta
from urllib.parse import urlencode

import pytest
from django.utils import timezone

from idadmin.accounts.roles import Actor, Role
from idadmin.findings.models import Finding
from idadmin.repairs import approvals
from tests.support.forms import post
from tests.support.incidents import audit, duplicate, model, repair, statuses, stray
from tests.support.reading import visit
from tests.web.test_inbox import listed

BOT = 'Deploy "é" & co'


def write(db, name, by, at, version=2):
    return model(db, name, "Provider/Router/vendor", version, at, by=by)


@pytest.fixture
def deploy(portal, mesh_db):
    """Ada owns four nodes. A deploy has just split two, and the others were split long ago."""
    for name in "abcd":
        model(mesh_db, name, by="ada")
    now = timezone.now()
    paths = [
        write(mesh_db, "a", BOT, now - timedelta(hours=1)),
        write(mesh_db, "b", BOT, now - timedelta(hours=2)),
        write(mesh_db, "c", "catalog-sync", "2025-02-01T00:00Z"),
        write(mesh_db, "d", None, "2025-03-01T00:00Z"),
    ]
    audit(portal)
    return paths


def exported(client, url):
    return [json.loads(line) for line in b"".join(client.get(url).streaming_content).splitlines()]


def test_the_inbox_and_its_export_filter_and_sort_by_the_faulty_write(deploy, viewer):
    a, b, c, d = deploy
    for filters, expected in [
        ({"author": BOT}, [a, b]),
        ({"author": ' "Catalog-Sync" '}, [c]),
        ({"author": "(none)"}, [d]),
        ({"author": "ada"}, []),
        ({"author": "catalog"}, []),
        ({"after": "2025-03-01"}, [a, b, d]),
        ({"before": "2025-03-01"}, [c]),
        ({"after": "2025-02-02", "before": "2025-04-01"}, [d]),
        ({"sort": "time"}, [c, d, b, a]),
        ({"sort": "-time", "author": BOT}, [a, b]),
        ({"sort": "author"}, [d, c, a, b]),
        ({"sort": "-author"}, [a, b, c, d]),
    ]:
        assert listed(viewer, **filters) == expected, filters
        records = exported(viewer, f"/findings/export/?format=jsonl&{urlencode(filters)}")
        assert [record["address"] for record in records] == expected, filters
    assert (records[2]["authors"], records[2]["last_written"]) == (["catalog-sync"], "2025-02-01T00:00:00+00:00")
    assert "earlier than" in visit(viewer, "/findings/", 400, after="2025-02-01", before="2025-01-01").text
    assert "takes: author" in visit(viewer, "/findings/", 400, sort="size").text


def test_who_began_a_faulty_key_stays_its_writer(deploy, portal, mesh_db, viewer):
    write(mesh_db, "c", "grace", "2025-06-01T00:00Z", version=3)
    audit(portal)
    assert listed(viewer, author="catalog-sync") == listed(viewer, author="grace") == [deploy[2]]


def test_a_group_is_opened_exported_and_triaged_from_the_overview(deploy, operator):
    a, b, c, d = deploy
    page = visit(operator, "/")
    urgent = page.text.partition("Connecting")[0]
    assert f"{BOT} duplicate-path in portal 2 findings" in urgent
    assert "catalog-sync" not in urgent
    assert "2 unresolved" in visit(operator, page.link(BOT)).text
    assert [record["address"] for record in exported(operator, page.link("CSV") + "&format=jsonl")] == [a, b]
    form = next(url for url in page.values("action") if "triage" in url)
    back = post(operator, form, everything="", act="ignore", reason="rolled back", back="/")
    assert (back.path, statuses()) == ("/", {a: "ignored", b: "ignored", c: "new", d: "new"})
    assert "Writing faults now" not in back.text
    assert post(operator, form, everything="", act="open", back="//other.invalid/").path == "/findings/"


def test_the_overview_leads_with_regressions_and_approvals(portal, mesh_db, viewer):
    assert "Not fully checked: portal" in visit(viewer, "/").text
    path = duplicate(mesh_db)
    audit(portal)
    repair(portal, path)
    audit(portal)
    stray(mesh_db, "m", 9)
    audit(portal)
    approvals.ask(Actor("ada", Role.OPERATOR), "portal", approvals.Consent("plan-1", "why"), "Merge it.", "/x/")
    page = visit(viewer, "/")
    urgent = page.text.partition("Connecting")[0]
    assert all(words in urgent for words in ("Regressed", "catalog-sync", "Waiting for approval", "Merge it."))
    assert "status=regressed" in page.link("catalog-sync")
    approvals.approve(Actor("grace", Role.OPERATOR), "plan-1")
    assert "Merge it." not in visit(viewer, "/").text


def test_the_next_finding_keeps_the_filter_also_past_a_note_and_a_repair(deploy, portal, operator):
    a, b, c, _ = deploy
    page = visit(operator, visit(operator, "/findings/", after="2025-04-01", sort="time").link(b))
    page = post(operator, page.values("action")[0], act="note", note="seen")
    page = visit(operator, page.link("Next finding"))
    assert (a in page.text, c in page.text) == (True, False)
    entry = repair(portal, a).entry
    Finding.objects.get(address=a).trail.create(by="tester", verb="repaired", entry=entry.id)
    following = visit(operator, f"/stores/portal/journal/{entry.id}/").link("Next finding")
    assert following == f"/findings/{Finding.objects.get(address=b).id}/?after=2025-04-01&sort=time"
