"""A node's history for its page, and the choice of two versions to compare."""

from dataclasses import dataclass, field
from typing import NamedTuple

from idadmin.stores import Store
from idadmin.stores.types import Link, Node, Version
from idadmin.web.render.history_graph import Lanes
from idadmin.web.render.links import store_url


class VersionRef(NamedTuple):
    """A version as a link names it: its ref, and the page of history that describes it."""

    ref: str
    page: str = ""


@dataclass(frozen=True)
class NodeContext:
    """The node that a page is about, and the URLs of its versions."""

    store: Store
    node: Node

    @property
    def crumbs(self) -> list[Link]:
        return self.store.crumbs(self.node.folder)

    def url(self, page: str, /, **query: str | None) -> str:
        return store_url(self.store, page, path=self.node.address, place=self.node.place, **query)

    def content_url(self, version: VersionRef, page: str = "content") -> str:
        return self.url(page, ref=version.ref, page=version.page or None)

    def diff_url(self, left: VersionRef, right: VersionRef) -> str:
        return self.url(
            "diff", left=left.ref, left_page=left.page or None, right=right.ref, right_page=right.page or None
        )

    def describe(self, wanted: VersionRef) -> Version | None:
        """Look up a version. Return None if it has moved off its page of history, or was never there."""
        for row in self.node.rows:
            if row.live and row.ref == wanted.ref:
                return Version(row.key, row.ref, "", row.written, row.author, note="current")
        versions = self.store.history(self.node, wanted.page).versions
        return next((version for version in versions if version.ref == wanted.ref), None)


@dataclass
class HistoryLine:
    """One version, with the URLs of what can be done with it."""

    version: Version
    colour: str
    picture: str
    url: str
    changes: str = ""
    select: str = ""
    compare: str = ""


@dataclass(frozen=True)
class HistoryCard:
    """One page of history, or the `problem` that hides it. `pick` is the first of two versions to compare."""

    lines: list[HistoryLine] = field(default_factory=list)
    has_lanes: bool = False
    pick: VersionRef | None = None
    picked: Version | None = None
    unpick: str = ""
    newest: str = ""
    older: str = ""
    problem: str = ""


def history_card(about: NodeContext, after: str, pick: VersionRef | None) -> HistoryCard:
    page = about.store.history(about.node, after)
    lanes = Lanes([version.key for version in page.versions], [row.key for row in about.node.rows])
    picked = about.describe(pick) if pick else None

    def here(after: str, pick: VersionRef | None) -> str:
        chosen = {"pick": pick.ref, "pick_page": pick.page or None} if pick else {}
        return about.url("node", after=after or None, **chosen)

    lines = []
    for at, version in enumerate(page.versions):
        this, picture = VersionRef(version.ref, after), lanes.row(at, "collides" if version.collides else "plain")
        line = HistoryLine(version, lanes.colour(version.key), picture, about.content_url(this))
        if not pick:
            earlier = next((other for other in page.versions[at + 1 :] if other.key == version.key), None)
            line.changes = about.diff_url(VersionRef(earlier.ref, after), this) if earlier else ""
            line.select = here(after, this)
        elif pick.ref != version.ref:
            is_older = picked and picked.written and version.written and version.written < picked.written
            line.compare = about.diff_url(this, pick) if is_older else about.diff_url(pick, this)
        lines.append(line)
    newest, older = after and here("", pick), page.next and here(page.next, pick)
    return HistoryCard(lines, len(lanes.keys) > 1, pick, picked, unpick=here(after, None), newest=newest, older=older)
