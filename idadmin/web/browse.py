"""One page of a folder: what the store lists there, or only what has open findings."""

from bisect import bisect_right
from collections import defaultdict
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.views.decorators.http import require_safe

from idadmin.configured import get_store
from idadmin.findings import audits, inbox
from idadmin.findings.changes import cached
from idadmin.stores.base import Store
from idadmin.stores.errors import NotFound
from idadmin.stores.limits import PAGE_SIZE
from idadmin.stores.nodes import Browse, Link, Listing
from idadmin.web import links, listing, query


@require_safe
def browse(request: HttpRequest, name: str) -> HttpResponse:
    store = get_store(name)
    asked = Browse(
        path=query.text(request, "path"),
        after=query.token(request, "after"),
        type=query.text(request, "type"),
        vanished=request.GET.get("vanished") == "1",
    )
    crumbs = store.crumbs(asked.path)
    below = inbox.open_below(store)
    context = {"store": store, "asked": asked, "crumbs": crumbs, "open": below.get(asked.path, 0)}
    if request.GET.get("problems") == "1":
        problems = _problems(store, asked, query.text(request, "after_folder", "folder"))
        return render(request, "browse/problems.html", context | problems)

    try:
        found = store.browse(asked)
    except NotFound as error:
        found = Listing((), notes=(str(error),))
    is_no_folder = not (found.children or found.next or asked.after or asked.type)
    if asked.path and is_no_folder and _is_node(store, asked.path):
        return HttpResponseRedirect(links.node_url(store.name, asked.path))
    types = sorted({row.type for child in found.children for row in child.rows if row.type})
    lines = listing.lines(store.name, asked, found.children, below)
    return render(request, "browse/folder.html", context | {"listing": found, "lines": lines, "types": types})


def _is_node(store: Store, path: str) -> bool:
    try:
        store.node(path)
    except NotFound:
        return False
    return True


def _problems(store: Store, asked: Browse, after_folder: str) -> dict[str, Any]:
    """First the folders with findings below them, then this folder's own findings."""
    tree, below = _troubled_tree(store), inbox.open_below(store)
    folders = [] if asked.after else tree.get(asked.path, [])
    if after_folder:
        folders = folders[bisect_right(folders, after_folder, key=lambda folder: folder.address) :]
    page: dict[str, Any] = {"problems": True, "audit": audits.last_full(store.name)}
    page["is_later_page"] = bool(asked.after or after_folder)
    page["folders"] = [(_shortcut(store, each, tree, below), below.get(each.address)) for each in folders[:PAGE_SIZE]]
    if len(folders) > PAGE_SIZE:
        page["next_folder"] = folders[PAGE_SIZE - 1].address
    else:
        page["findings"], page["next"] = inbox.open_in(store.name, asked.path).page(asked.after)
    return page


@cached
def _troubled_tree(store: Store) -> dict[str, list[Link]]:
    """For each folder, its subfolders that have open findings below them, by path."""
    tree = defaultdict(list)
    for path in sorted(filter(None, inbox.open_below(store))):
        *above, folder = store.crumbs(path)
        tree[above[-1].address if above else ""].append(folder)
    return dict(tree)


def _shortcut(store: Store, folder: Link, tree: dict[str, list[Link]], below: dict[str, int]) -> Link:
    """Skip the folders that only lead on to one other."""
    while len(inner := tree.get(folder.address, [])) == 1 and below.get(inner[0].address) == below.get(folder.address):
        folder = Link(folder.label + store.separator + inner[0].label, inner[0].address)
    return folder
