"""Which version numbers a merge would change. SQL works them out, so that no history is loaded."""

from collections.abc import Sequence
from itertools import pairwise

from psycopg import sql

from idadmin.identity.mesh import Key
from idadmin.stores.mesh.judge.stored import StoredNode
from idadmin.stores.mesh.schema.reader import QueryRunner
from idadmin.stores.postgres import Queries, compose, joined

query = Queries(__file__, "renumbering.sql")


def kept_renumbered(db: QueryRunner, merges: Sequence[tuple[StoredNode, Key]]) -> set[str]:
    """Return the paths of one place at which a merge would renumber versions of the kept key.

    Reads only the ends of each history, so that pages can afford it.
    """
    merges = [(node, target) for node, target in merges if target in node.history and may_collide(node)]
    if not merges:
        return set()
    tables = merges[0][0].place.histories
    ends = joined((query("ends", history=table.source) for table in tables), " UNION ")
    stored = [query("near_ends", history=table.source, bit=1 << at, ends=ends) for at, table in enumerate(tables)]
    [rows] = db.each(query("kept_renumbered", numbered=numbered(merges, stored)))
    return {merges[index][0].path for (index,) in rows}


def may_collide(node: StoredNode) -> bool:
    spans = [(history.first_version, history.version) for history in node.history.values()]
    spans += [(live.version, live.version) for live in node.live.values() if not live.in_history]
    return any(later[0] <= earlier[1] for earlier, later in pairwise(sorted(spans)))


def numbered(
    merges: Sequence[tuple[StoredNode, Key]],
    stored: Sequence[sql.SQL],
    unchanged_to: int | None = None,
    keep_numbers: bool = False,
) -> sql.SQL:
    """Return the WITH clause that numbers the versions that `stored` selects, with one bit for each history table."""
    rows: list[sql.SQL] = []
    for index, (node, target) in enumerate(merges):
        for key in kept_first(node, target):
            live = node.live.get(key)
            unsaved = (live.version, live.written) if live and not live.in_history else (None, None)
            values = index, len(rows), key == target, *key, unchanged_to if key == target else None, *unsaved
            rows.append(compose("({}, {}, {}, {}, {}, {}::bigint, {}::bigint, {}::timestamptz)", *values))
    versions = joined(stored, "\n    UNION ALL\n    ")
    return query("numbered", keys=joined(rows, ",\n    "), stored=versions, keep_numbers=keep_numbers)


def kept_first(node: StoredNode, target: Key) -> list[Key]:
    return sorted(node.keys, key=lambda key: key != target)
