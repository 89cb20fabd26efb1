"""Read a page of a node's history, and find the page of a version or a time.

A stream is the versions of one key in one history table. Each keeps the order of its numbers, so a cursor holds the
highest number that each may still show.
"""

import heapq
from datetime import datetime, timedelta
from typing import Any

from psycopg import sql

from idadmin.identity.mesh import Key
from idadmin.stores import DamagedLink, pack, unpack
from idadmin.stores.history_pages import WINDOW, cut_page
from idadmin.stores.mesh.judge.stored import INSPECTED_VERSIONS, Detail, LiveRow, read_nodes, ref_of
from idadmin.stores.mesh.schema.reader import Reader
from idadmin.stores.mesh.schema.tables import Layout, Place, Relation, any_of, exists_in
from idadmin.stores.postgres import FIRST_INSTANT, Queries
from idadmin.stores.types import History, Version

query = Queries(__file__, "history.sql")

HIGHEST = 2**63 - 1
Listed = tuple[str, Version]  # A version and the name of its stream, which is empty for a live row.


class NodeHistory:
    def __init__(self, reader: Reader, layout: Layout, place: Place, path: str) -> None:
        self._reader, self._place = reader, place.readable_part()
        self._node = node = next(iter(read_nodes(reader, layout, [self._place], path, Detail.COMPARED)), None)
        self._keys = list(node.history) if node else []
        tables = enumerate(self._place.histories)
        self._streams = {f"{at}.{len(key[0])}": (table, key) for at, table in tables for key in self._keys}
        live = node.live.values() if node else ()
        self._unsaved = sorted((row for row in live if not row.in_history), key=lambda row: row.recency, reverse=True)

    def page(self, cursor: str, backwards: bool) -> History:
        starts = _starts(cursor) if cursor else dict.fromkeys(self._streams, HIGHEST)
        older = {name: self._versions(name, "older", start=starts[name]) for name in self._streams if name in starts}
        newer = {name: self._versions(name, "newer", start=starts.get(name)) for name in self._streams if cursor}
        results = iter(self._reader.each(*older.values(), *newer.values()))
        below, above = (
            [[(name, self._version(name, row)) for row in next(results)] for name in side] for side in (older, newer)
        )
        top = [("", self._live(row)) for row in self._unsaved]
        top += reversed(list(heapq.merge(*above, key=lambda listed: listed[1].order)))
        listed = top + list(heapq.merge(*below, key=lambda listed: listed[1].order, reverse=True))
        versions = [version for _, version in listed]
        return cut_page(versions, len(top) if cursor else 0, backwards, lambda at: _cursor(listed[at:]))

    def seek(self, target: int | datetime) -> str:
        """Return the cursor of the page that starts with this version, or with what was newest at this time."""
        if isinstance(target, datetime):
            is_live = any((row.written or FIRST_INSTANT) <= target for row in self._unsaved)
            return "" if is_live else pack(self._starts_at(target))
        if any(row.version == target for row in self._unsaved):
            return ""
        results = self._reader.each(*(self._versions(name, "older", start=target, limit=1) for name in self._streams))
        by_stream = zip(self._streams, results, strict=True)
        found = [(row.version, row.written, name) for name, rows in by_stream for row in rows]
        if not found:
            return pack({})
        number, written, name = max(found, key=lambda each: (each[0], each[1] or FIRST_INSTANT))
        others = self._starts_at(written - timedelta.resolution) if written and len(self._streams) > 1 else {}
        return pack(others | {name: number})

    def _starts_at(self, time: datetime) -> dict[str, int]:
        queries = (written_by(*stream, time) for stream in self._streams.values())
        found = zip(self._streams, self._reader.each(*queries), strict=True)
        return {name: row.version for name, [row] in found if row.version is not None}

    def _versions(self, name: str, side: str, start: int | None, limit: int = WINDOW) -> sql.SQL:
        table, key = self._streams[name]
        same_number = "o.namespace = {} AND o.id = {} AND o.version = t.version"
        collides = any_of(exists_in(self._place.histories, same_number, *other) for other in self._keys if other != key)
        columns = {"author": table.author, "collides": collides}
        return query("versions", **_stream_args(table, key), **columns, side=query(side, start=start), limit=limit)

    def _version(self, name: str, row: Any) -> Version:
        table, key = self._streams[name]
        note = f"in {table.schema}" if table.schema != self._place.schema else ""
        ref = ref_of(table, key, row.version)
        return Version(key, ref, str(row.version), row.written, row.author or "", row.collides, note)

    def _live(self, row: LiveRow) -> Version:
        note = "live row, not in history" if self._node and self._node.keeps_history else "live row"
        ref = ref_of(None, row.key, 0)
        return Version(row.key, ref, str(row.version), row.written, row.author, note=note, is_current=True)


def written_by(table: Relation, key: Key, time: datetime) -> sql.SQL:
    """Select the highest `version` of a key that was written by a time, or NULL."""
    return query("written_by", **_stream_args(table, key), time=time, recent=INSPECTED_VERSIONS)


def _stream_args(table: Relation, key: Key) -> dict[str, object]:
    return {"stream": query("stream", table=table.source, namespace=key[0], id=key[1])}


def _cursor(rest: list[Listed]) -> str | None:
    """The live rows that history lacks are all on the first page."""
    return pack({name: int(version.number) for name, version in reversed(rest)}) if rest[0][0] else None


def _starts(cursor: str) -> dict[str, int]:
    [starts] = unpack(cursor, dict)
    if not all(type(version) is int for version in starts.values()):
        raise DamagedLink
    return dict(starts)
