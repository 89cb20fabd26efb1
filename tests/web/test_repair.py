import json

from django.utils import timezone

from idadmin.jobs.models import Job
from idadmin.web.render import links
from tests.support.forms import post, sign_off, work
from tests.support.incidents import AGENT, LONG_AGO, audit, duplicate, legacy, model
from tests.support.reading import AWKWARD_IDS, fragment, visit

KEYS = "SELECT namespace, id FROM provider.mesh_nodes"


def preview(client, address, store="portal", **choices):
    return visit(client, links.store_url(store, "repair", path=address, **choices))


def test_any_id_is_merged_and_undone_through_its_pages(portal, mesh_db, operator):
    paths = [duplicate(mesh_db, id) for id in AWKWARD_IDS]
    before = mesh_db.checksums()
    for path in paths:
        entry = sign_off(operator, preview(operator, path))
        assert "Checked just now: no fault" in entry.text
        assert "<script>alert" not in entry.html
        sign_off(operator, visit(operator, entry.link("Undo")))
    assert (len(portal.journal.entries()), mesh_db.checksums()) == (2 * len(paths), before)


def test_a_double_submit_applies_once_and_a_replay_after_undo_is_refused(portal, mesh_db, operator):
    page = preview(operator, duplicate(mesh_db))
    entry = sign_off(operator, page)
    assert "Nothing ran a second time" in sign_off(operator, page).text
    sign_off(operator, visit(operator, entry.link("Undo")))
    assert "was applied and then undone" in sign_off(operator, page, 409).text
    assert len(mesh_db.sql(KEYS)) == 2


def test_a_stale_plan_gives_a_fresh_preview_and_keeps_the_reason(portal, mesh_db, operator):
    page = preview(operator, duplicate(mesh_db))
    model(mesh_db, "m", version=7, at=None)
    before = mesh_db.checksums()
    fresh = sign_off(operator, page, 409, reason="typed with care")
    assert "Nothing was applied" in fresh.text
    assert "typed with care" in fresh.text
    assert mesh_db.checksums() == before
    assert "Checked just now" in sign_off(operator, fresh).text


def test_the_operators_choices_are_what_is_applied(portal, mesh_db, operator):
    mesh_db.save("Provider/a", "b", 1, {"from": "first"}, at=LONG_AGO)
    mesh_db.save("Provider", "a/b", 1, {"from": "second"})
    page = preview(operator, "Provider/a/b")
    assert "not safe" in sign_off(operator, page, 409, judged="").text
    url = links.store_url(
        "portal", "repair", path="Provider/a/b", to='["Provider", "a/b"]', content_from='["Provider/a", "b"]'
    )
    assert "<html" not in fragment(operator, url).html
    sign_off(operator, visit(operator, url))
    assert mesh_db.sql("SELECT namespace, content FROM provider.mesh_nodes") == [("Provider", {"from": "first"})]


def test_a_healthy_node_is_offered_its_other_keys(portal, mesh_db, operator):
    mesh_db.save("Provider/a", "b", 1, {})
    sign_off(operator, visit(operator, preview(operator, "Provider/a/b").link("Provider, a/b")))
    assert mesh_db.sql(KEYS) == [("Provider", "a/b")]


def test_a_rekey_waits_for_its_references_and_reports_what_is_left(memql, memql_db, operator):
    old = legacy(memql_db, apiKey="sk-hush")
    memql_db.append(AGENT, f"{AGENT}:boss", {"team": old, "note": f"ask {old}", old: 1}, at=LONG_AGO)
    waiting = preview(operator, old, "memql")
    assert "has not finished" in sign_off(operator, waiting, 409).text
    work()
    page = preview(operator, old, "memql")
    assert "References that are rewritten1" in page.text.replace(" 1", "1")
    assert "sk-hush" not in page.html
    entry = sign_off(operator, page)
    work()
    text = visit(operator, entry.path).text
    assert text.index("Dangling references") < text.index("object key") < text.index("Harmless matches")


def test_references_that_are_written_after_the_search_follow_a_repair_and_its_undo(memql, memql_db, operator):
    old, named = legacy(memql_db), """SELECT DISTINCT payload ->> 'team' FROM "MemoryNodes" WHERE payload ? 'team'"""
    preview(operator, old, "memql")
    work()
    page = preview(operator, old, "memql")
    assert "follow too" in page.text
    memql_db.append(AGENT, f"{AGENT}:recent", {"team": old})
    entry = sign_off(operator, page)
    assert memql_db.sql(named) == [(f"{AGENT}:a1",)]
    memql_db.append(AGENT, f"{AGENT}:back-dated", {"team": old}, at=LONG_AGO)
    work()
    assert "1 more row followed" in visit(operator, entry.path).text
    memql_db.append(AGENT, f"{AGENT}:last", {"team": old})
    post(operator, f"{entry.path}references/")
    work()
    assert memql_db.sql(named) == [(f"{AGENT}:a1",)]
    memql_db.append(AGENT, f"{AGENT}:since", {"team": f"{AGENT}:a1"})
    assert "has not finished" in sign_off(operator, visit(operator, entry.link("Undo")), 409).text
    work()
    sign_off(operator, visit(operator, entry.link("Undo")))
    assert memql_db.sql(named) == [(old,)]


def test_an_id_that_the_operator_types_is_checked_by_the_rules(memql, memql_db, operator):
    memql_db.append(AGENT, f"{AGENT}:", {}, at=LONG_AGO)
    assert "typed" in preview(operator, f"{AGENT}:", "memql").values("name")
    assert "plan" not in preview(operator, f"{AGENT}:", "memql", typed=f"default:{AGENT}:x").values("name")
    preview(operator, f"{AGENT}:", "memql", typed=f" {AGENT}:x ")
    work()
    sign_off(operator, preview(operator, f"{AGENT}:", "memql", typed=f" {AGENT}:x "))
    assert memql_db.sql('SELECT id FROM "MemoryNodes" WHERE concept = %s', [AGENT]) == [(f"{AGENT}:x",)]


def test_an_undo_after_later_writes_offers_to_keep_them(portal, mesh_db, operator):
    entry = sign_off(operator, preview(operator, duplicate(mesh_db)))
    model(mesh_db, "m", version=2000, at=None)
    refused = visit(operator, entry.link("Undo"))
    sign_off(operator, visit(operator, refused.link("Preview an undo that keeps")))
    assert mesh_db.sql("SELECT max(content->>'revision') FROM provider.mesh_nodes") == [("2000",)]


def test_a_viewer_and_a_read_only_store_get_the_preview_alone(portal, mesh_db, viewer, operator, add_store):
    path = duplicate(mesh_db)
    sign_off(viewer, preview(viewer, path), 403)
    add_store("portal", mesh_db, writable=False)
    assert "portal is read-only" in sign_off(operator, preview(operator, path), 409).text
    assert len(mesh_db.sql(KEYS)) == 2


def test_an_approval_goes_from_one_operator_to_another(
    transactional_db, add_store, mesh_db, operator, signed_in, admin
):
    store, second = add_store("portal", mesh_db, approval=True), signed_in("second", "operator")
    page = preview(operator, duplicate(mesh_db))
    assert "has to approve" in sign_off(operator, page, 409).text
    sign_off(operator, page, 403, act="override")
    sign_off(operator, page, act="ask")
    assert "Nobody approves their own" in sign_off(operator, page, 409, act="approve").text
    asked = next(url for url in visit(second, "/repairs/").links() if "/repair/" in url)
    sign_off(second, visit(second, asked), act="approve")
    entry = sign_off(operator, page)
    assert "Approved by second" in entry.text
    assert "overridden in an emergency" in sign_off(admin, visit(admin, entry.link("Undo")), act="override").text
    assert [entry.override for entry in store.journal.entries()] == [True, False]


def test_a_repair_is_copied_as_markdown_in_which_text_stays_text(portal, mesh_db, operator):
    entry = sign_off(operator, preview(operator, duplicate(mesh_db, "`x`")), reason="<img src=x> [a](b)\n# c")
    markdown = json.loads(entry.values("data-copy")[0])
    assert markdown.startswith("### Merge `` Provider/Router/vendor/`x` ``\n")
    assert "- **Reason:** \\<img src=x\\> \\[a\\](b)\\<U+000A\\>\\# c\n" in markdown


def test_a_batch_goes_from_the_inbox_to_its_undo(portal, mesh_db, operator):
    for name in "abc":
        duplicate(mesh_db, name)
    before = mesh_db.checksums()
    audit(portal)
    page = post(operator, "/repairs/batches/?store=portal", everything="")
    assert "Repair 3 nodes in portal" in page.text
    assert "above 0" in sign_off(operator, page, 409, rate="0").text
    assert mesh_db.checksums() == before
    sign_off(operator, page, rate="100")
    work()
    done = visit(operator, page.path)
    assert "Repaired 3" in done.text
    undoing = sign_off(operator, visit(operator, done.link("Undo the batch")))
    work()
    assert "took back 3 repairs; 0 refused" in visit(operator, undoing.path).text
    assert mesh_db.checksums() == before


def test_a_search_that_fails_is_shown_and_not_repeated_at_once(memql, memql_db, operator):
    old = legacy(memql_db)
    preview(operator, old, "memql")
    Job.objects.update(status="failed", note="The store was busy.", finished=timezone.now())
    page = preview(operator, old, "memql")
    assert "did not finish. The store was busy." in page.text
    assert "has not finished" in sign_off(operator, page, 409).text
    assert Job.objects.count() == 1


def test_a_title_labels_what_is_invisible_in_an_address(portal, mesh_db, operator):
    path = duplicate(mesh_db, "a\u202eb")
    entry = sign_off(operator, preview(operator, path))
    for url in (links.repair_url("portal", path), entry.path, entry.link("duplicate-path")):
        assert "a&lt;U+202E&gt;b" in operator.get(url).text.partition("</title>")[0]
