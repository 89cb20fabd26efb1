"""Read what is stored at a path in one place. Reads go by key, so a long history costs no more than a short one."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import IntEnum
from itertools import islice

from psycopg import sql

from idadmin.content import Content
from idadmin.identity.mesh import NODE_TABLE, Key, keys_of, named_key, path_of, table_of
from idadmin.stores import pack
from idadmin.stores.mesh.schema.reader import QueryRunner, Rows
from idadmin.stores.mesh.schema.tables import BOOKKEEPING, Layout, Place, Relation, any_of, payload
from idadmin.stores.postgres import FIRST_INSTANT, Queries
from idadmin.stores.types import Fault, Row

query = Queries(__file__, "stored.sql")

INSPECTED_VERSIONS = 500
BLANKS = json.dumps(dict.fromkeys((*BOOKKEEPING, "content")))


class Detail(IntEnum):
    LISTED = 1
    COMPARED = 2  # Adds digests of the live rows.
    SHOWN = 3  # Adds the content too.


@dataclass(frozen=True)
class KeyState:
    """The latest state of one key: its live row, or the highest version in its history."""

    key: Key
    written: datetime | None
    author: str
    name: str = ""
    type: str = ""
    version: int = 0
    named_key: Key | None = None  # The key that the content names.
    content: str | None = None
    empty: bool = False  # The content is SQL NULL or JSON null.

    @property
    def recency(self) -> tuple[datetime, int, Key]:
        return self.written or FIRST_INSTANT, self.version, self.key


@dataclass(frozen=True)
class LiveRow(KeyState):
    created: datetime | None = None
    deleted: bool = False  # It is in the deleted state.
    digest: str = ""  # Of the payload columns.
    row_digest: str = ""  # Of all columns.
    columns_digest: str = ""  # Of all but the content and the bookkeeping columns.
    in_history: bool = True  # History has this version with the same payload.


@dataclass(frozen=True, kw_only=True)
class KeyHistory(KeyState):
    table: Relation  # The history table that holds the highest version.
    first_version: int
    first_written: datetime | None
    first_author: str
    backdated: int | None  # A version that is dated before the one below it.


@dataclass(frozen=True)
class StoredNode:
    place: Place
    path: str
    live: dict[Key, LiveRow]
    history: dict[Key, KeyHistory]

    @property
    def keys(self) -> list[Key]:
        return sorted({*self.live, *self.history})

    @property
    def current(self) -> Sequence[KeyState]:
        """The live rows or, if there are none, the highest version of each key."""
        return [*self.live.values()] or [*self.history.values()]

    @property
    def latest(self) -> KeyState:
        return max(self.current, key=lambda state: state.recency)

    @property
    def states(self) -> list[KeyState]:
        return [*self.live.values(), *self.history.values()]

    @property
    def named_keys(self) -> set[Key]:
        """The keys that the current content names. If there is just one, that settles which key is right."""
        return {state.named_key for state in self.current if state.named_key}

    @property
    def keeps_history(self) -> bool:
        """Whether a repair writes history. No trigger copies a satellite's rows, so it starts none for them."""
        return bool(self.history or (self.place.histories and not self.place.is_satellite))

    def state(self, key: Key) -> KeyState:
        return self.live.get(key) or self.history[key]

    def row(self, key: Key, faults: Iterable[Fault] = (), *, shown: bool = False) -> Row:
        state = self.state(key)
        return Row(
            place=str(self.place),
            address=self.path,
            key=key,
            ref=ref_of(state.table if isinstance(state, KeyHistory) else None, key, state.version),
            name=state.name,
            type=state.type,
            version=str(state.version) if "version" in self.place.table.columns else "",
            written=state.written,
            author=state.author,
            live=key in self.live,
            tombstone=isinstance(state, LiveRow) and state.deleted,
            faults=tuple(faults),
            content=Content(state.content) if shown else None,
        )


def ref_of(table: Relation | None, key: Key, version: int) -> str:
    return pack(table.schema, *key, version) if table else pack("", *key, 0)


def read_nodes(db: QueryRunner, layout: Layout, places: Sequence[Place], path: str, detail: Detail) -> list[StoredNode]:
    """Read the node at a path in each of these places that has one."""
    results = iter(db.each(*(each for place in places for each in queries(place, [path], detail))))
    found = [collect(place, list(islice(results, 1 + len(place.histories)))) for place in places]
    return [node for nodes in found for node in with_own_history(db, layout, nodes)]


def queries(place: Place, paths: Collection[str], detail: Detail) -> list[sql.SQL]:
    table, compared = place.table, detail >= Detail.COMPARED
    keys = key_arrays(key for path in paths for key in keys_of(path))
    common = {"compared": compared, "shown": detail is Detail.SHOWN, "state": query("state", compared=compared), **keys}
    in_history = any_of(
        query(
            "in_history",
            history=each.source,
            theirs=payload("h", table, each),
            ours=payload("t", table, each),
            their_columns=payload("h", table, each, without="content"),
            our_columns=payload("t", table, each, without="content"),
        )
        for each in (place.histories if compared else ())
    )
    columns = {"author": table.author, "created": table.created, "payload": payload("t", table), "blanks": BLANKS}
    dates = {"check_dates": compared and not place.is_mirror, "limit": INSPECTED_VERSIONS}
    return [
        query("live_rows", table=table.source, in_history=in_history, deleted=table.is_deleted, **columns, **common),
        *(query("histories", table=each.source, author=each.author, **dates, **common) for each in place.histories),
    ]


def collect(place: Place, results: Sequence[Rows]) -> list[StoredNode]:
    """Build the nodes from the results of `queries`."""
    found: dict[str, StoredNode] = {}
    for table, rows in zip((place.table, *place.histories), results, strict=True):
        for row in sorted(rows, key=lambda row: (row.namespace, row.id)):
            fields = row._asdict()
            key = fields.pop("namespace"), fields.pop("id")
            path = path_of(key)
            named = named_key(path, row.type, fields.pop("content_id"), fields.pop("provider_ref"))
            node = found.setdefault(path, StoredNode(place, path, {}, {}))
            if not table.is_history:
                node.live[key] = LiveRow(key, named_key=named, **fields)
            elif not place.mirrors(path):
                history = KeyHistory(key, named_key=named, table=table, **fields)
                node.history[key] = _combine(node.history.get(key, history), history)
    return [found[path] for path in sorted(found) if found[path].keys]


def with_own_history(db: QueryRunner, layout: Layout, nodes: Sequence[StoredNode]) -> list[StoredNode]:
    """Drop the history that belongs to another place, as all node tables of a partition share one history table.

    A path's history belongs to its live row in mesh_nodes, else to the one in the satellite that the path selects,
    else to mesh_nodes.
    """
    foreign = set()
    others: dict[Place, list[str]] = defaultdict(list)
    for node in nodes:
        place = node.place
        if not node.history or (node.live and not place.is_satellite):
            continue
        selected = table_of(node.path)
        if place.is_satellite and not (node.live and selected == place.table.name):
            foreign.add(node.path)
        elif selected != NODE_TABLE and (
            other := layout.find(place.schema, NODE_TABLE if place.is_satellite else selected)
        ):
            others[other].append(node.path)
    for rows in db.each(*(present_at(other.table, paths) for other, paths in others.items())):
        foreign |= {path_of(row[:2]) for row in rows}
    owned = [replace(node, history={}) if node.path in foreign else node for node in nodes]
    return [node for node in owned if node.keys]


def present(table: Relation, keys: Iterable[Key]) -> sql.SQL:
    return query("present", table=table.source, **key_arrays(keys))


def present_at(table: Relation, paths: Iterable[str]) -> sql.SQL:
    return present(table, (key for path in paths for key in keys_of(path)))


def key_arrays(keys: Iterable[Key]) -> dict[str, list[str]]:
    distinct = dict.fromkeys(keys)
    return {"namespaces": [namespace for namespace, _ in distinct], "ids": [id_ for _, id_ in distinct]}


def _combine(one: KeyHistory, other: KeyHistory) -> KeyHistory:
    """Combine the parts of one key's history that two tables hold."""
    oldest = min(one, other, key=lambda part: part.first_version)
    newest = max(one, other, key=lambda part: part.version)
    backdated = other.backdated if one.backdated is None else one.backdated
    start = {name: getattr(oldest, name) for name in ("first_version", "first_written", "first_author")}
    return replace(newest, backdated=backdated, **start)
