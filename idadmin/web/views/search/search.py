"""The one search box: nodes in all stores, old ids, and idadmin's own ids."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.views.decorators.http import require_safe

from idadmin.config.stores import configs, get_config, get_store
from idadmin.findings.models import Finding
from idadmin.identity.searched import guesses, search_readings
from idadmin.repairs.models import Batch
from idadmin.stores import PAGE_SIZE, Store, StoreError
from idadmin.stores.types import Entry, Fact, Link, Row
from idadmin.web import params
from idadmin.web.middleware import wants_fragment
from idadmin.web.render import links
from idadmin.web.render.page import render_page
from idadmin.web.views.search.scan import gaps_of

OWN_ID = re.compile(r"\b(?:finding|plan|undo|batch|prune)-[0-9a-f]{16}\b")
# A store that takes longer is left out of the first response, and the page asks for it again.
WAIT_SECONDS = 1.5


@dataclass
class StoreResult:
    """One store's part of the search."""

    store: str
    pending: bool = False
    rows: Sequence[Row] = ()
    more: bool = False
    unread: Sequence[str] = ()
    exact: bool = False
    within: bool = False  # The rows match only a part of the text, such as a word of a log line.
    parsed: str = ""
    facts: list[Fact] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    problem: str = ""
    journal_problem: str = ""

    @property
    def gaps(self) -> str:
        return gaps_of(self.unread)


@dataclass(frozen=True)
class SearchPage:
    """Each store's result, and the pages of idadmin's own id, if the search holds one."""

    searched: str = ""
    results: list[StoreResult] = field(default_factory=list)
    own_id: str = ""
    records: list[Link] = field(default_factory=list)

    @property
    def settled(self) -> bool:
        """An exact match in one store keeps the scans from starting by themselves."""
        return any(result.exact or result.within for result in self.results)


@require_safe
def search_stores(request: HttpRequest) -> HttpResponse:
    searched = params.text(request, "q", "search")
    if not searched:
        return render_page(request, "search/search.html", SearchPage())
    forms = search_readings(searched)
    match = OWN_ID.search(" ".join(reversed(forms)).lower())
    own_id = match[0] if match else ""
    if wants_fragment(request):
        result = _search(get_config(params.text(request, "store")).name, forms, own_id)
        return render_page(request, "search/results.html", SearchPage(searched, [result]))

    results = _search_all(forms, own_id)
    records = _records(own_id, results) if own_id else []
    # A node may be called plan-… too, and then both are shown.
    if len(records) == 1 and not any(result.rows for result in results):
        return HttpResponseRedirect(records[0].address)
    return render_page(request, "search/search.html", SearchPage(searched, results, own_id, records))


def _search_all(forms: list[str], own_id: str) -> list[StoreResult]:
    pool = ThreadPoolExecutor(len(configs()) or 1)
    futures = {name: pool.submit(_search, name, forms, own_id) for name in configs()}
    pool.shutdown(wait=False)
    wait(futures.values(), WAIT_SECONDS)
    results = [
        result.result() if result.done() else StoreResult(name, pending=True) for name, result in futures.items()
    ]
    return sorted(results, key=lambda result: (not result.exact, not result.rows, not result.entries))


def _search(name: str, forms: list[str], own_id: str) -> StoreResult:
    result = StoreResult(name)
    try:
        store = get_store(name)
        hits = store.search(forms)
        result.rows, result.more, result.unread = hits.rows, hits.more, hits.unread
        stored = {row.address for row in result.rows}
        result.exact = not stored.isdisjoint(forms)
        parts = [] if result.rows else guesses(forms)
        if parts:
            result.rows = _at_parts(store, parts)
            result.within, stored = bool(result.rows), {row.address for row in result.rows}
        result.parsed = next((form for form in (*forms, *parts) if form in stored), forms[-1])
        result.facts = store.parse(result.parsed)
    except StoreError as error:
        result.problem = str(error)
        return result
    try:
        result.entries = _entries(store, forms + parts, own_id, result.exact) if store.has_repairs else []
    except StoreError as error:
        result.journal_problem = str(error)
    return result


def _at_parts(store: Store, parts: list[str]) -> list[Row]:
    """Return the nodes whose whole address, or short id, is one of these parts of a text, without their ancestors."""
    endings = tuple(f"{store.separator}{part}".lower() for part in parts)
    rows = [row for row in store.search(parts).rows if f"{store.separator}{row.address}".lower().endswith(endings)]
    return [row for row in rows if not any(other.address.startswith(row.address + store.separator) for other in rows)]


def _entries(store: Store, forms: list[str], own_id: str, exact: bool) -> list[Entry]:
    """A text that is no stored address may be the end of an old one, such as a bare id."""
    entries = store.journal.entries
    named = (entries(id=own_id) or entries(batch=own_id, limit=PAGE_SIZE)) if own_id else []
    return named + (entries(PAGE_SIZE, addresses=forms) if exact else entries(PAGE_SIZE, ending=forms))


def _records(own_id: str, results: list[StoreResult]) -> list[Link]:
    """Return the pages of the finding, batch or journal entry with this id."""
    if Finding.objects.filter(id=own_id).exists():
        return [Link("Finding", reverse("finding", args=[own_id]))]
    if Batch.objects.filter(id=own_id).exists():
        return [Link("Batch", reverse("batch", args=[own_id]))]
    return [
        Link(f"Journal of {result.store}", links.entry_url(result.store, own_id))
        for result in results
        if any(entry.id == own_id for entry in result.entries)
    ]
