"""Where the paths of each first segment are stored.

A path picks its schema, and pages always look there. Only a sweep over every table finds the rows that are stored
elsewhere, so its result is kept, and in a large store renewed in the background.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import cached_property

from psycopg import sql

from idadmin.batching import batched
from idadmin.identity.mesh import child_of, schema_of
from idadmin.stores.mesh.schema.reader import Reader
from idadmin.stores.mesh.schema.tables import SHARED_SCHEMA, Layout, Place, Relation, read_layout
from idadmin.stores.postgres.connection import Database
from idadmin.stores.postgres.queries import Queries

query = Queries(__file__, "partitions.sql")

MOST_TOPS = 24
SMALL_STORE_PARTITIONS = 20
SMALL_STORE_SECONDS = 2
LARGE_STORE_SECONDS = 60
REST_PER_SWEEP = 20  # A sweep takes at most this fraction of the time.
WAIT_SECONDS = 2
TABLES_PER_UPDATE = 240


@dataclass(frozen=True)
class Atlas:
    """What a sweep found."""

    layout: Layout
    marks: dict[str, list[Relation]] = field(default_factory=dict)  # "Acme" for a root node, "Acme/" for its folder.
    mixed: tuple[Relation, ...] = ()  # Tables with too many first segments to list, which any path may be in.
    notes: tuple[str, ...] = ()

    def tables_for(self, paths: Iterable[str]) -> list[Relation]:
        """The node and history tables that may hold these paths, in any letter case, or paths below them."""
        tables: list[Relation] = []
        for path in paths:
            tables += self.tables_of(schema_of(path)) + self._hosts.get(child_of("", path).lower(), [])
        return list(dict.fromkeys([*tables, *self.unlisted]))

    def places_for(self, path: str) -> list[Place]:
        return list(dict.fromkeys(map(self.layout.owner, self.tables_for([path]))))

    def tables_of(self, schema: str | None) -> list[Relation]:
        places = self.layout.partitions.get(schema or "", {}).values()
        return list(dict.fromkeys(table for place in places for table in (place.table, *place.histories)))

    @property
    def unlisted(self) -> list[Relation]:
        return list(dict.fromkeys([*self.tables_of(SHARED_SCHEMA), *self.mixed]))

    @cached_property
    def ordered_marks(self) -> list[str]:
        return sorted(self.marks)

    @cached_property
    def _hosts(self) -> dict[str, list[Relation]]:
        hosts: dict[str, list[Relation]] = defaultdict(list)
        for mark, tables in self.marks.items():
            hosts[child_of("", mark).lower()] += tables
        return dict(hosts)


class Directory:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._worker = ThreadPoolExecutor(1, "mesh-directory")
        self._sweeping: Future[None] | None = None
        self._atlas: Atlas | None = None
        self._good_until = 0.0
        self._closed = False

    def atlas(self, *, fresh: bool = False, complete: bool = False) -> Atlas:
        """The latest atlas. A small store is swept on the spot if `fresh`; `complete` waits for a running sweep."""
        with self._lock:
            known = self._atlas
            small = known is None or len(known.layout.partitions) <= SMALL_STORE_PARTITIONS
            due = time.monotonic() > self._good_until or (fresh and small)
            if self._sweeping is None or (due and self._sweeping.done()):
                self._good_until = 0
                self._sweeping = self._worker.submit(self._sweep)
            sweeping = self._sweeping
        if small or complete:
            wait([sweeping], None if complete else WAIT_SECONDS)
            if sweeping.done() or self._atlas is None:
                sweeping.result()
        assert self._atlas is not None
        return self._atlas

    def covering(self, reader: Reader, schemas: Collection[str | None], *, fresh: bool = False) -> Atlas:
        """An atlas that has these partitions if they exist now."""
        atlas = self.atlas(fresh=fresh)
        unknown = [schema for schema in schemas if schema and schema not in atlas.layout.partitions]
        if unknown and (added := read_layout(reader, unknown)).partitions:
            layout = Layout([*atlas.layout.inventory.values(), *added.inventory.values()])
            self._good_until = 0
            return Atlas(layout, atlas.marks, atlas.mixed, atlas.notes)
        return atlas

    def close(self) -> None:
        self._closed = True
        self._worker.shutdown()

    def _sweep(self) -> None:
        started, reader, first = time.monotonic(), Reader(self._database), self._atlas is None
        layout = read_layout(Reader(self._database, patient=True))
        tables = [table for table in layout.tables if table.rows and _is_swept(layout.owner(table), table)]
        marks: dict[str, list[Relation]] = {}
        mixed: list[Relation] = []
        for done, batch in enumerate(batched(tables, TABLES_PER_UPDATE)):
            if self._closed:
                return
            if first:
                note = (
                    f"{done * TABLES_PER_UPDATE:,} of {len(tables):,} tables have been looked at so far, so partitions "
                    "and rows outside their own schema may be missing. Reload in a moment."
                )
                self._atlas = Atlas(layout, dict(marks), tuple(mixed), (note,))
            for table, rows in reader.rows({table: tops(table, MOST_TOPS + 1) for table in batch}).items():
                if len(rows) > MOST_TOPS:
                    mixed.append(table)
                else:
                    marks |= {mark: [*marks.get(mark, ()), table] for (mark,) in rows}
        self._atlas = Atlas(layout, marks, tuple(mixed), (*reader.notes.values(), *(flaw for _, flaw in layout.flaws)))
        rest = SMALL_STORE_SECONDS if len(layout.partitions) <= SMALL_STORE_PARTITIONS else LARGE_STORE_SECONDS
        self._good_until = time.monotonic() + max(rest, REST_PER_SWEEP * (time.monotonic() - started))


def tops(table: Relation, limit: int) -> sql.SQL:
    if table.byte_ordered:
        order, beyond = "USING ~<~", query("beyond_in_bytes")
    else:
        order, beyond = "", query("beyond_in_collation", ceiling=table.ceiling(sql.SQL("found.mark")))
    return query("tops", table=table.source, order=sql.SQL(order), beyond=beyond, limit=limit, **marking(""))


def marking(folder: str) -> dict[str, sql.SQL]:
    """The expressions that tell which entry of this folder the path of `t` belongs to."""
    skip = len(folder) + 1
    return {"mark": query("mark", skip=skip), "is_folder": query("is_folder", skip=skip)}


def _is_swept(place: Place, table: Relation) -> bool:
    """Every page reads the shared schema anyway, and none reads the mirror's history."""
    return place.schema != SHARED_SCHEMA and not (table.is_history and place.is_mirror)
