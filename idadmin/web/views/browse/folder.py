"""One page of a folder: what the store lists there, or only what has open findings."""

from bisect import bisect_right
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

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
from idadmin.web import params
from idadmin.web.render import links
from idadmin.web.render.folder_rows import FolderLine, folder_line
from idadmin.web.render.page import render_page


@dataclass(frozen=True)
class FolderContext:
    """The heading and the tabs of a folder. `open` counts the findings in and below it."""

    store: Store
    asked: Browse
    open: int

    @property
    def crumbs(self) -> list[Link]:
        return self.store.crumbs(self.asked.path)


@dataclass(frozen=True)
class FolderPage(FolderContext):
    """The children that the store lists, and their types for the filter."""

    listing: Listing
    lines: list[FolderLine]
    types: list[str]


@dataclass(frozen=True)
class ProblemsPage(FolderContext):
    """First the folders with findings below them, then this folder's own findings."""

    coverage: Coverage
    is_later_page: bool
    folders: list[tuple[Link, int]]
    findings: list[Finding]
    next_folder: str
    next: str
    problems: bool = True


@require_safe
def show_folder(request: HttpRequest, name: str) -> HttpResponse:
    store = get_store(name)
    asked = Browse(
        path=params.text(request, "path"),
        after=params.token(request, "after"),
        type=params.text(request, "type"),
        vanished=request.GET.get("vanished") == "1",
    )
    below = inbox.open_below(store)
    if request.GET.get("problems") == "1":
        problems = _problems_page(store, asked, below, params.text(request, "after_folder", "folder"))
        return render_page(request, "browse/problems.html", problems)

    found = _list(store, asked)
    is_no_folder = asked.path and not (found.children or found.next or asked.after or asked.type)
    if is_no_folder and (url := _corrected_url(store, asked)):
        return HttpResponseRedirect(url)
    types = sorted({row.type for child in found.children for row in child.rows if row.type and MASK not in row.type})
    lines = [folder_line(store.name, asked, child, below) for child in found.children]
    page = FolderPage(store, asked, below.get(asked.path, 0), found, lines, types)
    return render_page(request, "browse/folder.html", page)


def _list(store: Store, asked: Browse) -> Listing:
    try:
        return store.browse(asked)
    except NotFound as error:
        return Listing((), notes=(str(error),))


def _corrected_url(store: Store, asked: Browse) -> str:
    """Return where a path leads that is no folder: to its node, or to the folder without stray slashes or quotes."""
    with suppress(NotFound, PartlyRead):
        store.node(asked.path)
        return links.node_url(store.name, asked.path)
    clean = readings(asked.path)[-1].removesuffix(store.separator)
    if clean != asked.path and _list(store, Browse(clean)).children:
        return links.browse_url(store.name, clean)
    return ""


def _problems_page(store: Store, asked: Browse, below: dict[str, int], after_folder: str) -> ProblemsPage:
    tree, total = _folders_with_findings(store), below.get(asked.path, 0)
    folders = [] if asked.after else tree.get(asked.path, [])
    if after_folder:
        folders = folders[bisect_right(folders, after_folder, key=lambda folder: folder.address) :]
    listed = [(_shortcut(store, each, tree, below), below.get(each.address, 0)) for each in folders[:PAGE_SIZE]]
    next_folder = folders[PAGE_SIZE - 1].address if len(folders) > PAGE_SIZE else ""
    own = inbox.Selection(store=(store.name,), folder=asked.path)
    findings, after = ([], "") if next_folder else own.page(asked.after)
    coverage, is_later_page = coverage_of(store.name), bool(asked.after or after_folder)
    return ProblemsPage(store, asked, total, coverage, is_later_page, listed, findings, next_folder, after)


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
