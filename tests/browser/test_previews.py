"""Two people at one request, and a preview under quick hands and a bad network."""

import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from idadmin.demo.samples.concepts import SPACE
from idadmin.demo.samples.production import RELAY
from idadmin.demo.writers import append, save
from tests.browser.test_repair import PATIENT, sign_off
from tests.support.planted import AGENT, GLM


@pytest.fixture(scope="module")
def colleague(browser, demo):
    with browser.new_context(base_url=demo.address) as context:
        page = context.new_page()
        page.goto(demo.awaits(r"private window:\n(\S+)\n")[1])
        yield page


def button(page, name):
    return page.get_by_role("button", name=name)


def test_a_request_is_declined_goes_stale_and_is_approved(page, colleague, demo, check_axe):
    page.goto(f"/stores/production/repair/?path={RELAY}/house/small-1")
    sign_off(page, "Ask for approval")
    colleague.goto("/repairs/")
    colleague.get_by_label("Why not?").fill("Not before the fix")
    colleague.keyboard.press("Enter")
    expect(colleague.get_by_text("The request was declined")).to_be_visible()
    page.reload()
    expect(page.get_by_role("status")).to_contain_text("Not before the fix")
    sign_off(page, "Ask for approval")
    check_axe()
    with closing(demo.connect("production")) as db:
        save(db, f"{RELAY}/house", "small-1", 3, {"id": "house/small-1"}, node_type="LanguageModel")
    colleague.goto("/repairs/")
    colleague.locator(".hit", has_text="stale").get_by_role("link").click()
    expect(colleague.get_by_role("status")).to_contain_text("The request is stale")
    page.goto("/repairs/")
    check_axe()


def test_a_batch_is_approved_at_a_rate_and_written_up(page, colleague, check_axe):
    page.goto(f"/findings/?store=production&prefix={RELAY}/house/large")
    for key in "jxjx":
        page.keyboard.press(key)
    button(page, "Repair…").click()
    page.get_by_label("Reason").fill("incident 7")
    rate = page.get_by_label("At most this many")
    rate.fill("20")
    rate.press("Enter")
    expect(button(page, "Withdraw")).to_be_visible()
    rate.press("Enter")  # An admin's only button is now the one for emergencies.
    colleague.goto(page.url)
    expect(colleague.get_by_text("At most 20 a second")).to_be_visible()
    button(colleague, "Approve").click()
    expect(colleague.get_by_text("You approved this")).to_be_visible()
    expect(button(colleague, "Start in")).to_have_count(0)
    page.reload()
    expect(rate).to_have_value("20")
    rate.fill("0.01")
    rate.press("Enter")
    button(page, "Stop").click()
    expect(button(page, "Resume in")).to_be_visible(timeout=PATIENT)
    expect(rate).to_have_value("0.01")
    rate.fill("20")
    rate.press("Enter")
    expect(page.get_by_role("link", name="Undo the batch")).to_be_visible(timeout=PATIENT)
    page.get_by_role("link", name="Report").click()
    expect(page.get_by_role("article")).to_contain_text("approved by colleague")
    check_axe()
    button(page, "Copy as Markdown").click()
    assert "at up to 20 a second" in page.evaluate("navigator.clipboard.readText()")
    with page.expect_download() as download:
        page.get_by_role("link", name="Addresses").click()
    assert download.value.path().read_text() == f"{RELAY}/house/large-1\n{RELAY}/house/large-2\n"


def test_a_choice_that_was_not_previewed_cannot_be_applied(page, complaints):
    def choose_in_vain():
        with page.expect_event("requestfailed"):
            page.get_by_label("Keep numbers").check()
        expect(page.get_by_text("have not been previewed")).to_be_visible()

    page.goto(f"/stores/portal/repair/?path={GLM}")
    page.route("**/repair/**", lambda route: route.abort())
    choose_in_vain()
    expect(button(page, "Merge in portal")).to_be_disabled()
    button(page, "Discard them").click()
    expect(button(page, "Merge in portal")).to_be_enabled()
    choose_in_vain()
    page.unroute("**/repair/**")
    button(page, "Show their plan").click()
    expect(page.locator(".lanes")).to_contain_text("set aside in the journal")
    expect(button(page, "Merge in portal")).to_be_enabled()
    complaints.clear()


def test_a_second_quick_choice_counts_too(page, complaints):
    page.goto(f"/stores/portal/repair/?path={GLM}")
    page.get_by_label("Reason").fill("typed first")
    page.route("**/repair/**", lambda route: None, times=1)  # The first answer never comes.
    with page.expect_request("**/repair/**"):
        page.get_by_label("Keep numbers").check()
    page.get_by_role("group", name="The key to keep").get_by_role("radio").last.check()
    expect(page.get_by_text("Yours to judge: key")).to_be_visible()
    expect(page).to_have_url(re.compile("keep_numbers=1"))
    expect(page.get_by_label("Reason")).to_have_value("typed first")
    complaints.clear()  # htmx logs the request that it has aborted.


def test_a_search_ends_without_disturbing_and_a_typed_id_keeps_the_content(page, demo):
    with closing(demo.connect("memql")) as db:
        append(db, AGENT, f"{AGENT}:twin", {"name": "Older"}, at="2025-01-01T00:00Z")
        append(db, AGENT, f"default:{AGENT}:twin", {"name": "Newer"}, at="2025-02-01T00:00Z")
    held = []
    page.route("**/jobs/**", lambda route: held.append(route))
    page.goto(f"/stores/memql/repair/?path={AGENT}:twin")
    older = page.get_by_role("group", name="The content to keep").locator(f"[value='[\"{AGENT}:twin\"]']")
    page.get_by_label("I have judged").check()
    page.get_by_text("The SQL").click()
    typed = page.get_by_label("The full id to use")
    typed.press_sequentially("sole")
    typed.press("ArrowLeft")
    page.unroute("**/jobs/**")
    expect(page.get_by_text("Searching for references")).to_have_count(0, timeout=PATIENT)
    page.keyboard.type("d")
    expect(typed).to_have_value("solde")
    expect(page.get_by_label("I have judged")).to_be_checked()
    expect(page.locator("details[open]", has_text="The SQL")).to_have_count(1)
    expect(button(page, "Merge in memql")).to_be_disabled()
    older.check()
    expect(page).to_have_url(re.compile("content_from"))
    typed.press("Enter")
    expect(page.locator(".lead")).to_contain_text(f"{AGENT}:solde")
    expect(older).to_be_checked()


def test_two_tenants_are_kept_apart(page, demo, check_axe):
    with closing(demo.connect("memql")) as db:
        for tenant in ("east", "west"):
            append(db, SPACE, f"{tenant}:{SPACE}:lobby", {"name": tenant}, at=f"2025-01-0{1 + (tenant == 'west')}")
        page.goto(f"/stores/memql/repair/?path={SPACE}:lobby")
        expect(page.get_by_role("group", name="give another id").locator(":checked")).to_have_count(0)
        check_axe()
        page.get_by_role("radio", name="Only east").check()
        page.get_by_label("The full id to use").fill("lobby")
        page.keyboard.press("Enter")
        expect(page.get_by_text("would merge the others too")).to_be_visible()
        page.get_by_label("The full id to use").fill("east-lobby")
        page.keyboard.press("Enter")
        expect(button(page, "Rekey in memql")).to_be_enabled(timeout=PATIENT)
        expect(page.get_by_role("radio", name="Only east")).to_be_checked()
        page.get_by_label("I have judged").check()
        sign_off(page, "Rekey in memql")
        expect(page.get_by_text("In the journal")).to_be_visible()
        stored = db.execute("""SELECT id, payload->>'name' FROM "MemoryNodes" WHERE id LIKE '%lobby'""").fetchall()
    assert set(stored) == {(f"{SPACE}:east-lobby", "east"), (f"west:{SPACE}:lobby", "west")}
