from contextlib import closing

from playwright.sync_api import expect

from idadmin.demo.writers import save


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
