"""Fills in and sends a page's form, and does the work that it queued."""

from urllib.parse import urljoin

from idadmin import worker
from idadmin.config.stores import configs
from idadmin.jobs import queue
from idadmin.jobs.running import Run
from tests.support.reading import Page


def sign_off(client, page, status=200, act="apply", reason="incident 7", **fields):
    """Send the form under a preview, as ticked and typed."""
    form = next(attributes for _, attributes in page.elements if "signoff" in attributes.get("class", ""))
    named = {attributes.get("name"): attributes.get("value") for _, attributes in page.elements}
    data = {name: named[name] for name in ("plan", "judged") if name in named} | {"act": act, "reason": reason} | fields
    return post(client, urljoin(page.path, form["action"]), status, **data)


def post(client, url, status=200, **data):
    return Page(client.post(url, data, follow=True), status)


def work():
    for kind in worker.WORK:
        if job := queue.claim(list(configs()), [kind]):
            Run(job).execute(worker.WORK[kind])
