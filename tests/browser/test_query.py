"""The four everyday questions, answered by clicks on the demo."""

import json

import pytest
from playwright.sync_api import expect

INVOICES = "/stores/portal/query/?q=under:Acme/Billing/Invoices"


def nodes(page):
    return page.locator("#matches [data-open]")


def terms(page):
    return page.get_by_role("searchbox", name="Terms")


@pytest.mark.parametrize("store", ["portal", "memql"])
def test_what_did_a_writer_write_last_night(page, check_axe, store):
    page.goto(f"/stores/{store}/browse/")
    page.keyboard.press("q")
    terms(page).fill("type:invoice")
    page.keyboard.press("Enter")
    page.locator(".legend").get_by_role("link", name="billing-v2").click()
    expect(nodes(page)).to_have_count(24)
    page.get_by_role("link", name="Last 24 hours").click()
    expect(terms(page)).to_have_value("type:invoice author:billing-v2 after:24h")
    expect(nodes(page)).to_have_count(12)
    expect(page.locator("#writes")).to_contain_text("12 writes to 12 nodes.")
    page.locator(".unfold").first.click()
    page.locator("summary", has_text="SQL").click()
    expect(page.locator(".statements pre")).to_contain_text("billing-v2")
    check_axe()
    page.go_back()
    expect(nodes(page)).to_have_count(24)


def test_which_invoices_are_overdue(page):
    page.goto("/stores/portal/node/?path=Acme/Billing/Invoices/INV-1002")
    page.get_by_role("link", name="Find nodes with this content.status").click()
    page.get_by_role("link", name="Invoice", exact=True).first.click()
    expect(terms(page)).to_have_value("content.status=overdue type:Invoice")
    page.keyboard.press("j")
    page.keyboard.press("o")
    page.get_by_role("link", name="Show content.total.amount as a column").click()
    page.get_by_label("Add a column").fill("due")
    page.keyboard.press("Enter")
    expect(page.locator("#matches th").nth(2)).to_contain_text("content.due")
    with page.expect_download() as download:
        page.get_by_role("link", name="JSON lines").click()
    rows = [json.loads(line) for line in download.value.path().read_text().splitlines()]
    assert (
        [row["key"][1] for row in rows] == nodes(page).all_inner_texts() == [f"INV-{n}" for n in range(1002, 1049, 4)]
    )
    assert rows[0]["content.total.amount"] == 913


def test_what_was_deleted_here(page):
    page.goto("/stores/portal/browse/?path=Acme/Billing")
    page.get_by_role("link", name="Query this folder").click()
    page.get_by_role("link", name="Deleted", exact=True).click()
    expect(nodes(page)).to_have_text(["INV-1004", "INV-1001", "INV-1013", "INV-1025", "INV-1037"])
    expect(page.locator("#matches .badge.deleted")).to_have_count(5)


def test_what_refers_to_this(page):
    page.goto("/stores/memql/query/?q=refers:v1:billing:customer:kestrel-air")
    expect(nodes(page)).to_have_text(["1003", "1007", "1011", "1020", "1024", "1033", "1041"])
    expect(page.locator(".matches")).to_contain_text("Looked at all nodes of every concept")


def test_a_bar_or_a_drag_across_bars_narrows_the_time(page):
    page.goto(f"{INVOICES} author:billing-v2")
    bars = page.locator("[data-bars] a")
    expect(page.locator("#writes")).to_contain_text("24 writes")
    bars.last.hover()
    page.mouse.down()
    bars.nth(1).hover()
    page.mouse.up()
    expect(nodes(page)).to_have_count(18)
    bars.last.click()
    expect(nodes(page)).to_have_count(12)


def test_a_scan_stops_with_what_it_has_covered_and_goes_on(page, demo):
    """A locked table makes the first step use up its time."""
    with demo.connect("portal") as writer, writer.transaction():
        writer.execute("LOCK acme.code")
        held = []
        page.route("**/query/?*steps=*", lambda route: held.append(route))
        page.goto("/stores/portal/query/?q=type:ModelProvider")
    line = page.locator(".matches .scan")
    line.get_by_role("button", name="Stop").click()
    expect(line).to_contain_text("Stopped. 0 found so far. Looked at all of acme.mesh_nodes.")
    with page.expect_response("**/query/?*steps=*"):
        page.unroute_all()
    expect(nodes(page)).to_have_count(0)
    line.get_by_role("button", name="Keep looking").click()
    expect(nodes(page)).to_have_text(["Fireworks", "Ollama", "OpenRouter"])
    expect(page.locator(".notice")).to_contain_text("acme.code")
    expect(page.locator("#writes")).to_contain_text("6 writes to 3 nodes.")
