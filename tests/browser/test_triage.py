from playwright.sync_api import expect

WARNINGS = "/findings/?store=memql&rule=kind-prefix"


def test_back_after_an_ignore_ticks_nothing_and_a_double_click_saves_one_note(page, check_axe):
    page.goto(WARNINGS)
    ticks = page.get_by_label("Tick this finding")
    count = ticks.count()
    ticks.first.check()
    form = page.locator("form.ticks")
    form.get_by_label("Why it can be ignored").fill("ours")
    form.get_by_label("until").fill(form.get_by_label("until").get_attribute("min"))
    form.get_by_role("button", name="Ignore").click()
    expect(ticks).to_have_count(count - 1)
    page.go_back()
    expect(ticks).to_have_count(count - 1)
    expect(form.locator(":checked")).to_have_count(0)

    page.goto(f"{WARNINGS}&status=ignored")
    form.locator("[data-open]").click()
    page.get_by_label("Note").fill("asked the owners")
    page.get_by_role("button", name="Add the note").dblclick()
    expect(page.get_by_text("asked the owners")).to_have_count(1)
    check_axe()
    page.get_by_role("button", name="Withdraw").click()
    expect(page.get_by_text("This note was withdrawn.")).to_be_visible()
    page.get_by_role("button", name="Stop ignoring").click()
    expect(page.get_by_role("status")).to_contain_text("1 finding")


def test_a_group_on_the_overview_leads_to_its_triage_and_its_batch(page, check_axe):
    page.goto("/")
    group = page.locator(".cause").first
    group.get_by_role("button", name="Triage…").click()
    expect(group.get_by_label("Why it can be ignored")).to_be_visible()
    check_axe()
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Repair…").first.click()
    expect(page.locator("#batch").get_by_role("button", name="Preview").first).to_be_visible()
    expect(page.locator(".cause")).to_have_count(1)
