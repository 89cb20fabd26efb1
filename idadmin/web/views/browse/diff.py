"""Two versions of a node, or the rows of a duplicate, side by side."""

from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views.decorators.http import require_http_methods

from idadmin import content as contents
from idadmin.accounts.roles import may_reveal
from idadmin.config.stores import get_store
from idadmin.stores.base import Store
from idadmin.stores.types.nodes import Node
from idadmin.web import params
from idadmin.web.middleware import wants_fragment
from idadmin.web.render.history_graph import Lanes
from idadmin.web.views.browse import content, history
from idadmin.web.views.browse.history import Pick


class Side(NamedTuple):
    pick: Pick
    stored: contents.Content
    label: str
    colour: str


@require_http_methods(["GET", "HEAD", "POST"])
def compare(request: HttpRequest, name: str) -> HttpResponse:
    store = get_store(name)
    node = content.get_node(request, store)
    picks = [Pick(params.token(request, each), params.token(request, f"{each}_page")) for each in ("left", "right")]
    left, right = (side(store, node, pick, content.read(request, store, node, pick)) for pick in picks)
    context = {"store": store, "node": node, "compared": card(request, store, node, left, right)}
    if wants_fragment(request):
        return render(request, "browse/diff_card.html", context)
    context |= {"crumbs": store.crumbs(node.folder), "swapped": history.diff_url(store, node, right.pick, left.pick)}
    return render(request, "browse/diff.html", context)


def side(store: Store, node: Node, pick: Pick, stored: contents.Content) -> Side:
    version = history.describe(store, node, pick)
    colour = Lanes([version.key], [row.key for row in node.rows]).colour(version.key) if version else ""
    label = {"version": version, "colour": colour, "url": history.content_url(store, node, pick)}
    return Side(pick, stored, render_to_string("browse/side.html", label), colour)


def card(request: HttpRequest, store: Store, node: Node, left: Side, right: Side) -> dict[str, Any]:
    return {
        "diff": contents.diff(left.stored, right.stored, content.reveals(request)),
        "left": left.label,
        "right": right.label,
        # Neither of two keys is the old one, so they get their lanes' colours instead of red and green.
        "lanes": (left.colour, right.colour) if left.colour and right.colour and left.colour != right.colour else None,
        "url": history.diff_url(store, node, left.pick, right.pick),
        "revealed": content.reveals(request),
        "may_reveal": may_reveal(request.user),
    }
