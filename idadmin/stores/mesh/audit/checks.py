"""Cut an audit into checks, each of which scans a key range for candidates and has them judged."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NoReturn

from idadmin.batching import batched
from idadmin.identity.mesh import Key, schema_of
from idadmin.stores import Forbidden, StoreError
from idadmin.stores.mesh.audit import candidates
from idadmin.stores.mesh.judge.judge import Judge
from idadmin.stores.mesh.rules import CASE_TWIN, LOST_NODE, RULES, SPLIT_HISTORY
from idadmin.stores.mesh.schema import ranges
from idadmin.stores.mesh.schema.partitions import PartitionCache
from idadmin.stores.mesh.schema.reader import Reader
from idadmin.stores.mesh.schema.tables import Place, Relation, read_layout, split_place
from idadmin.stores.types import Check, Fault, Piece

BATCH_ROWS = 50_000
PART_ROWS = 500_000
MAX_PARTS = 8
JUDGED_AT_ONCE = 250
TABLE_WEIGHT = 2_000  # Opening a table costs as much as reading this many rows.
HISTORY_RULES = frozenset({SPLIT_HISTORY.name, LOST_NODE.name})

Candidates = Iterator[tuple[list[str], int]]  # For each batch of rows: its candidate paths, and its size.


@dataclass(frozen=True)
class AuditPlanner:
    judge: Judge
    rules: frozenset[str]

    def checks(self) -> list[Check]:
        layout = self.judge.layout
        unchecked = [Check(place, self.rules, partial(_fail, StoreError, flaw), 0) for place, flaw in layout.flaws]
        return [*unchecked, *(check for place in layout.places for check in self._checks_of(place))]

    def _checks_of(self, place: Place) -> Iterator[Check]:
        hidden = [str(history) for history in place.histories if not history.readable]
        if hidden and place.table.readable:
            place = place.readable_part()
            # The faults of live rows are still reported, but the place must not count as checked.
            reason = f"The store's login may not read {' or '.join(hidden)}, so only live rows were judged."
            yield Check(str(place), self.rules, partial(_fail, Forbidden, reason), 0)
        table = place.table
        tables = [table, *(place.histories if self.rules & HISTORY_RULES and not place.is_satellite else ())]
        small: list[Callable[[], Candidates]] = []
        small_rows = 0
        for each in tables:
            if each.readable and not each.rows:
                continue
            scans = [partial(self._scan_range, place, each, start, end) for start, end in self._parts(each)]
            rows = each.rows // len(scans)
            if each is table and CASE_TWIN.name in self.rules:
                scans.append(partial(self._twins, table))
            if each.rows > BATCH_ROWS:
                yield from (self._check(place, [scan], rows) for scan in scans)
            else:
                small += scans
                small_rows += rows * len(scans)
        yield self._check(place, small, small_rows)

    def _check(self, place: Place, scans: Sequence[Callable[[], Candidates]], rows: int) -> Check:
        def run() -> Iterator[Piece[Fault]]:
            done = 0
            for scan in scans:
                for paths, read in scan():
                    done += read
                    progress = min(done / (rows + 1), 0.99)
                    for batch in batched(sorted(set(paths)), JUDGED_AT_ONCE):
                        yield Piece(self.judge.faults(place, batch, twins=CASE_TWIN.name in self.rules), progress)
                    if read:
                        yield Piece((), progress)
            yield Piece((), 1)

        return Check(str(place), self.rules, run, rows + TABLE_WEIGHT * len(scans) + 1)

    def _parts(self, table: Relation) -> list[tuple[Key | None, Key | None]]:
        dividers: list[Key] = []
        if (parts := min(table.rows // PART_ROWS, MAX_PARTS)) > 1:
            # A table that cannot be read stays whole, and its check reports why.
            with suppress(StoreError):
                [rows] = self.judge.reader.each(ranges.dividers(table, parts))
                dividers = list(dict.fromkeys((row.namespace, row.id) for row in rows))
        return list(pairwise([None, *dividers, None]))

    def _scan_range(self, place: Place, table: Relation, start: Key | None, end: Key | None) -> Candidates:
        filters = list(candidates.filters(self.judge, place, table, self.rules))
        while filters:
            queries = [filter_(after=ranges.after(start), rows=BATCH_ROWS) for filter_ in filters]
            edge, *found = self.judge.reader.each(ranges.edge(table, start, BATCH_ROWS, end), *queries)
            yield [path for rows in found for (path,) in rows], BATCH_ROWS if edge else 0
            if not edge or edge[0].is_last:
                return
            start = (edge[0].namespace, edge[0].id)

    def _twins(self, table: Relation) -> Candidates:
        start = ""
        while True:
            [[(paths, edge)]] = self.judge.reader.each(candidates.twins(table, start, BATCH_ROWS))
            yield paths, BATCH_ROWS if edge else 0
            if edge in (None, start):
                return
            start = edge


def _fail(error: type[StoreError], reason: str) -> NoReturn:
    raise error(reason)


def checks(reader: Reader, partitions: PartitionCache, wanted: Collection[str]) -> list[Check]:
    rules = frozenset(rule.name for rule in RULES if rule.name in wanted)
    return AuditPlanner(Judge(reader, read_layout(reader), partitions), rules).checks() if rules else []


def examine(reader: Reader, partitions: PartitionCache, place: str, paths: Collection[str]) -> list[Fault]:
    """Judge these paths of one place, by the layout as it is now."""
    layout = read_layout(reader, {split_place(place)[0], *map(schema_of, paths)})
    if flaw := layout.flaw_of(place):
        raise StoreError(flaw)
    judge, found = Judge(reader, layout, partitions), layout.place(place)
    batches = batched(sorted(paths), JUDGED_AT_ONCE)
    return list(dict.fromkeys(fault for batch in batches for fault in judge.faults(found, batch)))
