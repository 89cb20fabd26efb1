"""One bad deploy, from the overview to its report, and back. It has a demo of its own, which it leaves in a mess."""

from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import Demo
from tests.support.database import Database

pytestmark = pytest.mark.slow

DEPLOY = "catalog-v2"
CATALOG = "Provider/Catalog"
PATIENT = 120_000
DUPLICATED, MODELS, LOST, OVERWRITTEN, DELETED = 200, 120, 15, 150, 150


@pytest.fixture
def demo(browser, tmp_path):
    with closing(Demo(tmp_path)) as demo, demo.signed_in() as client:
        demo.cookies = [{"name": name, "value": value, "url": demo.address} for name, value in client.cookies.items()]
        yield demo


def deploy_badly(db, began):
    """The deploy splits paths at their last slash, switches everything off, and deletes some nodes."""

    def save(namespace, id, version, good, node_type="Markdown"):
        at, by = (began - timedelta(days=30), "portal") if good else (began + timedelta(minutes=5), DEPLOY)
        content = {"enabled": good} | ({"id": id, "providerRef": namespace} if good else {})
        db.save(namespace, id, version, content, at=at, by=by, node_type=node_type, name="An item")

    for number in range(DUPLICATED + LOST):
        node_type = "LanguageModel" if number < MODELS else "Markdown"
        save(CATALOG, f"vendor/n{number}", 1, True, node_type)
        save(f"{CATALOG}/vendor", f"n{number}", 2, False, node_type)
        if number >= DUPLICATED:
            db.delete(f"{CATALOG}/vendor/n{number}")
    for number in range(OVERWRITTEN + DELETED):
        save(f"{CATALOG}/pages", f"p{number}", 1, True)
        save(f"{CATALOG}/pages", f"p{number}", 2, False)
        if number >= OVERWRITTEN:
            db.delete(f"{CATALOG}/pages/p{number}")


def test_a_bad_deploy_is_repaired_written_up_and_undone_in_under_a_dozen_decisions(page, demo):
    url = demo.variables["IDADMIN_STORE_PORTAL_URL"]
    began, decisions, batches = datetime.now(UTC) - timedelta(hours=1), [], []

    def decide(control, text=None):
        decisions.append(control)
        control.click() if text is None else control.fill(text)

    def open_group(rule, findings):
        cause = page.locator(".cause", has_text=DEPLOY).filter(has_text=rule)
        expect(cause).to_contain_text(f"{findings} findings", timeout=PATIENT)
        decide(cause.get_by_role("link", name=DEPLOY))
        page.get_by_label("that match").check()
        page.get_by_role("button", name="Repair…").click()

    def accept_keys(repairs):
        decide(page.get_by_label("Take the suggested key"))
        page.get_by_role("button", name="Preview again").click()
        expect(page.locator(".lead")).to_contain_text(f"Repair {repairs} nodes")

    def start(repairs):
        page.get_by_label("Reason").fill("The catalog deploy")
        decide(page.get_by_role("button", name="Start in portal"))
        expect(page.locator(".page-header .badge")).to_have_text("done", timeout=PATIENT)
        batches.append(page.url)
        page.get_by_role("link", name="Report").click()
        expect(page.locator("main")).to_contain_text(DEPLOY)
        expect(page.locator("main")).to_contain_text(f"{repairs} ")

    with closing(Database("portal", url, url)) as db:
        page.goto("/")
        card = page.locator("section", has=page.get_by_role("heading", name="portal"))
        card.get_by_role("button", name="Audit now").wait_for(timeout=PATIENT)
        deploy_badly(db, began)
        broken = db.checksums()
        card.get_by_role("button", name="Audit now").click()

        open_group("duplicate-path", DUPLICATED)
        expect(page.locator("#changes li", has_text="enabled")).to_contain_text(f"{MODELS} nodes", timeout=PATIENT)
        decide(page.get_by_label("The kept key's"))
        accept_keys(DUPLICATED)
        start(DUPLICATED)

        page.goto("/")
        open_group("lost-node", LOST)
        decide(page.get_by_label("The kept key's"))
        accept_keys(LOST)
        start(LOST)

        page.goto("/stores/portal/query/")
        decide(page.locator("input[name=q]:not([type=hidden])").last, f"author:{DEPLOY} after:2h")
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Roll back…").click()
        decide(page.get_by_label("Back to the state of"), "2h")
        page.keyboard.press("Enter")
        expect(page.locator(".lead")).to_contain_text(f"Revert {OVERWRITTEN + DELETED} nodes", timeout=PATIENT)
        start(OVERWRITTEN + DELETED)

        nodes = DUPLICATED + LOST + OVERWRITTEN + DELETED
        state = "SELECT count(*), count(DISTINCT path), bool_and((content -> 'enabled')::bool) FROM provider.mesh_nodes"
        assert db.sql(f"{state} WHERE starts_with(path, %s)", [f"{CATALOG}/"]) == [(nodes, nodes, True)]
        assert len(decisions) < 12

        for batch in reversed(batches):
            page.goto(batch)
            page.get_by_role("link", name="Undo the batch…").click()
            page.get_by_label("Reason").fill("A drill")
            page.get_by_role("button", name="Undo").click()
            expect(page.locator(".running")).to_have_count(0, timeout=PATIENT)
        assert db.checksums() == broken
