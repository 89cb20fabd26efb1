"""A cache of which tables hold the paths of each top-level segment.

A path determines its schema, and pages always look there. Rows that are stored elsewhere can only be found by reading
every table, so that result is cached, and in a large store refreshed in the background.
"""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from functools import cached_property

from psycopg import sql

from idadmin.batching import batched
from idadmin.identity.mesh import child_of, prefix_of, schema_of
from idadmin.stores import StoreError
from idadmin.stores.mesh.schema.reader import Reader
from idadmin.stores.mesh.schema.tables import SHARED_SCHEMA, Layout, Place, Relation, read_layout
from idadmin.stores.postgres import Database, Queries

log = logging.getLogger(__name__)
query = Queries(__file__, "partitions.sql")

MAX_SEGMENTS = 24
FEW = 500  # How many paths a folder may have in a table without a byte-ordered index, and still be sorted.
SMALL_STORE_PARTITIONS = 20
SMALL_STORE_SECONDS = 2
LARGE_STORE_SECONDS = 60
IDLE_FACTOR = 20  # Wait at least this many times as long as a refresh took before the next.
WAIT_SECONDS = 2
TABLES_PER_UPDATE = 240


@dataclass(frozen=True)
class PartitionMap:
    """The result of one refresh."""

    layout: Layout
    subpaths: dict[str, list[Relation]]  # "Acme" is a root node, "Acme/" its folder.
    mixed: tuple[Relation, ...]  # Tables with too many top-level segments to list. Any path may be in them.
    skipped: tuple[str, ...]  # What the refresh could not read, or has not read yet.
    failure: tuple[str, ...] = ()  # Why the refresh after it failed, if it did.

    @property
    def notes(self) -> tuple[str, ...]:
        """Every reason why a path may be stored in a table that this map does not give for it."""
        return *self.failure, *self.skipped, *(flaw for _, flaw in self.layout.flaws)

    def tables_for(self, paths: Iterable[str]) -> list[Relation]:
        """Return the node and history tables that may hold these paths, in any case, or paths below them."""
        tables: list[Relation] = []
        for path in paths:
            tables += self.tables_of(schema_of(path)) + self._by_segment.get(child_of("", path).lower(), [])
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
    def sorted_subpaths(self) -> list[str]:
        return sorted(self.subpaths)

    @cached_property
    def _by_segment(self) -> dict[str, list[Relation]]:
        tables_by_segment: dict[str, list[Relation]] = defaultdict(list)
        for subpath, tables in self.subpaths.items():
            tables_by_segment[child_of("", subpath).lower()] += tables
        return dict(tables_by_segment)


class PartitionCache:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._worker = ThreadPoolExecutor(1, "mesh-partitions")
        self._refreshing: Future[None] | None = None
        self._map: PartitionMap | None = None
        self._expires = 0.0
        self._closed = False

    def get(self, *, fresh: bool = False, complete: bool = False) -> PartitionMap:
        """Return the cached map. `fresh` refreshes a small store first; `complete` waits for a running refresh."""
        with self._lock:
            known = self._map
            small = known is None or len(known.layout.partitions) <= SMALL_STORE_PARTITIONS
            due = time.monotonic() > self._expires or (fresh and small)
            if self._refreshing is None or (due and self._refreshing.done()):
                self._expires = 0
                self._refreshing = self._worker.submit(self._refresh)
            refreshing = self._refreshing
        if small or complete:
            wait([refreshing], None if complete else WAIT_SECONDS)
            if refreshing.done() or self._map is None:
                refreshing.result()
        assert self._map is not None
        return self._map

    def covering(self, reader: Reader, schemas: Collection[str | None], *, fresh: bool = False) -> PartitionMap:
        """Return a map that includes these partitions if they exist now."""
        partition_map = self.get(fresh=fresh)
        unknown = [schema for schema in schemas if schema and schema not in partition_map.layout.partitions]
        if unknown and (added := read_layout(reader, unknown)).partitions:
            self._expires = 0
            return replace(partition_map, layout=partition_map.layout.extended(added.inventory.values()))
        return partition_map

    def close(self) -> None:
        self._closed = True
        self._worker.shutdown()

    def _refresh(self) -> None:
        """Nobody waits for a large store's refresh, so the map that stays in use has to tell of a failure."""
        try:
            self._sweep()
        except Exception as error:
            expected = isinstance(error, StoreError)
            cause = str(error) if expected else "The server's log has the cause."
            note = f"The list of partitions could not be refreshed, so partitions and rows may be missing. {cause}"
            if self._map:
                if self._map.failure != (note,):
                    log.warning("%s", note, exc_info=not expected)
                self._map = replace(self._map, failure=(note,))
            raise

    def _sweep(self) -> None:
        started, reader, first = time.monotonic(), Reader(self._database), self._map is None
        layout = read_layout(Reader(self._database, background=True))
        tables = [table for table in layout.tables if table.rows and _is_cached(layout.owner(table), table)]
        subpaths: dict[str, list[Relation]] = {}
        mixed: list[Relation] = []
        for done, batch in enumerate(batched(tables, TABLES_PER_UPDATE)):
            if self._closed:
                return
            if first:
                note = (
                    f"{done * TABLES_PER_UPDATE:,} of {len(tables):,} tables have been looked at so far, so partitions "
                    "and rows outside their own schema may be missing. Reload in a moment."
                )
                self._map = PartitionMap(layout, dict(subpaths), tuple(mixed), (note,))
            for table, [row] in reader.rows({table: top_segments(table, MAX_SEGMENTS + 1) for table in batch}).items():
                if len(row.subpaths) > MAX_SEGMENTS:
                    mixed.append(table)
                else:
                    subpaths |= {subpath: [*subpaths.get(subpath, ()), table] for subpath in row.subpaths}
        self._map = PartitionMap(layout, subpaths, tuple(mixed), tuple(reader.notes.values()))
        is_small = len(layout.partitions) <= SMALL_STORE_PARTITIONS
        lifetime = SMALL_STORE_SECONDS if is_small or reader.met_obstacle else LARGE_STORE_SECONDS
        self._expires = time.monotonic() + max(lifetime, IDLE_FACTOR * (time.monotonic() - started))


def top_segments(table: Relation, limit: int) -> sql.SQL:
    if table.byte_ordered:
        return first_subpaths(table, "", "", limit)
    ceiling = table.ceiling(sql.SQL("found.subpath"))
    return query("top_segments", table=table.source, subpath=query("subpath", skip=1), ceiling=ceiling, limit=limit)


def first_subpaths(table: Relation, folder: str, floor: str, limit: int, backwards: bool = False) -> sql.SQL:
    """Select a folder's subpaths from `floor` on, in byte order. Or `backwards`, those before it, or else the last.

    A subpath is a path cut after its first segment below the folder. It ends in a slash if the path goes on.
    """
    prefix, skip = prefix_of(folder), len(folder) + 1
    end = f"{folder}0" if folder else None
    floor, end = (prefix, min(floor, end or floor) or end) if backwards else (max(floor, prefix), end)
    common = {"table": table.source, "floor": floor, "end": end, "subpath": query("subpath", skip=skip), "limit": limit}
    if table.byte_ordered:
        return query("subpaths_in_bytes_back" if backwards else "subpaths_in_bytes", skip=skip, **common)
    order = sql.SQL("DESC" if backwards else "ASC")
    return query("subpaths_by_sorting", prefix=prefix, ceiling=table.ceiling(prefix), few=FEW, order=order, **common)


def _is_cached(place: Place, table: Relation) -> bool:
    """Leave out the shared schema, which every page reads anyway, and the mirror's history, which none reads."""
    return place.schema != SHARED_SCHEMA and not (table.is_history and place.is_mirror)
