import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.support.database import Database
from tests.support.planted import AGENT, BATCH_OF_DUPLICATES, GLM, TRAINERS

PATIENT = 30_000


@pytest.fixture
def stores(demo):
    urls = {name: demo.variables[f"IDADMIN_STORE_{name.upper()}_URL"] for name in ("portal", "memql")}
    portal, memql = (Database(name, url, url) for name, url in urls.items())
    with closing(portal), closing(memql):
        yield portal, memql


def sign_off(page, button):
    page.get_by_label("Reason").fill("incident 7")
    page.get_by_role("button", name=button).click()


def undo(page, entry):
    page.goto(entry)
    page.get_by_role("link", name="Undo…").click()
    sign_off(page, "Undo in")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Undo")
    expect(page.get_by_text("In the journal")).to_be_visible()


def test_a_duplicate_is_merged_an_id_is_rekeyed_and_both_are_undone_exactly(page, stores, check_axe):
    portal, memql = stores
    originals = portal.checksums(), memql.checksums()
    ((newest,),) = portal.sql("SELECT content FROM provider.mesh_nodes WHERE path = %s AND version = 4", [GLM])
    portal.sql("LISTEN mesh_node_changes")

    page.goto("/stores/portal/browse/")
    for folder in ("Provider", "OpenRouter", "z-ai"):
        page.locator(".tree").get_by_role("link", name=folder, exact=True).first.click()
    page.locator("tbody.error", has_text="glm-5.3").get_by_role("link").first.click()
    page.get_by_role("link", name="Preview the merge").click()
    expect(page.locator(".renumbered")).to_have_text(["→ 7", "→ 6", "→ 5"])
    check_axe()
    sign_off(page, "Merge in portal")
    expect(page.get_by_text("Checked just now: no fault")).to_be_visible()
    check_axe()
    merge = page.url
    flat = ("Provider/OpenRouter", "z-ai/glm-5.3")
    assert portal.sql("SELECT namespace, id, content FROM provider.mesh_nodes WHERE path = %s", [GLM]) == [
        (*flat, newest)
    ]
    history = portal.sql("SELECT namespace, id, version FROM provider.mesh_node_history WHERE path = %s", [GLM])
    assert sorted(history) == [(*flat, version) for version in (1, 2, 5, 6, 7, 1007)]

    page.get_by_role("searchbox").fill(TRAINERS[0])
    page.keyboard.press("Enter")
    page.locator(".hit a").first.click()
    page.get_by_role("link", name="Preview the rekey").click()
    page.get_by_label("Reason").fill("typed while the search runs")
    expect(page.get_by_text("References that are rewritten")).to_be_visible(timeout=PATIENT)
    expect(page.get_by_label("Reason")).to_have_value("typed while the search runs")
    page.get_by_label("I have judged").check()
    sign_off(page, "Rekey in memql")
    expect(page.get_by_text("A search afterwards found no dangling reference")).to_be_visible(timeout=PATIENT)
    rekey = page.url
    page.goto(f"/stores/memql/node/?path={TRAINERS[0]}")
    expect(page.get_by_role("heading", level=1)).to_contain_text(f"{AGENT}:trainerAgent-{TRAINERS[0][-36:]}")
    assert memql.checksums() != originals[1]

    undo(page, rekey)
    undo(page, merge)
    assert (portal.checksums(), memql.checksums()) == originals
    portal.sql("SELECT 1")
    heard = [notice.payload for notice in portal.connection.notifies(timeout=0.2) if f'"{GLM}"' in notice.payload]
    assert heard
    assert not [payload for payload in heard if "DELETE" in payload]


def test_a_choice_changes_the_preview_and_its_url_and_back_restores_it(page):
    page.goto(f"/stores/portal/repair/?path={GLM}")
    page.get_by_label("Keep numbers").check()
    expect(page.locator(".lanes")).to_contain_text("set aside in the journal")
    expect(page).to_have_url(re.compile("keep_numbers=1"))
    page.reload()
    expect(page.get_by_label("Keep numbers")).to_be_checked()
    page.get_by_role("group", name="The key to keep").get_by_role("radio").last.check()
    expect(page.get_by_text("Yours to judge: key")).to_be_visible()
    page.go_back()
    expect(page.get_by_text("Yours to judge: key")).to_have_count(0)
    expect(page.get_by_role("group", name="The key to keep").get_by_role("radio").first).to_be_checked()


def test_a_typed_id_keeps_the_choice_to_follow_writes(page):
    page.goto(f"/stores/memql/repair/?path={TRAINERS[1]}&follow_writes=1")
    expect(page.get_by_role("button", name="Rekey in memql")).to_be_enabled(timeout=PATIENT)
    page.get_by_label("The full id to use").fill(f"{AGENT}:coach")
    page.get_by_role("button", name="Preview").click()
    expect(page.locator(".lead")).to_contain_text(f"to {AGENT}:coach")
    expect(page.get_by_label("Follow writes")).to_be_checked()


def test_a_repair_is_copied_and_the_next_finding_is_one_key_away(page, check_axe):
    page.goto("/findings/?prefix=Provider/OpenRouter/a")
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Evidence")).to_be_visible()
    check_axe()
    page.keyboard.press("r")
    sign_off(page, "Merge in portal")
    page.get_by_role("button", name="Copy as Markdown").click()
    assert page.evaluate("navigator.clipboard.readText()").startswith(f"### Merge `{BATCH_OF_DUPLICATES[0]}`")
    entry = page.url
    page.keyboard.press("n")
    expect(page.get_by_role("heading", level=1)).to_contain_text(BATCH_OF_DUPLICATES[1])
    undo(page, entry)


def test_ticked_findings_are_repaired_as_a_batch_and_undone(page, stores, check_axe, complaints):
    original = stores[0].checksums()
    page.goto("/findings/?store=portal&prefix=Provider/OpenRouter/google")
    for key in "jxjx":
        page.keyboard.press(key)
    check_axe()
    page.get_by_role("button", name="Repair…").click()
    expect(page.get_by_text("Repair 2 nodes in portal")).to_be_visible()
    check_axe()
    page.get_by_label("At most this many").fill("50")
    page.get_by_label("Reason").fill(" ")
    page.get_by_role("button", name="Start in portal").click()
    expect(page.get_by_role("alert")).to_contain_text("reason")
    complaints.clear()
    expect(page.get_by_label("At most this many")).to_have_value("50")
    sign_off(page, "Start in portal")
    page.get_by_role("link", name="Undo the batch").click(timeout=PATIENT)
    assert stores[0].checksums() != original
    check_axe()
    sign_off(page, "Undo in portal")
    expect(page.get_by_text("took back 2 repairs; 0 refused")).to_be_visible(timeout=PATIENT)
    assert stores[0].checksums() == original
    page.goto("/repairs/")
    check_axe()
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.get_by_role("columnheader", name="Address").last.bounding_box()["width"] > 150


def test_an_audit_shows_its_progress_and_then_its_result(page, check_axe):
    page.goto("/")
    card = page.get_by_role("region", name="memql")
    expect(card).to_contain_text("Connected to a memql store")
    check_axe()
    card.get_by_role("button", name="Audit gently").click()
    expect(card.get_by_role("progressbar")).to_be_visible()
    expect(card).to_contain_text("2 audits since", timeout=PATIENT)
