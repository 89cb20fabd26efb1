"""Plan the version numbers of a merge. SQL works them out, so that long histories make no large steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import product
from operator import itemgetter
from typing import Any, NamedTuple

from psycopg import sql

from idadmin.identity.mesh import Key
from idadmin.stores import PAGE_SIZE, REPAIR_ROWS, check_size
from idadmin.stores.mesh.judge.renumbering import kept_first, may_collide, numbered
from idadmin.stores.mesh.judge.stored import StoredNode
from idadmin.stores.mesh.repair.statements import pairs
from idadmin.stores.mesh.schema.reader import QueryRunner
from idadmin.stores.mesh.schema.tables import Relation
from idadmin.stores.postgres import FIRST_INSTANT, Queries, joined
from idadmin.stores.types import Move

query = Queries(__file__, "version_collisions.sql")

LONG_HISTORY = 1000


class VersionRange(NamedTuple):
    """Versions of one key that a merge treats alike."""

    key: Key
    live: bool  # A live row that history lacks.
    tables: tuple[Relation, ...]
    versions: int
    first: int
    last: int
    new_first: int | None  # None if they are set aside.
    new_last: int | None
    written: datetime | None

    @property
    def set_aside(self) -> bool:
        return self.new_first is None

    @property
    def renumbered(self) -> bool:
        return self.new_first not in (None, self.first)

    @property
    def move(self) -> Move:
        new = "" if self.new_first is None else _range_text(self.new_first, self.new_last)
        return Move(self.key, _range_text(self.first, self.last), new, self.written, self.versions)


@dataclass(frozen=True)
class Numbering:
    ranges: tuple[VersionRange, ...] = ()  # Oldest first.
    collide: bool = False
    runs: sql.Composable | None = None  # Selects the mapping for the journal.


def split_run(recorded: Sequence[str]) -> tuple[tuple[str, ...], str]:
    """The journal records a live row by its key, and a run of history by its key and its first and last number."""
    if not (numbers := [int(number) for number in recorded[2:]]):
        return tuple(recorded), "live row"
    first, last = numbers
    return tuple(recorded[:2]), f"version {first}" if first == last else f"versions {first} to {last}"


def number(db: QueryRunner, node: StoredNode, target: Key, *, keep_numbers: bool, large: bool) -> Numbering:
    """Work out what a merge into `target` does to every version at the path."""
    if not node.keeps_history:
        return Numbering()
    histories = node.place.histories
    unchanged_to = _unchanged_to(db, node, target, keep_numbers, large)
    if not large:
        _refuse_too_many(db, node, target, unchanged_to)
    if not may_collide(node) and all(live.in_history for live in node.live.values()):
        return _without_overlap(db, node, target)
    others = joined((query("others", history=table.source) for table in histories), " UNION ")
    stored = [
        query(name, history=table.source, bit=1 << at, whole=unchanged_to is None, others=others)
        for name in (["versions"] if unchanged_to is None else ["versions", "unchanged"])
        for at, table in enumerate(histories)
    ]
    clause = numbered([(node, target)], stored, unchanged_to, keep_numbers)
    [rows] = db.each(query("ranges", numbered=clause, unchanged_to=unchanged_to, most=PAGE_SIZE))
    keys, ranges = kept_first(node, target), []
    for row in rows:
        tables = tuple(table for at, table in enumerate(histories) if row.tables >> at & 1)
        ranges.append(VersionRange(keys[row.key], row.live, tables, *row[3:9]))
    if unchanged_to is not None:
        span = node.history[target].first_version, unchanged_to
        versions = sum(row.count for row in _count(db, node, [(target, *span)]))
        ranges.insert(0, VersionRange(target, False, (), versions, *span, *span, node.history[target].first_written))
    runs = query("runs", numbered=clause, namespace=target[0], id=target[1])
    return Numbering(tuple(ranges), any(row.collide for row in rows), runs)


def _without_overlap(db: QueryRunner, node: StoredNode, target: Key) -> Numbering:
    """Plan the common case: the histories' ranges do not overlap, so each is one run that keeps its numbers."""
    spans = sorted(((key, each.first_version, each.version) for key, each in node.history.items()), key=itemgetter(1))
    parts = zip(product(spans, node.place.histories), _count(db, node, spans), strict=True)
    ranges = [
        VersionRange(key, False, (table,), versions, first, last, first, last, node.history[key].written)
        for ((key, _, _), table), (versions, first, last) in parts
        if versions
    ]
    moved = {key: (str(first), str(last)) for key, first, last in spans if key != target}
    return Numbering(tuple(ranges), runs=pairs(((*key, *span), (*target, *span)) for key, span in moved.items()))


def _unchanged_to(db: QueryRunner, node: StoredNode, target: Key, keep_numbers: bool, large: bool) -> int | None:
    """Return the version up to which a long history of the kept key stays as it is, and need not be read."""
    history = node.history.get(target)
    if history is None or history.version - history.first_version < LONG_HISTORY:
        return None
    if keep_numbers or len(node.keys) == 1 or not may_collide(node):
        return history.version
    others = [key for key in node.keys if key != target]
    starts = [node.history[key].first_written if key in node.history else node.live[key].written for key in others]
    instant, limit = min(start or FIRST_INSTANT for start in starts), None if large else REPAIR_ROWS + 1
    found = db.each(
        *(
            query("last_before", history=each.source, namespace=target[0], id=target[1], instant=instant, limit=limit)
            for each in node.place.histories
        )
    )
    return max((row.version for rows in found for row in rows), default=None)


def _refuse_too_many(db: QueryRunner, node: StoredNode, target: Key, unchanged_to: int | None) -> None:
    starts = {} if unchanged_to is None else {target: unchanged_to + 1}
    ranges = [
        (key, starts.get(key, history.first_version), history.version)
        for key, history in node.history.items()
        if key != target or history.version - history.first_version >= LONG_HISTORY
    ]
    if sum(last - first + 1 for _, first, last in ranges) > REPAIR_ROWS:
        check_size(sum(row.count for row in _count(db, node, ranges, REPAIR_ROWS + 1)), large=False)


def _count(
    db: QueryRunner, node: StoredNode, ranges: Sequence[tuple[Key, int, int]], limit: int | None = None
) -> list[Any]:
    """Return (count, min, max) for each range in each history table."""
    queries = (
        query("count", history=table.source, namespace=key[0], id=key[1], first=first, last=last, limit=limit)
        for (key, first, last), table in product(ranges, node.place.histories)
    )
    return [row for [row] in db.each(*queries)]


def _range_text(first: int, last: int | None) -> str:
    return str(first) if first == last else f"{first}–{last}"
