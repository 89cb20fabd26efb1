"""A node's history for its page, and the choice of two versions to compare."""

from dataclasses import dataclass
from typing import Any

from idadmin.stores.base import Store
from idadmin.stores.types.nodes import Node, Version
from idadmin.web.render.history_graph import Lanes
from idadmin.web.render.links import store_url


@dataclass(frozen=True)
class Pick:
    """A version as a link names it: its ref, and the page of history that describes it."""

    ref: str
    page: str = ""


def describe(store: Store, node: Node, pick: Pick) -> Version | None:
    """What the store says of a version. None if it has moved off its page, or was never there."""
    for row in node.rows:
        if row.live and row.ref == pick.ref:
            return Version(row.key, row.ref, "", row.written, row.author, note="current")
    history = store.history(node, pick.page)
    return next((version for version in history.versions if version.ref == pick.ref), None)


def content_url(store: Store, node: Node, pick: Pick, page: str = "content") -> str:
    return store_url(store.name, page, path=node.address, place=node.place, ref=pick.ref, page=pick.page or None)


def diff_url(store: Store, node: Node, left: Pick, right: Pick) -> str:
    sides = {"left": left.ref, "left_page": left.page or None, "right": right.ref, "right_page": right.page or None}
    return store_url(store.name, "diff", path=node.address, place=node.place, **sides)


def history(store: Store, node: Node, after: str, pick: Pick | None) -> dict[str, Any]:
    """One page of the picture. `pick` is the first of two versions to compare, from any page."""
    page = store.history(node, after)
    lanes = Lanes([version.key for version in page.versions], [row.key for row in node.rows])
    picked = describe(store, node, pick) if pick else None

    def here(after: str, pick: Pick | None) -> str:
        chosen = {"pick": pick.ref, "pick_page": pick.page or None} if pick else {}
        return store_url(store.name, "node", path=node.address, place=node.place, after=after or None, **chosen)

    lines = []
    for at, version in enumerate(page.versions):
        this = Pick(version.ref, after)
        line = {"version": version, "colour": lanes.colour(version.key), "url": content_url(store, node, this)}
        line["picture"] = lanes.row(at, "collides" if version.collides else "plain")
        if not pick:
            earlier = next((other for other in page.versions[at + 1 :] if other.key == version.key), None)
            line["changes"] = diff_url(store, node, Pick(earlier.ref, after), this) if earlier else ""
            line["select"] = here(after, this)
        elif pick.ref != version.ref:
            older, newer = (this, pick) if _is_older(version, picked) else (pick, this)
            line["compare"] = diff_url(store, node, older, newer)
        lines.append(line)
    return {
        "lines": lines,
        "has_lanes": len(lanes.keys) > 1,
        "pick": pick,
        "picked": picked,
        "unpick": here(after, None),
        "newest": here("", pick) if after else "",
        "older": here(page.next, pick) if page.next else "",
    }


def _is_older(version: Version, other: Version | None) -> bool:
    return bool(other and other.written and version.written and version.written < other.written)
