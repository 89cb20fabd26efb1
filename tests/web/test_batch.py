import re

from idadmin.repairs.batch import outcomes
from idadmin.repairs.models import Batch, Item
from idadmin.web.views.repairs import batch_parts
from tests.support.forms import post, sign_off, work
from tests.support.incidents import AGENT, audit, duplicate, legacy, overwritten
from tests.support.reading import Page, fragment, visit
from tests.support.stores import day

POLL = {"HX-Request": "true", "HX-Trigger": "lists"}
FROZEN = "ALTER TABLE provider.mesh_nodes ADD CHECK (id <> 'vendor/b') NOT VALID"


def test_a_preview_lists_what_it_left_out_and_is_made_again_with_other_decisions(portal, mesh_db, operator):
    path = overwritten(mesh_db, "a", note="<script>")
    audit(portal)
    empty = post(operator, "/repairs/batches/?author=deploy-7", everything="")
    assert f"{path} Yours to judge: key" in visit(operator, empty.link("Yours to judge")).text
    newest = post(operator, f"{empty.path}again/", accept="key")
    assert "enabled: true → false in 1 node" in newest.text
    assert "<script>" not in newest.html
    assert "first-secret" not in newest.html
    kept = post(operator, f"{newest.path}again/", accept="key", content_from="kept")
    assert "true → false" not in kept.text
    checked = [each["value"] for _, each in visit(operator, kept.link(path)).elements if "checked" in each]
    assert checked == ['["Acme", "jobs/a"]'] * 2
    post(operator, f"{kept.path}again/", 400, content_from="oldest")


def test_a_sum_that_is_cut_short_goes_on_by_itself_and_names_a_store_that_fails(portal, mesh_db, operator, monkeypatch):
    overwritten(mesh_db, "a"), overwritten(mesh_db, "b")
    audit(portal)
    monkeypatch.setattr(batch_parts, "FIRST_SECONDS", 0)
    page = post(operator, "/repairs/batches/", everything="", accept="key")
    assert "Compared 1 of 2 nodes" in page.text
    [more] = page.values("hx-get")
    assert "true → false in 2 nodes" in fragment(operator, more).text
    monkeypatch.setattr(batch_parts, "PAGE_SECONDS", 0)
    with mesh_db.connect() as other, other.transaction():
        other.execute("LOCK acme.mesh_nodes")
        assert "Compared 0 of 2" in fragment(operator, more).text


def test_items_show_and_sort_by_author_and_time_in_both_directions(memql, memql_db, operator):
    writes = {f"n{number}": (f"writer-{number % 3}", day(number * 7 % 60)) for number in range(60)}
    for name, (author, at) in writes.items():
        memql_db.append(AGENT, f"default:{AGENT}:{name}", {}, by=author, at=at)
    audit(memql)
    preview = post(operator, "/repairs/batches/", everything="")

    def listed(page):
        return re.findall(r'id="item-\d+" href="[^"]*:(n\d+)', page.html)

    for sort, part, descends in (("author", 0, False), ("-time", 1, True)):
        first = visit(operator, preview.path, sort=sort)
        second = visit(operator, first.link("Next"))
        values = [writes[name][part] for name in listed(first) + listed(second)]
        assert values == sorted((write[part] for write in writes.values()), reverse=descends)
        assert listed(visit(operator, second.link("Previous"))) == listed(first)
    assert "writer-1 2026-01-08 00:00" in preview.text
    visit(operator, preview.path, 400, sort="size")


def test_accepted_needs_count_under_the_safe_filter(memql, memql_db, operator):
    legacy(memql_db, "a1"), legacy(memql_db, "a2", "north")
    audit(memql)
    assert "Repair 1 node " in post(operator, "/repairs/batches/?safe=yes", everything="").text
    assert "Repair 2 nodes" in post(operator, "/repairs/batches/?safe=yes", everything="", accept="tenant").text


def test_all_that_match_need_no_store_unless_they_are_in_several(portal, mesh_db, memql, memql_db, operator):
    duplicate(mesh_db), legacy(memql_db)
    audit(portal), audit(memql)
    assert "1 node in portal" in post(operator, "/repairs/batches/?rule=duplicate-path", everything="").text
    assert "memql and portal" in post(operator, "/repairs/batches/", 400, everything="").text
    assert "No finding matches" in post(operator, "/repairs/batches/?prefix=none", 400, everything="").text


def test_outcomes_show_while_it_runs_and_a_failure_is_never_done(portal, mesh_db, operator, monkeypatch):
    for name in "ab":
        duplicate(mesh_db, name)
    audit(portal)
    mesh_db.sql(FROZEN)
    page = sign_off(operator, post(operator, "/repairs/batches/", everything=""), rate="0.9")
    assert "every 1s" in page.values("hx-trigger")
    polled, save = [], outcomes.save

    def save_and_poll(*arguments):
        save(*arguments)
        polled.append(Page(operator.get(page.path, headers=POLL)).text)

    monkeypatch.setattr(outcomes, "save", save_and_poll)
    work()
    assert "Pending 1 Repaired 1" in polled[0]
    assert operator.get(page.path, headers=POLL)["HX-Refresh"] == "true"
    assert Batch.objects.get().tally() == {Item.Outcome.FAILED: 1, Item.Outcome.REPAIRED: 1}
    for shown in (visit(operator, page.path), visit(operator, "/repairs/")):
        assert '"badge error">ended with 1 failed' in shown.html
