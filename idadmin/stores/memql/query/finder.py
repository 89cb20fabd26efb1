"""Run a query on memQL, table by table in the order of concepts and ids.

The concept index is walked in pieces. A query for an author or a time first sweeps for the versions that fit: if they
belong to few nodes, only those are read.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple, TypeVar

from psycopg import sql

from idadmin.batching import batched
from idadmin.content import Content
from idadmin.identity.memql.ids import canonical_id
from idadmin.stores import PAGE_SIZE, TimedOut, pack, unpack
from idadmin.stores.memql.audit.checks import candidate_condition
from idadmin.stores.memql.browse.content import contents_of, own_schema
from idadmin.stores.memql.browse.names import name_of
from idadmin.stores.memql.browse.node import row_of, rows_of
from idadmin.stores.memql.judge.judge import AUDIT, FOLDER, Judge
from idadmin.stores.memql.judge.stored import entity_label
from idadmin.stores.memql.query.statements import Statements, query
from idadmin.stores.memql.rules import RULES
from idadmin.stores.memql.schema.id_lookup import IRREGULAR, IdLookup, read_concepts
from idadmin.stores.memql.schema.locks import page_read
from idadmin.stores.memql.schema.tables import NodeTable, Place
from idadmin.stores.pace import Pace
from idadmin.stores.postgres import Database, Transaction, compose
from idadmin.stores.postgres.conditions import SWEEP_TIMEOUT
from idadmin.stores.types import Candidates, NodeQuery, Position, Row, Writes
from idadmin.text.phrases import counted

T = TypeVar("T")
LARGEST_PIECE = 50_000
SWEPT_NODES = 10_000
SWEPT_PIECE = 1000
SWEPT_VERSIONS = 300_000
MOST_IRREGULAR = 5000  # With more in one concept, `is:faulty` judges every node of it.
NEXT = "\x01"  # No text sorts between an id and the id with this after it.
TOO_NEW = "{} is too new to have been read. Run the query again."
INDEX_ONLY = tuple(f"SET LOCAL enable_{plan} = off" for plan in ("seqscan", "bitmapscan", "sort", "incremental_sort"))


class Cursor(NamedTuple):
    table: str = ""
    concept: str = ""
    start: str = ""  # The least id that is still to be read.
    only_walks: bool = False  # A sweep of this table found too much, or took too long.
    passed: int = 0  # How many concepts came before this one.


class MemqlFinder:
    def __init__(self, database: Database, lookup: IdLookup, wanted: NodeQuery, background: bool) -> None:
        self._database, self._lookup, self._wanted, self._background = database, lookup, wanted, background
        self._layout = self._read(lookup.layout)
        self._is_judged_at_once = not (background or wanted.faulty)
        self._concepts: list[str] = []
        self._at = Cursor()

    def candidates(self, after: str) -> Iterator[Candidates]:
        start = Cursor(*unpack(after, str, str, str, bool, int)) if after else Cursor()
        unread = list(self._layout.notes)
        for nodes in (nodes for nodes in self._layout.open if nodes.name >= start.table):
            self._at = start if nodes.name == start.table else Cursor(nodes.name)
            known = self._read(partial(read_concepts if self._background else self._lookup.concepts, nodes=nodes))
            self._concepts = self._allowed(known)
            if sum(concept < self._at.concept for concept in self._concepts) > self._at.passed:
                unread.append(TOO_NEW.format("A concept"))
                yield Candidates((), None, unread)
            if rest := [concept for concept in self._concepts if concept >= self._at.concept]:
                first = self._at.start if rest[0] == self._at.concept else ""
                swept = self._sweep(nodes, rest, first)
                yield from self._walk(nodes, rest, first) if swept is None else self._in_pieces(nodes, swept)
            unread += self._missed(nodes)
        what = "the concepts that the terms name" if self._wanted.under or self._wanted.types else "every concept"
        tables = " and ".join(nodes.name for nodes in self._layout.open)
        yield Candidates((), Position("", f"Looked at all nodes of {what}, in {tables}.", 1), unread)

    def position(self, row: Row) -> Position:
        return self._position(self._layout.place(row.place).concept, row.address + NEXT)

    def folder(self, row: Row) -> str:
        return self._layout.place(row.place).concept

    def complete(self, rows: Sequence[Row]) -> list[Row]:
        return [row for place, own in self._by_place(rows) for row in self._read(partial(self._complete, place, own))]

    def judged(self, rows: Sequence[Row]) -> tuple[list[Row], Sequence[str]]:
        if self._is_judged_at_once:
            return list(rows), ()
        parts = (self._read(partial(self._judged, place, own)) for place, own in self._by_place(rows))
        return [row for part in parts for row in part], ()

    def writes(self, rows: Sequence[Row]) -> list[Writes]:
        found = []
        for nodes, own in groupby(rows, lambda row: self._layout.place(row.place).nodes):
            keys = [(self._layout.place(row.place).concept, row.address) for row in own]
            counting = Statements(self._wanted, nodes).writes([key[0] for key in keys], [key[1] for key in keys])
            found += self._rows(counting if self._wanted.after else nodes.in_all_chunks(counting))
        return [Writes(*row) for row in found]

    def statements(self) -> Iterator[str]:
        for nodes in self._layout.open:
            if concepts := self._allowed(self._read(partial(read_concepts, nodes=nodes))):
                yield Statements(self._wanted, nodes).whole(concepts).as_string()

    def _missed(self, nodes: NodeTable) -> list[str]:
        """A page starts from a cached list of the concepts, which can lack a new one."""
        if self._background:
            return []
        now = self._allowed(self._read(partial(read_concepts, nodes=nodes)))
        if new := [concept for concept in now if concept not in self._concepts]:
            self._lookup.clear_caches()
        return [TOO_NEW.format(f"The concept {concept}") for concept in new]

    def _allowed(self, known: list[str]) -> list[str]:
        """Keep the concepts that the terms allow. Another case counts only if no concept has the one that was typed."""
        concepts = sorted(known)
        for folder in filter(None, (each.rstrip(":") for each in self._wanted.under)):
            below = [each for each in concepts if f"{each}:".startswith(f"{folder}:")]
            concepts = below or [each for each in concepts if f"{each}:".lower().startswith(f"{folder}:".lower())]
        types = {type_.lower() for type_ in self._wanted.types}
        return [each for each in concepts if types <= {each.rpartition(":")[2].lower()}]

    def _sweep(self, nodes: NodeTable, concepts: list[str], start: str) -> list[tuple[str, str]] | None:
        if not self._wanted.tests_versions or self._at.only_walks:
            return None
        sweep = Statements(self._wanted, nodes).sweep(concepts, start, SWEPT_NODES, SWEPT_VERSIONS)
        try:
            found = self._rows(sweep, SWEEP_TIMEOUT)
            if len(found) < SWEPT_NODES and not (found and found[0].versions >= SWEPT_VERSIONS):
                return sorted(((row.concept, row.id) for row in found if row.is_ahead), key=lambda key: key[0])
        except TimedOut:
            pass
        self._at = self._at._replace(only_walks=True)
        return None

    def _in_pieces(self, nodes: NodeTable, swept: list[tuple[str, str]]) -> Iterator[Candidates]:
        for some in batched(swept, SWEPT_PIECE):
            concept, id = some[-1]
            yield self._piece(nodes, some, None if some[-1] == swept[-1] else self._position(concept, id + NEXT))

    def _walk(self, nodes: NodeTable, concepts: list[str], start: str) -> Iterator[Candidates]:
        statements = Statements(self._wanted, nodes)
        pace = Pace(20 * PAGE_SIZE if self._background else 2 * PAGE_SIZE, LARGEST_PIECE)
        settings = INDEX_ONLY if statements.is_walked_by_index else ()
        suspects: dict[str, list[sql.SQL]] = {}
        while concepts:
            if self._wanted.faulty and concepts[0] not in suspects:
                suspects = {concepts[0]: self._suspects(Place(nodes, concepts[0]))}
            walk = statements.walk(list(suspects or concepts), start, pace.size, suspects.get(concepts[0], []))
            with pace.timing():
                # Literal times let the planner leave out chunks, which a prepared statement would all visit.
                rows = self._rows(walk if self._wanted.after else nodes.in_all_chunks(walk), *settings)
            found = [(concepts[row.number - 1], row.id) for row in rows if row.is_match]
            concepts, start = concepts[rows[-1].number - 1 :], rows[-1].onward
            yield self._piece(nodes, found, self._position(concepts[0], start) if concepts else None)

    def _suspects(self, place: Place) -> list[sql.SQL]:
        """Return the audit's filter, widened to the right ids that faulty ones duplicate."""
        irregular = query("irregular_ids", **place.sql_args, irregular=IRREGULAR, limit=MOST_IRREGULAR)
        ids = [row.id for row in self._rows(place.nodes.in_all_chunks(irregular))]
        if len(ids) == MOST_IRREGULAR or entity_label(place) is not None:
            return []
        twins = [canonical_id(place.concept, id) for id in ids]
        return [compose("(t.id = ANY ({}::text[]) OR {})", twins, candidate_condition(RULES))]

    def _complete(self, place: Place, rows: list[Row], tx: Transaction) -> list[Row]:
        """Describe the nodes as their folder does. A page will ask for their faults, so it gets them at once."""
        judge, ids = Judge(tx, self._lookup, self._layout, place, FOLDER), [row.address for row in rows]
        contents: dict[str, Content] = {}
        if self._wanted.needs_content:
            payloads = Statements(self._wanted, place.nodes).payloads(place.concept, ids, own_schema(judge))
            contents = contents_of(judge, tx.rows(place.nodes.in_all_chunks(payloads)))
            ids = [id for id in ids if id in contents]
        if self._is_judged_at_once:
            found = {row.address: row for group in judge.groups(ids) for row in rows_of(judge, group)}
        else:
            found = {each.id: row_of(judge, each, (), name_of(judge, each)) for each in judge.read_as_stored(ids)}
        current = [found[id] for id in ids if id in found and found[id].deleted == self._wanted.deleted]
        return [replace(row, content=contents[row.address]) for row in current] if contents else current

    def _judged(self, place: Place, rows: list[Row], tx: Transaction) -> list[Row]:
        groups = Judge(tx, self._lookup, self._layout, place, AUDIT).groups([row.address for row in rows])
        faults = {id: group.faults for group in groups for id in group.ids}
        return [replace(row, faults=faults.get(row.address, ())) for row in rows]

    def _position(self, concept: str, start: str) -> Position:
        table, done = self._at.table, self._concepts.index(concept)
        parts = [f"all of {nodes.name}" for nodes in self._layout.open if nodes.name < table]
        parts += [f"{done:,} of {counted(len(self._concepts), 'concept')} in {table}"] if done or not start else []
        parts += [f"{concept} up to {start[:-1]}"] if start else []
        cursor = pack(*self._at._replace(concept=concept, start=start, passed=done))
        return Position(cursor, f"Looked at {', and at '.join(parts)}.", done / len(self._concepts))

    def _piece(self, nodes: NodeTable, found: list[tuple[str, str]], end: Position | None) -> Candidates:
        rows = [Row(f"{nodes.name}/{concept}", id, (id,)) for concept, id in found]
        return Candidates(rows, end, self._layout.notes)

    def _by_place(self, rows: Sequence[Row]) -> Iterator[tuple[Place, list[Row]]]:
        return ((self._layout.place(place), list(own)) for place, own in groupby(rows, lambda row: row.place))

    def _rows(self, statement: Any, *settings: str) -> list[Any]:
        def read(tx: Transaction) -> list[Any]:
            tx.queue(*settings)
            return tx.last().rows(statement)

        return self._read(read)

    def _read(self, read: Callable[[Transaction], T]) -> T:
        if self._background:
            return self._database.read_piece(read)
        with page_read(self._database) as tx:
            return read(tx)
