import re
from contextlib import closing

from playwright.sync_api import expect

from idadmin.demo.writers import save
from tests.support.processes import eventually


def test_a_reference_is_followed_in_both_directions(page, demo, check_axe):
    with closing(demo.connect("portal")) as db:
        content = {"lead": "Globex/Staff/lead", "deputy": "Globex/Staff/left", "team": "Globex/Staff"}
        save(db, "Globex/Staff", "lead", 1, {})
        save(db, "Globex/Staff", "rota", 1, content)
    page.goto("/stores/portal/node/?path=Globex/Staff/rota")
    expect(page.locator("pre a[data-mark='not found']")).to_have_text('"Globex/Staff/left"')
    check_axe()
    page.locator("pre").get_by_role("link", name="Globex/Staff/lead").click()
    page.get_by_role("link", name="Look them up").click()
    expect(page.get_by_role("link", name="rota")).to_be_visible()
    expect(page.get_by_text("The scan found 1.")).to_be_visible()


def test_a_stopped_scan_says_what_it_covered_and_goes_on_from_there(page, demo, check_axe):
    held = []
    page.route(re.compile("referrers.*after="), lambda route: held.append(route), times=1)
    page.goto("/stores/portal/node/?path=Acme/Users/editor")
    with closing(demo.connect("portal")) as db, db.transaction():
        db.execute("LOCK acme.code")  # Waiting for it uses up the first step's time.
        page.get_by_role("link", name="Look them up").click()
        page.get_by_role("button", name="Stop").click()
    expect(page.get_by_text("acme.code could not be read")).to_be_visible()
    with page.expect_response(re.compile("after=")):
        eventually(lambda: page.wait_for_timeout(10) or held)[0].continue_()
    check_axe()
    expect(page.locator(".progress-line", has_text="Stopped, with")).to_contain_text("node tables in full")
    expect(page.get_by_role("button", name="Keep looking")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_text("Not every table could be read")).to_be_visible()
    expect(page.get_by_role("link", name="Apollo")).to_have_count(1)
