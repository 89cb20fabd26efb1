"""What is stored at a path in one place. It is read by key, so its cost does not grow with a history."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import IntEnum
from typing import Any

from psycopg import sql

from idadmin.content import Content
from idadmin.identity.mesh import NODE_TABLE, Key, keys_of, named_key, path_of, table_of
from idadmin.stores.cursors import pack
from idadmin.stores.mesh.schema.reader import Asks, Rows
from idadmin.stores.mesh.schema.tables import BOOKKEEPING, Layout, Place, Relation, payload
from idadmin.stores.postgres.connection import FIRST_INSTANT
from idadmin.stores.postgres.queries import Queries, joined
from idadmin.stores.types.faults import Fault
from idadmin.stores.types.nodes import Row

query = Queries(__file__, "stored.sql")

INSPECTED_VERSIONS = 500
BLANKS = json.dumps(dict.fromkeys((*BOOKKEEPING, "content")))


class Depth(IntEnum):
    LISTED = 1
    COMPARED = 2  # With digests of the live rows.
    SHOWN = 3  # With content too.


@dataclass(frozen=True)
class State:
    """The latest that is known of a key."""

    key: Key
    name: str
    type: str
    version: int
    written: datetime | None
    author: str
    named: Key | None  # The key that its content names.
    content: str | None
    empty: bool = field(default=False, kw_only=True)  # Its content is NULL, in SQL or in JSON.

    @property
    def recency(self) -> tuple[datetime, int, Key]:
        return self.written or FIRST_INSTANT, self.version, self.key


@dataclass(frozen=True)
class Live(State):
    created: datetime | None
    digest: str  # Of its payload.
    state: str  # A digest of all its columns.
    recorded: bool  # History has it as it is.
    beside: str = ""  # A digest of the columns beside the content and the bookkeeping.


@dataclass(frozen=True)
class Chain(State):
    """A key's history. Its State is that of the highest version."""

    table: Relation  # Which holds that version.
    low: int
    first: datetime | None  # When the lowest version was written.
    falls: int | None  # A version that is dated before the one below it.


@dataclass(frozen=True)
class Sighting:
    place: Place
    path: str
    live: dict[Key, Live]
    chains: dict[Key, Chain]

    @property
    def keys(self) -> list[Key]:
        return sorted({*self.live, *self.chains})

    @property
    def current(self) -> Sequence[State]:
        """The live rows, or else the last that history has of each key."""
        return [*self.live.values()] or [*self.chains.values()]

    @property
    def latest(self) -> State:
        return max(self.current, key=lambda state: state.recency)

    @property
    def states(self) -> list[State]:
        return [*self.live.values(), *self.chains.values()]

    @property
    def keeps_history(self) -> bool:
        """No trigger copies a satellite's rows, so a repair starts no history for them."""
        return bool(self.chains or (self.place.histories and not self.place.is_satellite))

    def state(self, key: Key) -> State:
        return self.live.get(key) or self.chains[key]

    def row(self, key: Key, faults: Iterable[Fault] = (), *, shown: bool = False) -> Row:
        state = self.state(key)
        return Row(
            place=str(self.place),
            address=self.path,
            key=key,
            ref=ref_of(state.table if isinstance(state, Chain) else None, key, state.version),
            name=state.name,
            type=state.type,
            version=str(state.version) if "version" in self.place.table.columns else "",
            written=state.written,
            author=state.author,
            live=key in self.live,
            faults=tuple(faults),
            content=Content(state.content) if shown else None,
        )


def ref_of(history: Relation | None, key: Key, version: int) -> str:
    return pack(history.schema, *key, version) if history else pack("", *key, 0)


def sight(ask: Asks, layout: Layout, place: Place, paths: Collection[str], depth: Depth) -> list[Sighting]:
    """The sightings of those paths at which anything is stored."""
    return with_own_history(ask, layout, collect(place, ask.each(*questions(place, paths, depth))))


def questions(place: Place, paths: Collection[str], depth: Depth) -> list[sql.SQL]:
    table, naming = place.table, query("naming")
    keys = key_arrays(key for path in paths for key in keys_of(path))
    content = sql.SQL("t.content::text" if depth is Depth.SHOWN else "NULL")
    details, empty, falls = query("no_details"), sql.SQL("false"), [sql.SQL("NULL") for _ in place.histories]
    if depth >= Depth.COMPARED:
        tests = [
            query("recorded", history=each.source, theirs=payload("h", table, each), ours=payload("t", table, each))
            for each in place.histories
        ]
        recorded = joined(tests, " OR ") if tests else False
        details = query("details", payload=payload("t", table), recorded=recorded, content=content, blanks=BLANKS)
        empty = query("empty")
        if not place.is_mirror:
            falls = [query("falls", table=each.source, limit=INSPECTED_VERSIONS) for each in place.histories]
    common = {"naming": naming, "empty": empty, **keys}
    return [
        query("live", table=table.source, author=table.author, created=table.created, details=details, **common),
        *(
            query("chains", table=history.source, author=history.author, content=content, falls=fall, **common)
            for history, fall in zip(place.histories, falls, strict=True)
        ),
    ]


def collect(place: Place, answers: Sequence[Rows]) -> list[Sighting]:
    """The sightings in the answers to `questions`."""
    found: dict[str, Sighting] = {}

    def at(key: Key) -> Sighting:
        path = path_of(key)
        return found.setdefault(path, Sighting(place, path, {}, {}))

    for row in sorted(answers[0], key=lambda row: (row.namespace, row.id)):
        live = Live(*_state(row), row.created, row.digest, row.state, row.recorded, row.beside, empty=row.empty)
        at(live.key).live[live.key] = live
    for history, rows in zip(place.histories, answers[1:], strict=True):
        for row in sorted(rows, key=lambda row: (row.namespace, row.id)):
            chain = Chain(*_state(row), history, row.low, row.first, row.falls, empty=row.empty)
            if not place.mirrors(path_of(chain.key)):
                chains = at(chain.key).chains
                chains[chain.key] = _joined(chains.get(chain.key, chain), chain)
    return [found[path] for path in sorted(found)]


def with_own_history(ask: Asks, layout: Layout, sightings: Sequence[Sighting]) -> list[Sighting]:
    """Leave each history to one place, as all tables of a partition share it.

    It belongs to the live row in mesh_nodes, else to the one in the satellite that its path picks, else to mesh_nodes.
    """
    disowned = set()
    rivals: dict[Place, list[str]] = defaultdict(list)
    for seen in sightings:
        place = seen.place
        if not seen.chains or (seen.live and not place.is_satellite):
            continue
        picked = table_of(seen.path)
        if place.is_satellite and not (seen.live and picked == place.table.name):
            disowned.add(seen.path)
        elif picked != NODE_TABLE and (
            rival := layout.find(place.schema, NODE_TABLE if place.is_satellite else picked)
        ):
            rivals[rival].append(seen.path)
    for rows in ask.each(*(present_at(rival.table, paths) for rival, paths in rivals.items())):
        disowned |= {path_of(row[:2]) for row in rows}
    owned = [replace(seen, chains={}) if seen.path in disowned else seen for seen in sightings]
    return [seen for seen in owned if seen.keys]


def present(table: Relation, keys: Iterable[Key]) -> sql.SQL:
    return query("present", table=table.source, **key_arrays(keys))


def present_at(table: Relation, paths: Iterable[str]) -> sql.SQL:
    return present(table, (key for path in paths for key in keys_of(path)))


def key_arrays(keys: Iterable[Key]) -> dict[str, list[str]]:
    distinct = dict.fromkeys(keys)
    return {"namespaces": [namespace for namespace, _ in distinct], "ids": [id_ for _, id_ in distinct]}


def _state(row: Any) -> tuple[Key, str, str, int, datetime | None, str, Key | None, str | None]:
    key = (row.namespace, row.id)
    named = named_key(path_of(key), row.node_type, row.content_id, row.provider_ref)
    return key, row.name or "", row.node_type or "", row.version, row.written, row.author or "", named, row.content


def _joined(one: Chain, other: Chain) -> Chain:
    """One key's history, of which two tables hold a part each."""
    oldest = min(one, other, key=lambda chain: chain.low)
    falls = other.falls if one.falls is None else one.falls
    return replace(max(one, other, key=lambda chain: chain.version), low=oldest.low, first=oldest.first, falls=falls)
