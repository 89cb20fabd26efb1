"""One version's content, to read or to download. A GET masks its secrets; a POST reveals them, and is recorded."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.http import require_http_methods

from idadmin import content as contents
from idadmin.accounts.reveals import record_reveal
from idadmin.accounts.roles import may_reveal
from idadmin.config.stores import get_store
from idadmin.stores.base import Store
from idadmin.stores.types.nodes import Node
from idadmin.web import params
from idadmin.web.middleware import wants_fragment
from idadmin.web.views.browse import history
from idadmin.web.views.browse.history import Pick

_FILE_NAME_LENGTH = 80


@require_http_methods(["GET", "HEAD", "POST"])
def show(request: HttpRequest, name: str) -> HttpResponse:
    store, node, pick = _named(request, name)
    context = {
        "store": store,
        "node": node,
        "content": card(request, store, node, pick, read(request, store, node, pick)),
    }
    if wants_fragment(request):
        return render(request, "browse/content_card.html", context)
    context |= {"crumbs": store.crumbs(node.folder), "version": history.describe(store, node, pick)}
    return render(request, "browse/content.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
def download(request: HttpRequest, name: str) -> HttpResponse:
    store, node, pick = _named(request, name)
    text = contents.as_json(read(request, store, node, pick), reveals(request))
    stem = slugify(node.address.replace(store.separator, " "))[-_FILE_NAME_LENGTH:] or "content"
    disposition = content_disposition_header(True, f"{stem}.json")
    return HttpResponse(
        text.encode(errors="backslashreplace"), "application/json", headers={"Content-Disposition": disposition}
    )


def get_node(request: HttpRequest, store: Store) -> Node:
    return store.node(params.address(request), params.text(request, "place") or None)


def reveals(request: HttpRequest) -> bool:
    return request.method == "POST"


def read(request: HttpRequest, store: Store, node: Node, pick: Pick) -> contents.Content:
    """The content of a version, after checking and recording a request to reveal it."""
    if reveals(request) and not may_reveal(request.user):
        raise PermissionDenied("Revealing masked values takes a permission, which an admin can give you.")
    stored = store.content(node.place, pick.ref)
    if reveals(request):
        # Only the ref says for certain what was read: a link can pair it with any address.
        record_reveal(request.user, store.name, node.place, f"{node.address} ({pick.ref})")
    return stored


def card(request: HttpRequest, store: Store, node: Node, pick: Pick, stored: contents.Content) -> dict[str, Any]:
    return {
        "rendered": contents.render(stored, reveals(request)),
        "url": history.content_url(store, node, pick),
        "download": history.content_url(store, node, pick, "download"),
        "revealed": reveals(request),
        "may_reveal": may_reveal(request.user),
    }


def _named(request: HttpRequest, name: str) -> tuple[Store, Node, Pick]:
    store = get_store(name)
    return store, get_node(request, store), Pick(params.token(request, "ref"), params.token(request, "page"))
