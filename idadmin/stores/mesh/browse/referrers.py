"""Find the nodes that name a path, in bounded steps. SQL narrows, and the masked content confirms."""

import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from itertools import islice
from typing import Any

from psycopg import sql

from idadmin.batching import batched
from idadmin.content import Content
from idadmin.content.references import refers_to
from idadmin.content.texts import masked
from idadmin.identity.mesh import Key, path_of, schema_of
from idadmin.stores import PAGE_SIZE, DamagedLink, StoreError, pack, unpack
from idadmin.stores.mesh.judge.judge import Judge
from idadmin.stores.mesh.schema import ranges
from idadmin.stores.mesh.schema.partitions import PartitionCache
from idadmin.stores.mesh.schema.reader import TABLES_AT_ONCE, Reader
from idadmin.stores.mesh.schema.tables import Layout, Relation, keyed, read_layout, split_place
from idadmin.stores.postgres import Queries
from idadmin.stores.types import Row, Scan
from idadmin.text.phrases import counted

query = Queries(__file__, "referrers.sql")

PIECE_ROWS = 10_000
PIECE_BYTES = 4 * 1024 * 1024  # As stored, so perhaps compressed.
STEP_SECONDS = 0.5


@dataclass
class Progress:
    """How far the search has come. It travels as the cursor, so it never rests on a row that matches under a mask."""

    table: str = ""
    begun: bool = False  # That table has been read up to the following key.
    namespace: str = ""
    id: str = ""
    rows: int = 0
    unread_tables: int = 0


def find_referrers(reader: Reader, partitions: PartitionCache, path: str, after: str) -> Scan:
    progress = Progress(*unpack(after, str, bool, str, str, int, int)) if after else Progress()
    if min(progress.rows, progress.unread_tables) < 0:
        raise DamagedLink
    # Not the cached layout: a table that was empty a minute ago may hold a reference by now.
    search = _Search(reader, read_layout(reader), path, progress)
    deadline = time.monotonic() + STEP_SECONDS
    while search.waiting:
        search.read_next()
        if len(search.hits) >= PAGE_SIZE or time.monotonic() > deadline:
            break
    rows = search.rows(partitions)
    flaws = () if after else (flaw for _, flaw in search.layout.flaws)
    cursor = pack(*astuple(progress)) if search.waiting else ""
    return Scan(rows, cursor, search.coverage(), (*flaws, *reader.notes.values()))


class _Search:
    """One step. The path's own partition comes first, since most references stay within one."""

    def __init__(self, reader: Reader, layout: Layout, path: str, progress: Progress) -> None:
        self.reader, self.layout, self.path, self.progress = reader, layout, path, progress
        self.hits: list[tuple[Relation, Key]] = []
        self.max_rows = PIECE_ROWS
        self.tables = sorted((place.table for place in layout.places if place.table.rows), key=self._order)
        self.waiting = [
            table for table in self.tables if not progress.table or self._order(table) >= self._order(progress.table)
        ]
        if self.waiting and str(self.waiting[0]) != progress.table:
            progress.table, progress.begun = str(self.waiting[0]), False

    def read_next(self) -> None:
        """Read a piece of the next table, or in one round trip several tables that together make a piece."""
        batch = self.waiting[:1]
        for table in self.waiting[1:TABLES_AT_ONCE]:
            if sum(each.rows for each in (*batch, table)) > PIECE_ROWS:
                break
            batch.append(table)
        pieces = self.reader.rows({table: self._piece(table) for table in batch})
        for table in batch:
            try:
                if table in pieces and not self._take(table, pieces[table]):
                    return
            except StoreError as error:
                self.reader.note_unreadable(table, error)
                del pieces[table]
            self.progress.unread_tables += table not in pieces
            self.waiting.pop(0)
            self.progress.table, self.progress.begun = str(self.waiting[0]) if self.waiting else "", False
            if len(self.hits) >= PAGE_SIZE:
                return

    def rows(self, partitions: PartitionCache) -> tuple[Row, ...]:
        """Return the hits with their faults. Of a path with several keys, only those that name ours."""
        judge = Judge(self.reader, self.layout, partitions)
        judged = judge.for_listing((table, path_of(key)) for table, key in self.hits)
        rows = {(row.place, row.key): row for each in judged for row in each.rows(vanished=False)}
        return tuple(rows[str(table), key] for table, key in self.hits if (str(table), key) in rows)

    def coverage(self) -> str:
        progress, total = self.progress, len(self.tables)
        done = max(total - len(self.waiting) - progress.unread_tables, 0)
        rows = f"Read the current content and main node of {counted(progress.rows, 'row')}"
        part = f", and {progress.table} up to {path_of((progress.namespace, progress.id))}" if progress.begun else ""
        extent = f"{rows}: {done:,} of {counted(total, 'non-empty node table')} in full{part}."
        return extent if self.waiting else f"{extent} History and masked values were not searched."

    def _order(self, table: Relation | str) -> tuple[bool, str]:
        return split_place(str(table))[0] != schema_of(self.path), str(table)

    def _piece(self, table: Relation) -> sql.SQL:
        progress = self.progress
        start = (progress.namespace, progress.id) if progress.begun and progress.table == str(table) else None
        return query(
            "piece",
            table=table.source,
            after=ranges.after(start),
            main_node=_main_node(table),
            path=self.path,
            jsonpath=f"strict $.** ? (@ == {json.dumps(self.path, ensure_ascii=False)})",
            max_rows=self.max_rows,
            max_bytes=PIECE_BYTES,
        )

    def _take(self, table: Relation, piece: Sequence[Any]) -> bool:
        """Take a piece's hits until the page is full, and return whether that finishes the table."""
        if not piece:
            return True
        # Where the bytes end a piece, the rows beyond it are read in vain.
        self.max_rows = PIECE_ROWS if piece[-1].ends_table else min(piece[-1].position * 3 // 2 + 1, PIECE_ROWS)
        room = PAGE_SIZE - len(self.hits)
        found = list(islice(self._confirmed(table, [row for row in piece if row.matches]), room))
        self.hits += [(table, (row.namespace, row.id)) for row in found]
        last, progress = found[-1] if len(found) == room else piece[-1], self.progress
        progress.rows += last.position
        progress.begun, progress.namespace, progress.id = True, last.namespace, last.id
        return last is piece[-1] and bool(last.ends_table)

    def _confirmed(self, table: Relation, candidates: Sequence[Any]) -> Iterator[Any]:
        place = self.layout.owner(table)
        originals = (row for row in candidates if not place.mirrors(path_of(row[:2])))
        for batch in batched(originals, PAGE_SIZE):
            where = keyed(row[:2] for row in batch)
            [rows] = self.reader.each(query("contents", table=table.source, main_node=_main_node(table), where=where))
            naming = {row[:2] for row in rows if self._is_named_by(row)}
            yield from (row for row in batch if row[:2] in naming)

    def _is_named_by(self, row: Any) -> bool:
        is_shown = self.path in path_of(row[:2]) or masked(self.path) == self.path
        return (row.main_node == self.path and is_shown) or refers_to(Content(row.content), self.path)


def _main_node(table: Relation) -> sql.SQL:
    return sql.SQL("t.main_node::text" if "main_node" in table.columns else "NULL::text")
