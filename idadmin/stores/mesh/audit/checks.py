"""Cut an audit into checks, each of which scans a key range for candidates and has them judged."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import NoReturn

from idadmin.batching import batched
from idadmin.identity.mesh import Key, schema_of
from idadmin.stores import Forbidden, StoreError
from idadmin.stores.mesh.audit import candidates
from idadmin.stores.mesh.judge.judge import Judge
from idadmin.stores.mesh.rules import CASE_TWIN, DUPLICATE_PATH, LOST_NODE, RULES, SPLIT_HISTORY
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
SHARED_PATH_RULES = HISTORY_RULES | {DUPLICATE_PATH.name}

Candidates = Iterator[tuple[list[str], int]]  # For each batch of rows: its candidate paths, and its size.
Scan = Callable[[], Candidates]
Part = tuple[Key | None, Key | None]  # The keys after the first, and up to the second.


@dataclass(frozen=True)
class AuditPlanner:
    judge: Judge
    rules: frozenset[str]
    # A faulty path turns up in its node table and in its history, and is judged only once.
    judged: dict[Place, set[str]] = field(default_factory=lambda: defaultdict(set))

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
        tables = [each for each in tables if each.rows or not each.readable]
        shares_paths = bool(self.rules & SHARED_PATH_RULES)
        for each in (each for each in tables if each.rows > BATCH_ROWS):
            parts = self._parts(each)
            scans: list[Scan] = [partial(self._shared_paths, place, each, *part) for part in parts if shares_paths]
            if each is table:
                scans += self._row_scans(place, parts)
            yield from (self._check(place, [scan], each.rows // len(parts)) for scan in scans)
        small = [each for each in tables if each.rows <= BATCH_ROWS]
        scans = [partial(self._shared_in_small, place, small)] if small and shares_paths else []
        if table in small:
            scans += self._row_scans(place, [(None, None)])
        yield self._check(place, scans, sum(each.rows for each in small) * len(scans))

    def _row_scans(self, place: Place, parts: Sequence[Part]) -> Iterator[Scan]:
        yield from (partial(self._faulty_rows, place, *part) for part in parts)
        if CASE_TWIN.name in self.rules:
            yield partial(self._twins, place.table)

    def _check(self, place: Place, scans: Sequence[Scan], rows: int) -> Check:
        def run() -> Iterator[Piece[Fault]]:
            done = 0
            for scan in scans:
                for paths, read in scan():
                    done += read
                    progress = min(done / (rows + 1), 0.99)
                    for batch in batched(sorted(set(paths) - self.judged[place]), JUDGED_AT_ONCE):
                        yield Piece(self.judge.faults(place, batch, twins=CASE_TWIN.name in self.rules), progress)
                        self.judged[place].update(batch)
                    if read:
                        yield Piece((), progress)

        return Check(str(place), self.rules, run, rows + TABLE_WEIGHT * len(scans) + 1)

    def _parts(self, table: Relation) -> list[Part]:
        dividers: list[Key] = []
        if (parts := min(table.rows // PART_ROWS, MAX_PARTS)) > 1:
            # A table that cannot be read stays whole, and its check reports why.
            with suppress(StoreError):
                [rows] = self.judge.reader.each(ranges.dividers(table, parts))
                dividers = list(dict.fromkeys((row.namespace, row.id) for row in rows))
        return list(pairwise([None, *dividers, None]))

    def _shared_in_small(self, place: Place, tables: Sequence[Relation]) -> Candidates:
        """Most tables have no id with a slash, and seeing that is quicker than planning the whole query."""
        answers = self.judge.reader.each(*(candidates.may_share(table, BATCH_ROWS) for table in tables))
        for table, [[may_share]] in zip(tables, answers, strict=True):
            if may_share:
                yield from self._shared_paths(place, table, None, None)

    def _shared_paths(self, place: Place, table: Relation, start: Key | None, end: Key | None) -> Candidates:
        while True:
            [[batch]] = self.judge.reader.each(candidates.shared_paths(place, table, start, end, BATCH_ROWS))
            yield batch.paths, batch.read or 0
            if batch.is_last:
                return
            start = (batch.namespace, batch.id)

    def _faulty_rows(self, place: Place, start: Key | None, end: Key | None) -> Candidates:
        faulty_rows = candidates.faulty_rows(self.judge, place, self.rules)
        while faulty_rows:
            finding = faulty_rows(after=ranges.after(start), rows=BATCH_ROWS)
            edge, found = self.judge.reader.each(ranges.edge(place.table, start, BATCH_ROWS, end), finding)
            yield [path for (path,) in found], BATCH_ROWS if edge else 0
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
