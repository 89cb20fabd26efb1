"""The checks that make up an audit of a mesh."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

from idadmin.batching import batched
from idadmin.identity.mesh import Key
from idadmin.stores.errors import Forbidden, StoreError
from idadmin.stores.mesh.audit import candidates
from idadmin.stores.mesh.judge.judge import Examiner
from idadmin.stores.mesh.rules import CASE_TWIN, DUPLICATE_PATH, LOST_NODE, RULES, SPLIT_HISTORY
from idadmin.stores.mesh.schema import ranges
from idadmin.stores.mesh.schema.tables import Place, Relation
from idadmin.stores.types.faults import Check, Fault, Piece

PIECE_ROWS = 50_000
PART_ROWS = 500_000
MOST_PARTS = 8
JUDGED_AT_ONCE = 250
TABLE_WEIGHT = 2_000  # Opening a table costs as much as reading this many rows.
SHARED_PATH_RULES = frozenset({DUPLICATE_PATH.name, SPLIT_HISTORY.name, LOST_NODE.name})
HISTORY_RULES = SHARED_PATH_RULES - {DUPLICATE_PATH.name}

Suspects = Iterator[tuple[list[str], int]]  # For each piece: its suspect paths, and how many rows it had.


@dataclass(frozen=True)
class Audit:
    examiner: Examiner
    rules: frozenset[str]

    def checks(self) -> list[Check]:
        layout = self.examiner.layout
        unchecked = [Check(place, self.rules, partial(_cannot_check, flaw), 0) for place, flaw in layout.flaws]
        return [*unchecked, *(check for place in layout.places for check in self._checks_of(place))]

    def _checks_of(self, place: Place) -> Iterator[Check]:
        hidden = [str(history) for history in place.histories if not history.readable]
        if hidden and place.table.readable:
            place = replace(place, histories=tuple(history for history in place.histories if history.readable))
            yield Check(str(place), self.rules, partial(_lack_history, hidden), 0)
        table = place.table
        tables = [table, *(place.histories if self.rules & HISTORY_RULES and not place.is_satellite else ())]
        small: list[Callable[[], Suspects]] = []
        small_rows = 0
        for each in tables:
            if each.readable and not each.rows:
                continue
            searches = [partial(self._walk, place, each, start, end) for start, end in self._parts(each)]
            rows = each.rows // len(searches)
            if each is table and CASE_TWIN.name in self.rules:
                searches.append(partial(self._twins, table))
            if each.rows > PIECE_ROWS:
                yield from (self._check(place, [search], rows) for search in searches)
            else:
                small += searches
                small_rows += rows * len(searches)
        yield self._check(place, small, small_rows)

    def _check(self, place: Place, searches: Sequence[Callable[[], Suspects]], rows: int) -> Check:
        def run() -> Iterator[Piece[Fault]]:
            done = 0
            for search in searches:
                for paths, read in search():
                    done += read
                    progress = min(done / (rows + 1), 0.99)
                    for batch in batched(sorted(set(paths)), JUDGED_AT_ONCE):
                        yield Piece(self.examiner.faults(place, batch, twins=CASE_TWIN.name in self.rules), progress)
                    if read:
                        yield Piece((), progress)
            yield Piece((), 1)

        return Check(str(place), self.rules, run, rows + TABLE_WEIGHT * len(searches) + 1)

    def _parts(self, table: Relation) -> list[tuple[Key | None, Key | None]]:
        dividers: list[Key] = []
        if (parts := min(table.rows // PART_ROWS, MOST_PARTS)) > 1:
            # A table that cannot be read stays whole, and its check reports why.
            with suppress(StoreError):
                [rows] = self.examiner.reader.each(ranges.dividers(table, parts))
                dividers = list(dict.fromkeys((row.namespace, row.id) for row in rows))
        return list(pairwise([None, *dividers, None]))

    def _walk(self, place: Place, table: Relation, start: Key | None, end: Key | None) -> Suspects:
        reader = self.examiner.reader
        filters = [partial(candidates.shared_paths, place, table)] if self.rules & SHARED_PATH_RULES else []
        if not table.is_history and (test := candidates.row_condition(reader, self.examiner.layout, place, self.rules)):
            filters.append(partial(candidates.suspect_rows, place, test))
        while filters:
            pieces = [filter_(start, PIECE_ROWS) for filter_ in filters]
            edge, *found = reader.each(ranges.edge(table, start, PIECE_ROWS, end), *pieces)
            yield [path for rows in found for (path,) in rows], PIECE_ROWS if edge else 0
            if not edge or edge[0].is_last:
                return
            start = (edge[0].namespace, edge[0].id)

    def _twins(self, table: Relation) -> Suspects:
        start = ""
        while True:
            [[(paths, edge)]] = self.examiner.reader.each(candidates.twins(table, start, PIECE_ROWS))
            yield paths, PIECE_ROWS if edge else 0
            if edge in (None, start):
                return
            start = edge


def _cannot_check(flaw: str) -> Iterator[Piece[Fault]]:
    raise StoreError(flaw)


def _lack_history(tables: Sequence[str]) -> Iterator[Piece[Fault]]:
    """The faults of live rows are reported all the same, but the place does not count as checked."""
    raise Forbidden(f"The store's login may not read {' or '.join(tables)}, so only live rows were judged.")


def checks(examiner: Examiner, wanted: Collection[str]) -> list[Check]:
    rules = frozenset(rule.name for rule in RULES if rule.name in wanted)
    return Audit(examiner, rules).checks() if rules else []
