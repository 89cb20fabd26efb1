"""A node's page: its faults, keys, content, history, neighbours and repairs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.views.decorators.http import require_safe

from idadmin.config.stores import get_store
from idadmin.content.references import shown_strings
from idadmin.findings.models import Finding, finding_id
from idadmin.stores import PAGE_SIZE, NotFound, PartlyRead, Store, StoreError
from idadmin.stores.types import NEEDS, Entry, Fact, Fault, Row, Snapshot
from idadmin.web import params
from idadmin.web.middleware import wants_fragment
from idadmin.web.render import links
from idadmin.web.render.history_graph import Lanes
from idadmin.web.render.page import render_page
from idadmin.web.render.references import NamedAddresses
from idadmin.web.views.browse.content import ContentCard, content_card, get_node, references_of
from idadmin.web.views.browse.diff import DiffCard, diff_card
from idadmin.web.views.browse.history import HistoryCard, NodeContext, history_card

MOST_HOPS = 20


@dataclass(frozen=True)
class NodePage(NodeContext):
    """A node. The fragment shows only its history, and leaves the other fields empty."""

    history: HistoryCard
    faults: Sequence[tuple[Fault, Finding | None, list[str]]] = ()  # Each with what an operator must decide.
    content: ContentCard | None = None  # If only one row has content,
    diffs: Sequence[DiffCard] = ()  # or else the first row's beside each of the others.
    references: NamedAddresses | None = None
    entries: Sequence[Entry] = ()
    was: str = ""  # The id that was asked for,
    trail: Sequence[Entry] = ()  # and the repairs that made it this node.
    journal_problem: str = ""

    @property
    def keys(self) -> list[tuple[Row, str, str]]:
        """Each row, its lane's colour and the URL of its content."""
        lanes = Lanes([row.key for row in self.node.rows])
        return [(row, lanes.colour(row.key), self.content_url(row.ref)) for row in self.node.rows]

    @property
    def action(self) -> str:
        """The repair to offer for a node whose faults offer none."""
        if not self.store.has_repairs or any(fault.rule.repair for fault in self.node.faults):
            return ""
        return "Rekey" if any(row.live for row in self.node.rows) else "Restore"


@dataclass(frozen=True)
class MissingPage:
    """An address at which no node was found, and how its store parses it. One may be in what is `unread`."""

    store: Store
    address: str
    place: str
    message: str
    unread: Sequence[str]
    facts: list[Fact]
    journal_problem: str


@require_safe
def show_node(request: HttpRequest, name: str) -> HttpResponse:
    """A history or a journal that cannot be read says why, and the rest is still shown."""
    store, address = get_store(name), params.address(request)
    try:
        about = get_node(request, name)
    except (NotFound, PartlyRead) as error:
        if wants_fragment(request):
            raise
        return _show_missing(request, store, address, error)

    try:
        page = NodePage(store, about.node, history_card(request, about))
    except StoreError as error:
        page = NodePage(store, about.node, HistoryCard(problem=str(error)))
    if wants_fragment(request):
        return render_page(request, "browse/history.html", page)

    try:
        page = _with_journal(page, params.text(request, "was") or address)
    except StoreError as error:
        page = replace(page, journal_problem=str(error))
    return render_page(request, "browse/node.html", _with_faults(_with_content(request, page)))


def _with_journal(page: NodePage, was: str) -> NodePage:
    """Add the node's entries and, if the journal bears it out, how the id that was asked for became this node."""
    stored = {row.address for row in page.node.rows}
    trail = [] if was in stored else _trail(page.store, was)
    if not trail or trail[-1].address not in stored:
        return replace(page, entries=_entries(page.store, {page.node.address, *stored}))
    entries = _entries(page.store, {was, *stored, *(step.address for step in trail)})
    return replace(page, entries=entries, was=was, trail=trail)


def _with_faults(page: NodePage) -> NodePage:
    faults = sorted(page.node.faults, key=lambda fault: fault.rule.severity)
    ids = [finding_id(page.store.name, fault) for fault in faults]
    findings, needs = Finding.objects.in_bulk(ids), ([NEEDS[need] for need in fault.needs] for fault in faults)
    return replace(page, faults=list(zip(faults, map(findings.get, ids), needs, strict=True)))


def _with_content(request: HttpRequest, page: NodePage) -> NodePage:
    filled = [Snapshot.of(row) for row in page.node.rows if row.content]
    if len(filled) == 1:
        card = content_card(request, page, filled[0])
        return replace(page, content=card, references=card.references)
    strings = (string for each in filled for string in shown_strings(each.content))
    page = replace(page, references=references_of(page, strings))
    return replace(page, diffs=[diff_card(request, page, filled[0], other) for other in filled[1:]])


def _show_missing(request: HttpRequest, store: Store, address: str, missing: StoreError) -> HttpResponse:
    try:
        trail, problem = _trail(store, address), ""
    except StoreError as error:
        trail, problem = [], str(error)
    if trail:
        url = links.store_url(store, "node", path=trail[-1].address, place=trail[-1].place, was=address)
        return HttpResponseRedirect(url)
    message, unread = (missing.summary, missing.unread) if isinstance(missing, PartlyRead) else (str(missing), ())
    page = MissingPage(store, address, params.text(request, "place"), message, unread, store.parse(address), problem)
    return render_page(request, "browse/missing.html", page, status=503 if unread else 404)


def _entries(store: Store, addresses: set[str]) -> list[Entry]:
    return store.journal.entries(addresses=addresses, limit=PAGE_SIZE) if store.has_repairs else []


def _trail(store: Store, address: str) -> list[Entry]:
    """Return the repairs and undos that led from an old id to the node that it became, oldest first."""
    trail: list[Entry] = []
    while len(trail) < MOST_HOPS:
        newest = _entries(store, {address})[:1]
        if not newest or newest[0].address == address:
            return trail
        trail += newest
        address = newest[0].address
    return []
