"""The version numbers of a merge. SQL works them out, so that a step stays small however long the chains are."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from psycopg import sql

from idadmin.identity.mesh import Key
from idadmin.stores.limits import PAGE_SIZE, REPAIR_ROWS, check_size
from idadmin.stores.mesh.judge.stored import Sighting
from idadmin.stores.mesh.repair.statements import pairs
from idadmin.stores.mesh.schema.reader import Asks
from idadmin.stores.mesh.schema.tables import Relation
from idadmin.stores.postgres.connection import FIRST_INSTANT
from idadmin.stores.postgres.queries import Queries, joined
from idadmin.stores.types.plans import Move

query = Queries(__file__, "version_collisions.sql")

LONG_CHAIN = 1000


class Stretch(NamedTuple):
    """Versions of one key that share a fate."""

    key: Key
    live: bool  # A live row that history lacks.
    tables: tuple[Relation, ...]
    versions: int
    first: int
    last: int
    new_first: int | None  # None: set aside.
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
        new = "" if self.new_first is None else _span(self.new_first, self.new_last)
        return Move(self.key, _span(self.first, self.last), new, self.written, self.versions)


@dataclass(frozen=True)
class Numbering:
    stretches: tuple[Stretch, ...] = ()  # Oldest first.
    collide: bool = False
    runs: sql.Composable | None = None  # Selects the mapping for the journal.


def kept_renumbered(ask: Asks, merges: Sequence[tuple[Sighting, Key]]) -> set[str]:
    """The paths of one place at which a merge into that key would give its versions new numbers.

    It reads a bounded outline of each chain, so that pages can afford it.
    """
    doubtful = [(seen, target) for seen, target in merges if target in seen.chains and may_collide(seen)]
    if not doubtful:
        return set()
    histories = doubtful[0][0].place.histories
    ends = joined(
        (
            query("end", history=history.source, direction=sql.SQL(direction))
            for history in histories
            for direction in ("ASC", "DESC")
        ),
        " UNION ",
    )
    numbered = _numbered(doubtful, _in_each("outline", histories, ends=ends))
    [rows] = ask.each(query("kept_renumbered", numbered=numbered))
    return {doubtful[node][0].path for (node,) in rows}


def number(ask: Asks, seen: Sighting, target: Key, *, keep_numbers: bool, large: bool) -> Numbering:
    """What a merge into `target` does to every version at the path."""
    if not seen.keeps_history:
        return Numbering()
    histories = seen.place.histories
    settled = _settled(ask, seen, target, keep_numbers, large)
    if not large:
        _refuse_too_many(ask, seen, target, settled)
    if not may_collide(seen) and all(live.recorded for live in seen.live.values()):
        return _side_by_side(ask, seen, target)
    if settled is None:
        stored = _in_each("whole", histories)
    else:
        others = joined((query("others", history=history.source) for history in histories), " UNION ")
        stored = _in_each("unsettled", histories, others=others)
    numbered = _numbered([(seen, target)], stored, settled, keep_numbers)
    [rows] = ask.each(query("stretches", numbered=numbered, settled=settled, most=PAGE_SIZE))
    keys = _lanes(seen, target)
    stretches = [
        Stretch(
            keys[row.lane],
            row.live,
            tuple(each for at, each in enumerate(histories) if row.tables >> at & 1),
            *row[3:9],
        )
        for row in rows
    ]
    if settled is not None:
        chain = seen.chains[target]
        versions = _count(ask, seen, [(target, chain.low, settled)], None)
        stretches.insert(0, Stretch(target, False, (), versions, chain.low, settled, chain.low, settled, chain.first))
    runs = query("runs", numbered=numbered, namespace=target[0], id=target[1])
    return Numbering(tuple(stretches), any(row.collide for row in rows), runs)


def may_collide(seen: Sighting) -> bool:
    spans = [(chain.low, chain.version) for chain in seen.chains.values()]
    spans += [(live.version, live.version) for live in seen.live.values() if not live.recorded]
    return any(later[0] <= earlier[1] for earlier, later in pairwise(sorted(spans)))


def _side_by_side(ask: Asks, seen: Sighting, target: Key) -> Numbering:
    """The common case: no chain reaches into another's range, so each is one run that keeps its numbers."""
    chains = sorted(seen.chains.values(), key=lambda chain: chain.low)
    parts = [(chain, history) for chain in chains for history in seen.place.histories]
    answers = ask.each(
        *(query("extent", history=history.source, namespace=chain.key[0], id=chain.key[1]) for chain, history in parts)
    )
    stretches = [
        Stretch(chain.key, False, (history,), versions, first, last, first, last, chain.written)
        for (chain, history), [(versions, first, last)] in zip(parts, answers, strict=True)
        if versions
    ]
    spans = {chain.key: (str(chain.low), str(chain.version)) for chain in chains if chain.key != target}
    return Numbering(tuple(stretches), runs=pairs(((*key, *span), (*target, *span)) for key, span in spans.items()))


def _settled(ask: Asks, seen: Sighting, target: Key, keep_numbers: bool, large: bool) -> int | None:
    """The version up to which a long kept chain stays as it is, and need not be read."""
    chain = seen.chains.get(target)
    if chain is None or chain.version - chain.low < LONG_CHAIN:
        return None
    if keep_numbers or not may_collide(seen):
        return chain.version
    others = [key for key in seen.keys if key != target]
    starts = [seen.chains[key].first if key in seen.chains else seen.live[key].written for key in others]
    if not starts:
        return chain.version
    instant, limit = min(start or FIRST_INSTANT for start in starts), None if large else REPAIR_ROWS + 1
    found = ask.each(
        *(
            query("last_before", history=each.source, namespace=target[0], id=target[1], instant=instant, limit=limit)
            for each in seen.place.histories
        )
    )
    return max((row.version for rows in found for row in rows), default=None)


def _refuse_too_many(ask: Asks, seen: Sighting, target: Key, settled: int | None) -> None:
    ranges = [
        (key, settled + 1 if key == target and settled is not None else chain.low, chain.version)
        for key, chain in seen.chains.items()
        if key != target or chain.version - chain.low >= LONG_CHAIN
    ]
    if sum(last - first + 1 for _, first, last in ranges) > REPAIR_ROWS:
        check_size(_count(ask, seen, ranges, REPAIR_ROWS + 1), large=False)


def _count(ask: Asks, seen: Sighting, ranges: Sequence[tuple[Key, int, int]], limit: int | None) -> int:
    counts = ask.each(
        *(
            query("count", history=history.source, namespace=key[0], id=key[1], first=first, last=last, limit=limit)
            for key, first, last in ranges
            for history in seen.place.histories
        )
    )
    return sum(rows[0][0] for rows in counts)


def _numbered(
    merges: Sequence[tuple[Sighting, Key]],
    stored: sql.Composable,
    settled: int | None = None,
    keep_numbers: bool = False,
) -> sql.SQL:
    lanes: list[sql.SQL] = []
    for node, (seen, target) in enumerate(merges):
        for key in _lanes(seen, target):
            live = seen.live.get(key)
            lacking = live if live and not live.recorded else None
            lane = query(
                "lane",
                node=node,
                lane=len(lanes),
                kept=key == target,
                namespace=key[0],
                id=key[1],
                settled=settled if key == target else None,
                unrecorded=lacking and lacking.version,
                written=lacking and lacking.written,
            )
            lanes.append(lane)
    new = query("kept_or_set_aside" if keep_numbers else "renumbered")
    return query("numbered", lanes=joined(lanes, ",\n    "), stored=stored, new=new)


def _lanes(seen: Sighting, target: Key) -> list[Key]:
    return sorted(seen.keys, key=lambda key: key != target)


def _in_each(name: str, histories: Sequence[Relation], **arguments: object) -> sql.SQL:
    """One query over every history table. A snapshot's `tables` has a bit for each that holds it."""
    parts = (query(name, history=history.source, bit=1 << at, **arguments) for at, history in enumerate(histories))
    return joined(parts, "\n    UNION ALL\n    ")


def _span(first: int, last: int | None) -> str:
    return str(first) if first == last else f"{first}–{last}"
