"""Restoring one version and rolling back a query, by clicks on the demo. Both are undone, as other tests read these."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_repair import PATIENT, sign_off, stores, undo  # noqa: F401

INVOICE = {"portal": "Acme/Billing/Invoices/INV-1002", "memql": "v1:billing:invoice:1002"}
both = pytest.mark.parametrize("store", INVOICE)


@pytest.fixture
def db(stores, store):  # noqa: F811
    return dict(zip(INVOICE, stores, strict=True))[store]


@both
def test_a_version_is_restored(page, check_axe, store, db):
    before = db.checksums()
    page.goto(f"/stores/{store}/node/?path={INVOICE[store]}")
    page.locator("#history [data-row] a").first.click()
    expect(page.get_by_role("link", name="Back to the node")).to_be_visible()
    expect(page.get_by_role("link", name="Restore this version")).to_have_count(0)
    page.go_back()
    page.locator("#history [data-row]").last.get_by_role("link").first.click()
    page.get_by_role("link", name="Restore this version").click()
    expect(page.locator("section", has_text="What changes")).to_contain_text("overdue")
    check_axe()
    page.get_by_label("Back to the state of").fill("2001-01-01")
    page.keyboard.press("Enter")
    expect(page.get_by_text("A revert never deletes.")).to_be_visible()
    check_axe()
    page.get_by_label("another time").fill("2d")
    page.keyboard.press("Enter")
    sign_off(page, f"Revert in {store}")
    expect(page.get_by_text("In the journal")).to_be_visible()
    entry = page.url
    page.goto(f"/stores/{store}/node/?path={INVOICE[store]}")
    expect(page.locator("#history [data-row]")).to_have_count(3)
    expect(page.locator("#history [data-row]").first).to_contain_text("idadmin")
    undo(page, entry)
    assert db.checksums() == before


@both
def test_a_writers_night_is_rolled_back(page, check_axe, complaints, store, db):
    before = db.checksums()
    page.goto(f"/stores/{store}/query/?q=author:billing-v2 after:24h")
    page.get_by_role("link", name="Roll back…").click()
    time = page.get_by_label("Back to the state of")
    suggested = time.input_value()
    time.fill("tomorrow")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("year-month-day")
    check_axe()
    complaints.clear()
    time.fill(suggested)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Revert 12 nodes")).to_be_visible(timeout=PATIENT)
    expect(page.locator(".changes li", has_text="status")).to_contain_text("12 nodes", timeout=PATIENT)
    sign_off(page, "Start")
    page.get_by_role("link", name="Undo the batch…").click(timeout=PATIENT)
    assert db.checksums() != before
    with page.context.new_page() as other:
        other.goto(f"/stores/{store}/query/?q=type:invoice content.status=overdue")
        expect(other.get_by_text("No node matches.")).to_be_visible()
    sign_off(page, "Undo")
    expect(page.locator(".running")).to_have_count(0, timeout=PATIENT)
    assert db.checksums() == before
