"""Run a query on a mesh, table by table in the order of paths.

Small tables are read several at a time. A large one is walked along its index, in pieces. Where that finds few
matches, the rest is swept in one read, by whichever index or scan PostgreSQL prefers, which is many times quicker.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

from idadmin.batching import batched
from idadmin.content import Content
from idadmin.identity.mesh import folder_of, schema_of
from idadmin.stores import PAGE_SIZE, StoreError, TimedOut, pack, unpack
from idadmin.stores.mesh.audit.candidates import faulty_rows
from idadmin.stores.mesh.judge.judge import Judge
from idadmin.stores.mesh.judge.stored import Detail, key_arrays, ref_of
from idadmin.stores.mesh.query import statements
from idadmin.stores.mesh.query.scope import Scope
from idadmin.stores.mesh.query.statements import Source, Statements, query
from idadmin.stores.mesh.rules import RULES
from idadmin.stores.mesh.schema.partitions import PartitionCache
from idadmin.stores.mesh.schema.reader import TABLES_AT_ONCE, Reader
from idadmin.stores.mesh.schema.tables import Place, Relation
from idadmin.stores.pace import Pace
from idadmin.stores.postgres import Database, Query
from idadmin.stores.postgres.conditions import SWEEP_TIMEOUT
from idadmin.stores.types import Candidates, NodeQuery, Position, Row, Writes
from idadmin.text.phrases import counted

SMALL_TABLE = 2000
FIRST_PIECE = 2 * PAGE_SIZE
LARGEST_PIECE = 10_000
SWEPT_ROWS = 10_000  # The most that one sweep returns.
SWEPT_TABLE = 10_000_000  # A larger table is always walked.
FREE_PLANS = ("SET LOCAL enable_seqscan = on", "SET LOCAL enable_bitmapscan = on")
NO_WORKERS = "SET LOCAL max_parallel_workers_per_gather = 0"  # Starting one takes longer than a piece.


class Cursor(NamedTuple):
    schema: str = ""
    table: int = 0  # In `statements.ORDER`.
    begun: bool = False  # The table has been read up to `path`.
    path: str = ""
    walked: int = 0  # Rows, for the progress bar.
    only_walks: bool = False  # A sweep of this table took too long.


class MeshFinder:
    def __init__(self, database: Database, partitions: PartitionCache, wanted: NodeQuery, background: bool) -> None:
        self._database, self._reader, self._partitions = database, Reader(database, background), partitions
        self._scope = Scope(database, self._reader, partitions, wanted)
        self._wanted = self._scope.wanted
        self._first_limit = SWEPT_ROWS if background else FIRST_PIECE
        self._places: dict[str, Place] = {}
        self._source: Source
        self._at = Cursor()
        self._confirmed = 0

    def candidates(self, after: str) -> Iterator[Candidates]:
        start = Cursor(*unpack(after, str, int, bool, str, int, bool)) if after else Cursor()
        sources = (source for source in self._scope.sources(start.schema) if source.rank >= start[:2])
        begun = start[:2] if start.begun else None
        for is_small, alike in groupby(sources, lambda each: self._rows(each) <= SMALL_TABLE and each.rank != begun):
            for batch in batched(alike, TABLES_AT_ONCE if is_small else 1):
                yield from self._small(batch) if is_small else self._large(batch[0], start)
        yield Candidates((), Position("", f"Looked at all of {self._scope.name}.", 1), self._scope.unread)

    def position(self, row: Row) -> Position:
        self._confirmed += 1
        return self._position(row.address)

    def folder(self, row: Row) -> str:
        return folder_of(row.address)

    def complete(self, rows: Sequence[Row]) -> list[Row]:
        if not self._wanted.needs_content:
            return list(rows)
        by_table: dict[Relation, list[Row]] = defaultdict(list)
        for row in rows:
            by_table[self._table(unpack(row.ref, str, str, str, int)[0])].append(row)
        contents: dict[str, Content] = {}
        for table, own in by_table.items():
            keys = {**key_arrays((row.key[0], row.key[1]) for row in own), "versions": [row.version for row in own]}
            [found] = self._reader.each(query("contents", table=table.source, is_history=table.is_history, **keys))
            contents |= {own[number - 1].ref: Content(text) for number, text in found}
        return [replace(row, content=contents[row.ref]) for row in rows if row.ref in contents]

    def judged(self, rows: Sequence[Row]) -> tuple[list[Row], Sequence[str]]:
        schemas = {name for row in rows for name in (self._places[row.place].schema, schema_of(row.address))}
        judged = self._judge(schemas).for_page(self._by_place(rows), Detail.LISTED)
        faults = {(str(each.node.place), each.node.path): each.faults for each in judged}
        return [replace(row, faults=faults.get((row.place, row.address), ())) for row in rows], self._scope.unread

    def writes(self, rows: Sequence[Row]) -> list[Writes]:
        queries = [statements.writes(self._wanted, place, paths) for place, paths in self._by_place(rows).items()]
        batches = batched(queries, TABLES_AT_ONCE)
        return [Writes(*row) for batch in batches for found in self._reader.each(*batch) for row in found]

    def statements(self) -> Iterator[str]:
        return (self._statements(source).rows().as_string() for source in self._scope.sources(""))

    def _small(self, sources: list[Source]) -> Iterator[Candidates]:
        queries: dict[Source, list[Query]] = {}
        for source in sources:
            try:
                queries[source] = [*FREE_PLANS, NO_WORKERS, self._statements(source).first_rows(self._first_limit)]
            except StoreError as error:
                self._reader.note_unreadable(source, error)
        results = self._reader.gather(queries)
        for source in sources:
            found = results.get(source, [[]])[-1]
            self._enter(source, Cursor(*source.rank))
            yield self._piece(found, None if len(found) >= self._first_limit else self._position(None))
            if len(found) >= self._first_limit:
                yield from self._large(source, Cursor(*source.rank, True, found[-1].path), sweeps=True)

    def _large(self, source: Source, start: Cursor, sweeps: bool = False) -> Iterator[Candidates]:
        self._enter(source, start if start[:2] == source.rank else Cursor(*source.rank))
        try:
            yield from self._pieces(self._statements(source), self._at.path if self._at.begun else None, sweeps)
        except StoreError as error:
            self._reader.note_unreadable(source, error)
        yield self._piece([], self._position(None))

    def _pieces(self, sql: Statements, after: str | None, sweeps: bool) -> Iterator[Candidates]:
        """Only confirmed matches decide between a walk and a sweep, which would else tell of masked values."""
        pace, limit = Pace(FIRST_PIECE, LARGEST_PIECE), self._first_limit
        while True:
            before, size = self._confirmed, pace.size
            if sweeps and (swept := self._sweep(sql, after, limit)) is not None:
                yield self._piece(swept, None)
                if len(swept) < limit:
                    return
                after, sweeps, limit = swept[-1].path, limit < SWEPT_ROWS or self._confirmed == before, SWEPT_ROWS
                continue
            with pace.timing():
                found, after = self._walk(sql, after, size)
            self._at = self._at._replace(walked=self._at.walked + size)
            yield self._piece(found, self._position(after))
            if after is None:
                return
            sweeps = self._may_sweep((self._confirmed - before) / size)

    def _walk(self, sql: Statements, after: str | None, size: int) -> tuple[list[Any], str | None]:
        """Read the next rows of the index. Also return their last path, or None at the table's end."""
        [edge] = self._reader.each(sql.edge(after, size))
        up_to, most = edge[0].path if edge else None, 2 * LARGEST_PIECE  # Writers may fill the range meanwhile.
        piece = NO_WORKERS, sql.first_rows(most, after, up_to)
        try:
            _, found = self._reader.each(*piece)
        except TimedOut:
            if self._reader.background:
                raise
            # One node's history can take longer than a page may, and no smaller piece would get past it.
            _, found = Reader(self._database, background=True).each(*piece)
        return found, found[-1].path if len(found) >= most else up_to

    def _may_sweep(self, share: float) -> bool:
        """Tell whether one read is likely to return all the rest, if this share of the rows matches."""
        rows = self._rows(self._source)
        is_open = not (self._at.only_walks or self._wanted.faulty)
        return is_open and rows <= SWEPT_TABLE and share * self._source.rows <= SWEPT_ROWS

    def _sweep(self, sql: Statements, after: str | None, limit: int) -> list[Any] | None:
        try:
            return self._reader.each(*FREE_PLANS, SWEEP_TIMEOUT, sql.first_rows(limit, after))[-1]
        except TimedOut:
            self._at = self._at._replace(only_walks=True)
            return None

    def _rows(self, source: Source) -> int:
        """Estimate the rows that the query reads for a source."""
        also = source.place.histories if self._wanted.tests_versions and not source.is_history else ()
        return source.rows + sum(table.rows for table in also)

    def _statements(self, source: Source) -> Statements:
        if source.is_history or not self._wanted.faulty:
            return Statements(self._wanted, source)
        judge, names = self._judge([source.place.schema]), [rule.name for rule in RULES]
        return Statements(self._wanted, source, faulty_rows(judge, source.place, names))

    def _enter(self, source: Source, at: Cursor) -> None:
        self._source, self._at, self._places[str(source.place)] = source, at, source.place

    def _position(self, path: str | None) -> Position:
        """Return the position past this path of the current table, or past the whole table."""
        source, (schema, table) = self._source, self._source.rank
        done, total = self._scope.schemas.index(schema), len(self._scope.schemas)
        before = f"{done:,} of {counted(total, 'partition')}, and at " if done else ""
        earlier = f"the tables of {schema} before {source}, and " if self._scope.has_earlier(source) else ""
        if path is None:
            cursor, part = Cursor(schema, table + 1), f"all of {source}"
        else:
            cursor, part = self._at._replace(begun=True, path=path), f"{source} up to {path}"
        progress = (done + min(1 if path is None else self._at.walked / source.rows, 0.99)) / total
        return Position(pack(*cursor), f"Looked at {before}{earlier}{part}.", progress)

    def _piece(self, found: Sequence[Any], end: Position | None) -> Candidates:
        source, has_versions = self._source, "version" in self._source.place.table.columns
        place = str(source.place)
        rows = [
            Row(
                place=place,
                address=row.path,
                key=(row.namespace, row.id),
                ref=ref_of(self._table(row.history) if row.history else None, (row.namespace, row.id), row.version),
                name=row.name,
                type=row.type,
                version=str(row.version) if has_versions or source.is_history else "",
                written=row.written,
                author=row.author,
                live=not source.is_history,
                tombstone=self._wanted.deleted and not source.is_history,
            )
            for row in found
        ]
        return Candidates(rows, end, self._scope.unread)

    def _table(self, history_schema: str) -> Relation:
        place = self._source.place
        return next((table for table in place.histories if table.schema == history_schema), place.table)

    def _judge(self, schemas: Collection[str | None]) -> Judge:
        return Judge(self._reader, self._partitions.covering(self._reader, schemas).layout, self._partitions)

    def _by_place(self, rows: Sequence[Row]) -> dict[Place, set[str]]:
        paths = defaultdict(set)
        for row in rows:
            paths[self._places[row.place]].add(row.address)
        return paths
