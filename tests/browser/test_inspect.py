from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from idadmin.demo import writers
from tests.support.reading import AWKWARD_IDS

FOLDER = "Acme/Odd\r\n& ends"
TWINS = "Acme/Twins/a/b"


@pytest.fixture(scope="module", autouse=True)
def odd_nodes(demo):
    with demo.connect("portal") as connection:
        for id_ in AWKWARD_IDS:
            writers.save(connection, FOLDER, id_, 1, {"id": id_}, node_type="Chart" if id_ == "a_b" else "Page")
        writers.save(connection, "Acme/Twins", "a/b", 1, {"step": 1, "apiKey": "first-private"}, at="2026-01-01")
        writers.save(connection, "Acme/Twins", "a/b", 2, {"step": 2, "apiKey": "second-private"}, at="2026-01-02")
        writers.save(connection, "Acme/Twins/a", "b", 1, {"step": 3, "apiKey": "third-private"}, at="2026-01-03")
        yield
        for table in ("mesh_nodes", "mesh_node_history"):
            connection.execute(f"DELETE FROM acme.{table} WHERE namespace ^@ ANY (%s)", [[FOLDER, "Acme/Twins"]])


def test_the_keyboard_leads_from_a_folder_to_a_duplicate_and_back(page, check_axe):
    page.goto("/stores/portal/browse/?path=Acme/Twins")
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator("tbody.error .key")).to_have_text(["Acme/Twins, a/b", "Acme/Twins/a, b"])
    check_axe()
    for key in ("j", "j", "k", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("heading", name="duplicate-path")).to_be_visible()
    check_axe()
    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_have_text("Acme/Twins/a")


def test_two_versions_are_chosen_compared_and_revealed(page, check_axe):
    page.goto(f"/stores/portal/node/?path={TWINS}")
    page.get_by_role("link", name="Select").last.click()
    expect(page.get_by_text("Choose a version to compare")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("link", name="Select")).to_have_count(3)
    page.go_forward()
    page.get_by_role("link", name="Compare").first.click()
    expect(page.get_by_role("row", name="$.step")).to_have_text("$.step13")
    page.get_by_role("button", name="Reveal masked values").click()
    expect(page.get_by_role("row", name="$.apiKey")).to_contain_text("third-private")
    check_axe()
    page.reload()
    expect(page.get_by_role("row", name="$.apiKey")).not_to_contain_text("private")


def test_a_jump_leads_to_a_version_and_back_leaves_it(page, check_axe):
    page.goto(f"/stores/portal/node/?path={TWINS}")
    page.keyboard.press("g")
    page.keyboard.type("2026-01-02 12:00")
    page.keyboard.press("Enter")
    expect(page.locator("tr[aria-current]")).to_contain_text("v2")
    check_axe()
    page.get_by_role("link", name="Newer").click()
    expect(page.get_by_role("link", name="Select")).to_have_count(3)
    page.go_back()
    expect(page.get_by_role("link", name="Select")).to_have_count(2)


def test_awkward_ids_survive_links_the_filter_and_the_clipboard(page, check_axe):
    page.goto(f"/stores/portal/browse/?path={quote(FOLDER)}")
    check_axe()
    for shown, id_ in (
        ("crU+000DU+000Alf", "cr\r\nlf"),
        ("U+202Egpj.exe", "\u202egpj.exe"),
        ("empty", ""),
        ("..", ".."),
    ):
        page.locator(".tree a").filter(has=page.get_by_text(shown, exact=True)).click()
        page.locator("h1").get_by_role("button", name="Copy").click()
        assert page.evaluate("navigator.clipboard.readText()") == f"{FOLDER}/{id_}"
        page.go_back()
    page.get_by_label("Type").fill("Chart")
    page.keyboard.press("Enter")
    expect(page.locator(".tree .type")).to_have_text(["Chart"])


def test_a_name_typed_after_a_slash_streams_in(page, check_axe):
    page.goto("/stores/memql/browse/")
    page.keyboard.press("/")
    page.keyboard.type("glm-5.2")
    page.keyboard.press("Enter")
    expect(page.get_by_text("The scan found")).to_have_count(3)  # One for each store.
    expect(page.locator(".hit", has_text="history only").first).to_contain_text("glm-5.2")
    check_axe()


def test_only_problems_leads_to_a_fault(page, check_axe):
    page.goto("/stores/memql/browse/?path=v1:planner")
    page.keyboard.press("p")
    page.get_by_role("link", name="task", exact=True).click()
    expect(page.get_by_role("link", name="wrong-concept")).to_be_visible()
    check_axe()
    page.get_by_role("link", name="v1:planner:plan:office-move").click()
    page.get_by_role("link", name="Look them up").click()
    expect(page.get_by_text("The scan found")).to_be_visible()
    check_axe()


def test_a_refusal_a_network_failure_and_a_lost_session_each_show_a_message(page, complaints):
    page.goto(f"/stores/portal/node/?path={TWINS}")
    reveal, message = page.get_by_role("button", name="Reveal masked values"), page.get_by_role("alert")

    held = []
    page.route("**/diff/**", lambda route: held.append(route), times=1)
    reveal.click()
    expect(page.locator("body")).to_have_class("busy")
    while not held:
        page.wait_for_timeout(10)
    held[0].continue_(url=held[0].request.url + "&left=%00")
    expect(message).to_contain_text("Refused. This link is damaged")
    expect(page.locator("body")).not_to_have_class("busy")

    page.context.set_offline(True)
    reveal.click()
    expect(message).to_contain_text("The server cannot be reached")
    page.context.set_offline(False)

    page.context.clear_cookies(name="sessionid")
    reveal.click()
    expect(message).to_contain_text("You are signed out")
    expect(page.get_by_label("Password")).to_have_count(0)
    assert not [complaint for complaint in complaints if "Content Security Policy" in complaint]
    complaints.clear()


def test_the_sign_in_page_is_accessible(page, check_axe):
    page.context.clear_cookies()
    page.goto("/search/")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    check_axe()
