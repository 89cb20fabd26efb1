"""Searches that no index serves. Each request takes one bounded step, and the page asks for the next."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from idadmin.config.stores import get_store
from idadmin.identity.pasted import readings
from idadmin.stores.base import Store
from idadmin.stores.errors import Refused
from idadmin.stores.limits import PAGE_SIZE
from idadmin.stores.types.nodes import Scan
from idadmin.web import params
from idadmin.web.middleware import wants_fragment

# After this many steps, or a page of hits, the scan waits to be asked, so an open tab cannot keep a store busy.
STEPS_UNASKED = 20


@require_safe
def scan(request: HttpRequest, name: str) -> HttpResponse:
    store, sought = get_store(name), params.text(request, "q", "search")
    if not sought:
        raise Refused("There is nothing to search for.")
    return _step(
        request,
        store,
        "Beyond the indexes, nodes that match",
        sought,
        partial(_beyond_indexes, store, readings(sought)),
    )


@require_safe
def referrers(request: HttpRequest, name: str) -> HttpResponse:
    store, address = get_store(name), params.address(request)
    return _step(request, store, "Nodes that name", address, partial(store.referrers, address))


def _beyond_indexes(store: Store, forms: list[str], after: str) -> Scan:
    """A step without the rows that the page has shown already."""
    step = store.scan(forms, after)
    shown = {(row.place, row.key) for row in store.search(forms)} if step.rows else set()
    return replace(step, rows=tuple(row for row in step.rows if (row.place, row.key) not in shown))


def _step(request: HttpRequest, store: Store, heading: str, sought: str, take: Callable[[str], Scan]) -> HttpResponse:
    step = take(params.token(request, "after"))
    steps, before = params.number(request, "steps") + 1, params.number(request, "found")
    found = before + len(step.rows)
    pauses = steps % STEPS_UNASKED == 0 or found // PAGE_SIZE > before // PAGE_SIZE
    context = {"store": store, "heading": heading, "sought": sought, "scan": step}
    context |= {"steps": steps, "found": found, "pauses": pauses}
    return render(request, "search/step.html" if wants_fragment(request) else "search/scan.html", context)
