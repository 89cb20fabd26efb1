"""One page of a folder: what the store lists there, or only what has open findings."""

from bisect import bisect_right
from collections import defaultdict
from contextlib import suppress
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.views.decorators.http import require_safe

from idadmin.config.stores import get_store
from idadmin.findings import audits, inbox
from idadmin.findings.writes import cached
from idadmin.identity.pasted import readings
from idadmin.stores.base import Store
from idadmin.stores.errors import NotFound
from idadmin.stores.limits import PAGE_SIZE
from idadmin.stores.types.nodes import Browse, Link, Listing
from idadmin.web import params
from idadmin.web.render import folder_rows, links


@require_safe
def browse(request: HttpRequest, name: str) -> HttpResponse:
    store = get_store(name)
    asked = Browse(
        path=params.text(request, "path"),
        after=params.token(request, "after"),
        type=params.text(request, "type"),
        vanished=request.GET.get("vanished") == "1",
    )
    crumbs = store.crumbs(asked.path)
    below = inbox.open_below(store)
    context = {"store": store, "asked": asked, "crumbs": crumbs, "open": below.get(asked.path, 0)}
    if request.GET.get("problems") == "1":
        problems = _problems(store, asked, params.text(request, "after_folder", "folder"))
        return render(request, "browse/problems.html", context | problems)

    found = _list(store, asked)
    is_no_folder = asked.path and not (found.children or found.next or asked.after or asked.type)
    if is_no_folder and (meant := _meant(store, asked)):
        return HttpResponseRedirect(meant)
    types = sorted({row.type for child in found.children for row in child.rows if row.type})
    lines = folder_rows.lines(store.name, asked, found.children, below)
    return render(request, "browse/folder.html", context | {"listing": found, "lines": lines, "types": types})


def _list(store: Store, asked: Browse) -> Listing:
    try:
        return store.browse(asked)
    except NotFound as error:
        return Listing((), notes=(str(error),))


def _meant(store: Store, asked: Browse) -> str:
    """Where a path leads that is no folder: to its node, or to the folder without stray slashes or quotes."""
    with suppress(NotFound):
        store.node(asked.path)
        return links.node_url(store.name, asked.path)
    clean = readings(asked.path)[-1].removesuffix(store.separator)
    if clean != asked.path and _list(store, Browse(clean)).children:
        return links.browse_url(store.name, clean)
    return ""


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
