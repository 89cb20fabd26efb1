"""Rank the keys of a path. A higher version, a later write and the slash itself are no evidence."""

from collections.abc import Sequence
from datetime import datetime
from itertools import compress

from idadmin.identity.mesh import Key
from idadmin.stores.mesh.judge.stored import StoredNode
from idadmin.stores.mesh.schema.reader import QueryRunner
from idadmin.stores.mesh.schema.tables import Layout, exists_in
from idadmin.stores.postgres import LAST_INSTANT, Queries

query = Queries(__file__, "evidence.sql")

NAMED = "The node's own content names this key."
OLDEST = "It is the oldest key, by history or creation date."
PARENT = "A node exists at its namespace."
SIBLINGS = "Siblings of the same type in its namespace have slashes in their ids too."

Ranking = dict[Key, tuple[str, ...]]  # The evidence for each candidate key, the best key first.


def rank_keys(db: QueryRunner, layout: Layout, nodes: Sequence[StoredNode]) -> list[Ranking]:
    """Rank the keys of each of these nodes of one place."""
    unsettled = [node for node in nodes if len(node.named_keys) != 1 and len(node.keys) > 1]
    neighbours = _read_neighbours(db, layout, unsettled) if unsettled else {}
    return [_rank(node, neighbours) for node in nodes]


def is_disputed(node: StoredNode, ranking: Ranking) -> bool:
    """Tell whether something speaks for another key, and not for the best one too. The node's own content outweighs."""
    if node.named_keys:
        return len(node.named_keys) > 1
    best, *others = ranking.values()
    return any(sign not in best for signs in others for sign in signs)


def _rank(node: StoredNode, neighbours: dict[Key, tuple[bool, bool]]) -> Ranking:
    named, oldest = node.named_keys, _oldest(node)
    signs = {key: (key in named, key == oldest, *neighbours.get(key, (False, False))) for key in {*node.keys, *named}}
    # Where rows name different keys, only the one that the kept content names leaves the node healthy.
    ranked = sorted(
        sorted(signs), key=lambda key: (key == node.latest.named_key, signs[key], key in node.live), reverse=True
    )
    words = (NAMED, OLDEST, PARENT, SIBLINGS)
    return {key: tuple(compress(words, signs[key])) for key in ranked}


def _oldest(node: StoredNode) -> Key | None:
    """Return the key that is known to be older than every other, if there is one."""
    ages: list[tuple[tuple[datetime, datetime], Key]] = []
    for key in node.keys:
        first_written = node.history[key].first_written if key in node.history else None
        created = node.live[key].created if key in node.live else None
        # .NET's unset date is in the year 1. A faulty writer may copy the creation date, so history breaks a tie.
        known = [time for time in (first_written, created) if time and time.year > 1]
        if not known:
            return None
        ages.append(((min(known), first_written or LAST_INSTANT), key))
    ages.sort()
    return ages[0][1] if len(ages) > 1 and ages[0][0] < ages[1][0] else None


def _read_neighbours(db: QueryRunner, layout: Layout, nodes: Sequence[StoredNode]) -> dict[Key, tuple[bool, bool]]:
    place = nodes[0].place
    tables = dict.fromkeys(each.table for each in (place, layout.find(place.schema)) if each and each.table.readable)
    parent = exists_in(tables, "o.path = wanted.namespace")
    wanted = [(*key, node.state(key).type) for node in nodes for key in node.keys]
    arrays = dict(zip(("namespaces", "ids", "types"), map(list, zip(*wanted, strict=True)), strict=True))
    [rows] = db.each(query("neighbours", table=place.table.source, parent=parent, **arrays))
    return {(row.namespace, row.id): (row.has_parent, row.has_siblings) for row in rows}
