"""A node's history for its page: paging, jumps, and the choice of two versions to compare."""

import re
from dataclasses import dataclass, field
from datetime import datetime

from django.http import HttpRequest

from idadmin.stores import BadInput, Store
from idadmin.stores.types import History, Link, Node, Version
from idadmin.text.parse import read_date
from idadmin.text.phrases import instant
from idadmin.web import params
from idadmin.web.render.history_graph import Lanes
from idadmin.web.render.links import store_url

OLDEST = "oldest"
_NUMBER = re.compile(r"(?:v|version|#)?\s*([0-9]{1,18}|[0-9]{1,3}(?:,[0-9]{3}){1,5})", re.IGNORECASE)
_BEFORE_ALL = -(2**63)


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

    def content_url(self, ref: str, page: str = "content") -> str:
        return self.url(page, ref=ref)

    def diff_url(self, left: str, right: str) -> str:
        return self.url("diff", left=left, right=right)


@dataclass
class HistoryLine:
    """One version, with the URLs of what can be done with it."""

    version: Version
    colour: str
    picture: str
    url: str
    is_found: bool  # A jump led to it.
    changes: str = ""
    select: str = ""
    compare: str = ""


@dataclass(frozen=True)
class Jump:
    """What was typed to find a version, and what came of it."""

    typed: str = ""
    found: str = ""  # A ref.
    note: str = ""
    error: str = ""


@dataclass(frozen=True)
class HistoryCard:
    """One page of history, or the `problem` that hides it. `picked` is the first of two versions to compare."""

    lines: list[HistoryLine] = field(default_factory=list)
    has_lanes: bool = False
    picked: Version | None = None
    unpick: str = ""
    jump: Jump = Jump()
    newest: str = ""
    newer: str = ""
    older: str = ""
    oldest: str = ""
    problem: str = ""

    @property
    def has_numbers(self) -> bool:
        return any(line.version.number for line in self.lines)


def history_card(request: HttpRequest, about: NodeContext) -> HistoryCard:
    position = {name: given for name in ("after", "before", "at") if (given := params.token(request, name).strip())}
    if "at" in position:
        page, jump = _jump(about, params.text(request, "at", "version or time").strip())
    else:
        cursor = position.get("before") or position.get("after", "")
        page, jump = about.store.history(about.node, cursor, backwards="before" in position), Jump()
    pick = params.token(request, "pick") or None
    on_page = next((version for version in page.versions if version.ref == pick), None)
    picked = on_page or (about.store.describe(about.node, pick) if pick else None)
    lanes = Lanes([version.key for version in page.versions], [row.key for row in about.node.rows])

    lines = []
    for at, version in enumerate(page.versions):
        picture, ref = lanes.row(at, "collides" if version.collides else "plain"), version.ref
        line = HistoryLine(version, lanes.colour(version.key), picture, about.content_url(ref), ref == jump.found)
        if not picked:
            line.changes = version.earlier and about.diff_url(version.earlier, ref)
            line.select = about.url("node", **position, pick=ref)
        elif picked.ref != ref:
            line.compare = about.diff_url(*((picked.ref, ref) if version.follows(picked) else (ref, picked.ref)))
        lines.append(line)
    return HistoryCard(
        lines,
        len(lanes.keys) > 1,
        picked,
        unpick=about.url("node", **position),
        jump=jump,
        newest=about.url("node", pick=pick) if page.previous else "",
        newer=page.previous and about.url("node", before=page.previous, pick=pick),
        older=page.next and about.url("node", after=page.next, pick=pick),
        oldest=page.next and about.url("node", at=OLDEST, pick=pick),
    )


def _jump(about: NodeContext, typed: str) -> tuple[History, Jump]:
    """Return the page that holds what was typed. If that cannot be read, return the first, and say why."""
    try:
        target = _read_target(typed)
        cursor = about.store.seek(about.node, target)
    except BadInput as error:
        return about.store.history(about.node), Jump(typed, error=str(error))
    page = about.store.history(about.node, cursor)
    if not page.versions or target == _BEFORE_ALL:
        return page, Jump()
    if isinstance(target, datetime):
        if found := next((each for each in page.versions if each.written and each.written <= target), None):
            return page, Jump(typed, found.ref, f"The marked version was the newest at {instant(target)}.")
        return page, Jump(typed, note=f"No stored version is as old as {instant(target)}. These are the oldest.")
    if not page.versions[0].number:  # Only the first can be asked for without numbers.
        return page, Jump(typed, page.versions[-1].ref)
    if found := next((each for each in page.versions if each.number == str(target)), None):
        return page, Jump(typed, found.ref)
    return page, Jump(typed, note=f"No version {target} is stored. These are the nearest.")


def _read_target(typed: str) -> int | datetime:
    if typed.lower() == OLDEST:
        return _BEFORE_ALL
    if number := _NUMBER.fullmatch(typed):
        return int(number[1].replace(",", ""))
    try:
        time = read_date(typed)
    except BadInput as error:
        raise BadInput(f"That is neither a version's number nor a time. {error}") from None
    # A time is printed to the second, and must lead to the version beside which it was printed.
    return time if time.microsecond else time.replace(microsecond=999_999)
