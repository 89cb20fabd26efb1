"""Chromium on a real server: one demo for the whole run, and pages that fail on anything in their console."""

import os
import re
import shlex

import psycopg
import pytest
from axe_playwright_python.sync_playwright import Axe

from idadmin.demo.stores import KINDS
from tests.support.dashboard import MANAGE, environment
from tests.support.processes import Running, eventually

# Playwright keeps an event loop in this thread until the run ends, and Django takes that for async code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"

# Axe's whole result takes longer to hand over than to compute.
VIOLATIONS = """async (options) => {
    const {violations} = await axe.run({resultTypes: ["violations"], preload: false, ...options});
    return violations.flatMap(({id, nodes}) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
}"""


class Demo(Running):
    """`idadmin demo` in a scratch home. Tests share its stores, so each repairs nodes that no other test reads."""

    def __init__(self, folder):
        super().__init__([*MANAGE, "demo", "--port", "0"], environment(folder / "home"), folder / "process")
        self._script = folder / "home" / "demo" / "demo.env"

    @property
    def variables(self):
        """The settings that point a command at the demo."""
        exports = re.findall("^export (.*)", self._script.read_text(), re.MULTILINE)
        return dict(shlex.split(export)[0].split("=", 1) for export in exports)

    def connect(self, store):
        """An autocommit connection to a sample store, for the caller to close."""
        return psycopg.connect(self.variables[f"IDADMIN_STORE_{store.upper()}_URL"], autocommit=True)


@pytest.fixture(scope="session")
def demo(browser, tmp_path_factory):
    """The running demo, with its first audits done. `demo.cookies` are its admin's."""
    demo = Demo(tmp_path_factory.mktemp("demo"))
    try:
        with demo.signed_in() as client:
            eventually(lambda: all("as audited" in _problems(client, demo, store) for store in KINDS))
            demo.cookies = [
                {"name": name, "value": value, "url": demo.address} for name, value in client.cookies.items()
            ]
        yield demo
    finally:
        demo.close()


def _problems(client, demo, store):
    return client.get(f"{demo.address}/stores/{store}/browse/?problems=1").text


@pytest.fixture
def complaints():
    """What the page's console has reported. A test that causes a failure on purpose clears it."""
    return []


@pytest.fixture
def page(browser, demo, complaints):
    """A signed-in page, on which `page.goto("/findings/")` works. Chromium reports a CSP violation as an error."""
    with browser.new_context(base_url=demo.address, permissions=["clipboard-read", "clipboard-write"]) as context:
        context.add_cookies(demo.cookies)
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        yield page
    assert not complaints


@pytest.fixture
def check_axe(page):
    """`check_axe()` fails on any axe violation in the page as it is now, light or dark."""

    def check():
        page.evaluate(Axe().axe_script)
        # Only the colours depend on the scheme.
        for scheme, options in (("dark", {"runOnly": ["color-contrast"]}), ("light", {})):
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate(VIOLATIONS, options) == [], f"{page.url}, {scheme}"

    return check
