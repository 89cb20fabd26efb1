from playwright.sync_api import expect

from tests.support.planted import BATCH_OF_DUPLICATES


def test_a_changed_decision_must_be_previewed_before_the_batch_can_start(page, check_axe):
    page.goto(f"/findings/?prefix={BATCH_OF_DUPLICATES[-1]}")
    page.get_by_label("that match").check()
    page.get_by_role("button", name="Repair…").click()
    start, kept = page.get_by_role("button", name="Start in portal"), page.get_by_label("The kept key's")
    expect(page.locator("#changes ins").first).to_be_visible()
    check_axe()
    kept.check()
    expect(start).to_be_disabled()
    page.get_by_role("button", name="Preview again").click()
    expect(page.locator("#changes")).to_contain_text("No field of the content changes")
    expect(start).to_be_enabled()
    page.go_back()
    expect(kept).not_to_be_checked()
    expect(start).to_be_enabled()
