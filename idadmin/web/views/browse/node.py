"""A node's page: its faults, keys, content, history, neighbours and repairs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.views.decorators.http import require_safe

from idadmin.config.stores import get_store
from idadmin.findings.models import Finding, finding_id
from idadmin.stores.base import Store
from idadmin.stores.errors import NotFound, StoreError
from idadmin.stores.limits import PAGE_SIZE
from idadmin.stores.types.faults import NEEDS
from idadmin.stores.types.journal import Entry
from idadmin.stores.types.nodes import Node
from idadmin.web import params
from idadmin.web.middleware import wants_fragment
from idadmin.web.render import links
from idadmin.web.render.history_graph import Lanes
from idadmin.web.views.browse import content, diff, history
from idadmin.web.views.browse.history import Pick

MOST_HOPS = 20


@require_safe
def show(request: HttpRequest, name: str) -> HttpResponse:
    store, address, place = get_store(name), params.address(request), params.text(request, "place")
    try:
        node = store.node(address, place or None)
    except NotFound as error:
        return _missing(request, store, address, place, error)

    pick = Pick(params.token(request, "pick"), params.token(request, "pick_page")) if "pick" in request.GET else None
    after = params.token(request, "after")
    context: dict[str, Any] = {"store": store, "node": node}
    with _apart(context, "history_problem"):
        context["history"] = history.history(store, node, after, pick)
    if wants_fragment(request):
        return render(request, "browse/history.html", context)

    with _apart(context, "journal_problem"):
        context |= _journal(store, node, params.text(request, "was") or address)
    context |= {"crumbs": store.crumbs(node.folder), "faults": _faults(store, node), "action": _action(store, node)}
    return render(request, "browse/node.html", context | _keys(request, store, node))


@contextmanager
def _apart(context: dict[str, Any], problem: str) -> Iterator[None]:
    """A part of the page that cannot be read says why, and the rest is still shown."""
    try:
        yield
    except StoreError as error:
        context[problem] = str(error)


def _entries(store: Store, addresses: set[str]) -> list[Entry]:
    return store.journal.entries(addresses=addresses, limit=PAGE_SIZE) if store.has_repairs else []


def _journal(store: Store, node: Node, was: str) -> dict[str, Any]:
    """The node's entries; and, if the journal bears it out, how the id that was asked for became this node."""
    stored = {row.address for row in node.rows}
    trail = [] if was in stored else _trail(store, was)
    if not trail or trail[-1].address not in stored:
        return {"entries": _entries(store, {node.address, *stored})}
    return {"entries": _entries(store, {was, *stored, *(step.address for step in trail)}), "was": was, "trail": trail}


def _faults(store: Store, node: Node) -> list[dict[str, Any]]:
    faults = sorted(node.faults, key=lambda fault: fault.rule.severity)
    findings = Finding.objects.in_bulk([finding_id(store.name, fault) for fault in faults])
    return [
        {
            "fault": fault,
            "finding": findings.get(finding_id(store.name, fault)),
            "needs": [NEEDS[need] for need in fault.needs],
        }
        for fault in faults
    ]


def _action(store: Store, node: Node) -> str:
    """What can be done with a node that no fault offers a repair for."""
    if not store.has_repairs or any(fault.rule.repair for fault in node.faults):
        return ""
    return "Rekey" if any(row.live for row in node.rows) else "Restore"


def _keys(request: HttpRequest, store: Store, node: Node) -> dict[str, Any]:
    """Each key's row, and the content: alone, or the first row's beside each of the others."""
    lanes = Lanes([row.key for row in node.rows])
    keys = [(row, lanes.colour(row.key), history.content_url(store, node, Pick(row.ref))) for row in node.rows]
    filled = [(row, row.content) for row in node.rows if row.content]
    if len(filled) == 1:
        row, stored = filled[0]
        return {"keys": keys, "content": content.card(request, store, node, Pick(row.ref), stored)}
    sides = [diff.side(store, node, Pick(row.ref), stored) for row, stored in filled]
    return {"keys": keys, "diffs": [diff.card(request, store, node, sides[0], other) for other in sides[1:]]}


def _missing(request: HttpRequest, store: Store, address: str, place: str, error: NotFound) -> HttpResponse:
    context: dict[str, Any] = {"store": store, "address": address, "message": str(error)}
    with _apart(context, "journal_problem"):
        if trail := _trail(store, address):
            url = links.store_url(store.name, "node", path=trail[-1].address, place=trail[-1].place, was=address)
            return HttpResponseRedirect(url)
    context["facts"] = store.parse(address)
    context["place"] = place
    return render(request, "browse/missing.html", context, status=404)


def _trail(store: Store, address: str) -> list[Entry]:
    """The repairs and undos that led from an old id to the node that it became, oldest first."""
    trail: list[Entry] = []
    while len(trail) < MOST_HOPS:
        newest = _entries(store, {address})[:1]
        if not newest or newest[0].address == address:
            return trail
        trail += newest
        address = newest[0].address
    return []
