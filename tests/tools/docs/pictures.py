"""Takes the manual's pictures from a fresh demo: `python -m tests.tools.docs.pictures`."""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.browser.conftest import Demo
from tests.conftest import QUIET_CHROMIUM
from tests.support.planted import GLM
from tests.tools.docs.rules_page import ROOT

PICTURES = {
    "overview": ("/", 1040),
    "inbox": ("/findings/?store=portal", 760),
    "folder": ("/stores/portal/browse/?path=Provider/OpenRouter/z-ai", 500),
    "node": (f"/stores/portal/node/?path={GLM}", 1300),
    "merge": (f"/stores/portal/repair/?path={GLM}", 1040),
}


def take(page, name, height):
    page.set_viewport_size({"width": 1360, "height": height})
    page.wait_for_load_state("networkidle")
    page.screenshot(path=ROOT / f"docs/images/{name}.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, closing(Demo(Path(folder))) as demo, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET_CHROMIUM)
        page = browser.new_page(base_url=demo.address)
        page.goto(demo.link)
        page.get_by_role("button", name="Audit now").nth(1).wait_for()
        for name, (url, height) in PICTURES.items():
            page.goto(url)
            take(page, name, height)
        page.get_by_label("Reason").fill("Edits to the model keep vanishing.")
        page.get_by_role("button", name="Merge in portal").click()
        take(page, "entry", 560)
