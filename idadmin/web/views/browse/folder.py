"""One page of a folder: what the store lists there, or only what has open findings."""

import time
from bisect import bisect_right
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from operator import attrgetter

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.views.decorators.http import require_safe

from idadmin.config.stores import get_store
from idadmin.content import MASK
from idadmin.findings import inbox
from idadmin.findings.coverage import Coverage, coverage_of
from idadmin.findings.models import Finding
from idadmin.findings.writes import cached
from idadmin.identity.pasted import readings
from idadmin.stores import PAGE_SIZE, NotFound, PartlyRead, Store
from idadmin.stores.types import Browse, Link, Listing
from idadmin.web import paging, params
from idadmin.web.render import links
from idadmin.web.render.folder_rows import FolderLine, folder_line
from idadmin.web.render.page import render_page

SKIP_SECONDS = 0.5


@dataclass(frozen=True)
class FolderContext:
    """The heading and the tabs of a folder. `open` counts the findings in and below it."""

    store: Store
    asked: Browse
    open: int
    pager: paging.Pager

    @property
    def crumbs(self) -> list[Link]:
        return self.store.crumbs(self.asked.path)

    @property
    def deleted_url(self) -> str:
        return links.store_url(self.store, "browse", path=self.asked.path or None, deleted="1")


@dataclass(frozen=True)
class FolderPage(FolderContext):
    """The children that the store lists, and their types for the filter."""

    listing: Listing
    lines: list[FolderLine]
    types: list[str]

    @property
    def has_only_sizes(self) -> bool:
        children = self.listing.children
        return any(child.versions for child in children) and not any(child.rows for child in children)


@dataclass(frozen=True)
class ProblemsPage(FolderContext):
    """First the folders with findings below them, then this folder's own findings."""

    coverage: Coverage
    folders: list[tuple[Link, int]]
    findings: list[Finding]
    problems: bool = True


@require_safe
def show_folder(request: HttpRequest, name: str) -> HttpResponse:
    store = get_store(name)
    after, before = paging.get_cursors(request)
    asked = Browse(
        path=params.text(request, "path"),
        after=after,
        before=before,
        type=params.text(request, "type"),
        deleted=store.keeps_deleted and "1" in (request.GET.get("deleted"), request.GET.get("vanished")),
    )
    below = inbox.open_below(store)
    if request.GET.get("problems") == "1":
        problems = _problems_page(request, store, asked, below)
        return render_page(request, "browse/problems.html", problems)

    found = _list_deleted(store, asked) if asked.deleted else _list(store, asked)
    is_no_folder = asked.path and not (found.children or found.next or asked.cursor or asked.type or asked.deleted)
    if is_no_folder and (url := _corrected_url(store, asked)):
        return HttpResponseRedirect(url)
    types = sorted({row.type for child in found.children for row in child.rows if row.type and MASK not in row.type})
    lines = [folder_line(store.name, asked, child, below) for child in found.children]
    pager = paging.pager(request, found.previous, found.next)
    page = FolderPage(store, asked, below.get(asked.path, 0), pager, found, lines, types)
    return render_page(request, "browse/folder.html", page)


def _list(store: Store, asked: Browse) -> Listing:
    try:
        return store.browse(asked)
    except NotFound as error:
        return Listing((), notes=(str(error),))


def _list_deleted(store: Store, asked: Browse) -> Listing:
    """Deleted nodes are rare, so pass over the pages that have none, for a moment."""
    found, deadline = _list(store, asked), time.monotonic() + SKIP_SECONDS
    while (onward := found.previous if asked.before else found.next) and time.monotonic() < deadline:
        if found.children or found.partial:
            break
        found = _list(store, replace(asked, before=onward) if asked.before else replace(asked, after=onward))
    return asked.listing(found.children, onward, found.notes, found.partial)


def _corrected_url(store: Store, asked: Browse) -> str:
    """Return where a path leads that is no folder: to its node, or to the folder without stray slashes or quotes."""
    with suppress(NotFound, PartlyRead):
        store.node(asked.path)
        return links.node_url(store.name, asked.path)
    clean = readings(asked.path)[-1].removesuffix(store.separator)
    if clean != asked.path and _list(store, Browse(clean)).children:
        return links.browse_url(store.name, clean)
    return ""


def _problems_page(request: HttpRequest, store: Store, asked: Browse, below: dict[str, int]) -> ProblemsPage:
    """The last page of folders also has the first page of findings."""
    tree, total = _folders_with_findings(store), below.get(asked.path, 0)
    folders, own = tree.get(asked.path, []), inbox.Selection(store=(store.name,), folder=asked.path)
    findings: list[Finding] = []
    after_folder = params.text(request, "after_folder", "folder")
    start = bisect_right(folders, after_folder, key=attrgetter("address")) if after_folder else 0
    if asked.cursor or start + PAGE_SIZE >= len(folders):
        findings, pager = paging.cut(request, own.beside(asked.after, asked.before), attrgetter("position"))
    else:
        pager = paging.Pager(next=paging.page_url(request, after_folder=folders[start + PAGE_SIZE - 1].address))
    if asked.cursor:
        start = len(folders) if pager.first else max(len(folders) - 1, 0) // PAGE_SIZE * PAGE_SIZE
    if start and not pager.first:
        earlier = folders[start - PAGE_SIZE - 1].address if start > PAGE_SIZE else ""
        pager = paging.Pager(paging.page_url(request), paging.page_url(request, after_folder=earlier), pager.next)
    shown = folders[start : start + PAGE_SIZE]
    listed = [(_shortcut(store, each, tree, below), below.get(each.address, 0)) for each in shown]
    return ProblemsPage(store, asked, total, pager, coverage_of(store.name), listed, findings)


@cached
def _folders_with_findings(store: Store) -> dict[str, list[Link]]:
    """Map each folder to its subfolders that have open findings below them, by path."""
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
