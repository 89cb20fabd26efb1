"""Searches that no index serves. Each request takes one bounded step, and the page asks for the next."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from zlib import crc32

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from idadmin.config.stores import get_store
from idadmin.identity.searched import search_readings
from idadmin.stores import PAGE_SIZE, Refused, Store
from idadmin.stores.types import Scan
from idadmin.web import params
from idadmin.web.middleware import wants_fragment
from idadmin.web.render.page import render_page

# After this many steps, or a page of hits, the scan waits to be asked, so an open tab cannot keep a store busy.
STEPS_BEFORE_PAUSE = 20
LONGEST_GAPS = 800


@dataclass(frozen=True)
class ScanPage:
    """One step of a scan. `steps`, `found` and `gaps` include the steps before it."""

    store: Store
    heading: str
    query: str
    scan: Scan
    steps: int
    found: int
    gaps: str  # The `gaps_of` all the notes shown so far.
    pauses: bool


@require_safe
def scan_store(request: HttpRequest, name: str) -> HttpResponse:
    store, query = get_store(name), params.text(request, "q", "search")
    if not query:
        raise Refused("There is nothing to search for.")
    take = partial(_beyond_indexes, store, search_readings(query))
    return _show_step(request, store, "Beyond the indexes, nodes that match", query, take)


@require_safe
def find_referrers(request: HttpRequest, name: str) -> HttpResponse:
    store, address = get_store(name), params.address(request)
    return _show_step(request, store, "Nodes that refer to", address, partial(store.referrers, address))


def gaps_of(unread: Iterable[str]) -> str:
    """Return checksums of these notes for the next step's URL, so that it neither forgets nor repeats them."""
    return "".join(f"{crc32(note.encode()):08x}" for note in unread)[-LONGEST_GAPS:]


def _beyond_indexes(store: Store, forms: list[str], after: str) -> Scan:
    """Take a step, without the rows that the page has shown already."""
    step = store.scan(forms, after)
    shown = {(row.place, row.key) for row in store.search(forms).rows} if step.rows else set()
    return replace(step, rows=tuple(row for row in step.rows if (row.place, row.key) not in shown))


def _show_step(
    request: HttpRequest, store: Store, heading: str, query: str, take: Callable[[str], Scan]
) -> HttpResponse:
    step = take(params.token(request, "after"))
    steps, before = params.number(request, "steps") + 1, params.number(request, "found")
    found = before + len(step.rows)
    pauses = steps % STEPS_BEFORE_PAUSE == 0 or found // PAGE_SIZE > before // PAGE_SIZE
    earlier = params.token(request, "gaps")
    step = replace(step, unread=tuple(note for note in step.unread if gaps_of([note]) not in earlier))
    gaps = (earlier + gaps_of(step.unread))[-LONGEST_GAPS:]
    page = ScanPage(store, heading, query, step, steps, found, gaps, pauses)
    return render_page(request, "search/step.html" if wants_fragment(request) else "search/scan.html", page)
