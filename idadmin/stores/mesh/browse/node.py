"""A node's page: its rows, its history, and the content of any version."""

import heapq
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from psycopg import sql

from idadmin.content import Content
from idadmin.identity.mesh import Key, folder_of, schema_of, table_of
from idadmin.stores.cursors import DamagedLink, pack, unpack
from idadmin.stores.errors import NotFound, NothingStored
from idadmin.stores.limits import PAGE_SIZE
from idadmin.stores.mesh.judge.judge import Examined, Examiner
from idadmin.stores.mesh.judge.stored import Depth, Sighting, key_arrays, present_at, ref_of, sight
from idadmin.stores.mesh.schema.partitions import Directory
from idadmin.stores.mesh.schema.reader import Reader
from idadmin.stores.mesh.schema.tables import Layout, Place, Relation, split_place
from idadmin.stores.postgres.connection import FIRST_INSTANT
from idadmin.stores.postgres.queries import Queries, compose, joined
from idadmin.stores.types.nodes import Fact, History, Link, Node, Version

query = Queries(__file__, "node.sql")

FACTS = {
    "state": "State",
    "description": "Description",
    "category": "Category",
    "created_date": "Created",
    "main_node": "Main node",
    "desired_id": "Desired id",
}
STATES = {"0": "new", "1": "transient", "2": "active", "3": "rejected", "4": "deleted"}
HIGHEST = 2**63 - 1


def node(reader: Reader, directory: Directory, path: str, place: str | None) -> Node:
    found = _everywhere(reader, directory, path, place, fresh=False)
    if not any(place in (None, str(each.seen.place)) for each in found):
        found = _everywhere(reader, directory, path, place, fresh=True)
    found.sort(key=_unlikelihood)
    chosen = next((each for each in found if place in (None, str(each.seen.place))), None)
    if chosen is None:
        raise NothingStored(path, place, reader.notes.values())
    seen = chosen.seen
    facts = _facts(reader, seen)
    main_nodes = {fact.value for each in facts.values() for fact in each if fact.name == FACTS["main_node"]}
    notes = ["This is the auth mirror's copy of a node."] if seen.place.mirrors(path) else []
    return Node(
        address=path,
        place=str(seen.place),
        places=tuple(str(each.seen.place) for each in found if each is chosen or not each.is_copy),
        folder=folder_of(path),
        rows=tuple(replace(row, facts=facts.get(row.key, ())) for row in chosen.rows(shown=True)),
        faults=chosen.faults,
        links=tuple(Link(FACTS["main_node"], address) for address in sorted(main_nodes - {path})),
        notes=(*notes, *reader.notes.values()),
    )


def history(reader: Reader, layout: Layout, place: Place, path: str, after: str) -> History:
    """Newest first. Each chain keeps its own order, so the cursor has the next version of each."""
    place = replace(place, histories=tuple(table for table in place.histories if table.readable))
    seen = next(iter(sight(reader, layout, place, [path], Depth.COMPARED)), None)
    if seen is None:
        return History()
    lanes = {f"{at}.{len(key[0])}": (table, key) for at, table in enumerate(place.histories) for key in seen.chains}
    starts = _starts(after) if after else dict.fromkeys(lanes, HIGHEST)
    names = [name for name in lanes if name in starts]
    answers = reader.each(*(_versions(seen, *lanes[name], starts[name]) for name in names))
    chains = [[(name, row) for row in rows] for name, rows in zip(names, answers, strict=True)]
    merged: Iterator[tuple[str, Any]] = heapq.merge(
        *chains, key=lambda item: (item[1].written or FIRST_INSTANT, item[1].version), reverse=True
    )
    versions = [] if after else _unrecorded(seen)
    for name, row in islice(merged, max(PAGE_SIZE - len(versions), 1)):
        table, key = lanes[name]
        note = f"in {table.schema}" if table.schema != place.schema else ""
        ref = ref_of(table, key, row.version)
        versions.append(Version(key, ref, str(row.version), row.written, row.author or "", row.collides, note))
    following: dict[str, int] = {}
    for name, row in merged:
        following.setdefault(name, row.version)
    return History(tuple(versions), pack(following) if following else "")


def content(reader: Reader, place: Place, ref: str) -> Content:
    schema, namespace, id_, number = unpack(ref, str, str, str, int)
    table = next((each for each in place.histories if each.schema == schema), None) if schema else place.table
    if table:
        version = compose("t.version = {}", number) if schema else True
        [rows] = reader.each(query("content", table=table.source, namespace=namespace, id=id_, version=version))
        if rows:
            return Content(rows[0].content)
    raise NotFound("That version is no longer stored under this key. It may have been pruned, or moved by a repair.")


def _everywhere(reader: Reader, directory: Directory, path: str, place: str | None, fresh: bool) -> list[Examined]:
    atlas = directory.covering(reader, [schema_of(path), place and split_place(place)[0]], fresh=fresh)
    places = list(dict.fromkeys([*atlas.places_for(path), *([atlas.layout.place(place)] if place else ())]))
    satellites = reader.rows({each: present_at(each.table, [path]) for each in places if each.is_satellite})
    wanted = {each: [path] for each in places if not each.is_satellite or satellites.get(each)}
    return Examiner(reader, atlas.layout, directory).for_page(wanted, Depth.SHOWN)


def _unlikelihood(examined: Examined) -> tuple[bool, ...]:
    seen, place = examined.seen, examined.seen.place
    elsewhere = place.schema != schema_of(seen.path), place.table.name != table_of(seen.path)
    return examined.is_copy, not seen.live, place.mirrors(seen.path), *elsewhere


def _facts(reader: Reader, seen: Sighting) -> dict[tuple[str, ...], tuple[Fact, ...]]:
    table = seen.place.table
    names = [name for name in FACTS if name in table.columns]
    if not (names and seen.live):
        return {}
    columns = joined(sql.SQL(f"t.{name}::text") for name in names)
    [rows] = reader.each(query("facts", table=table.source, columns=columns, **key_arrays(seen.live)))
    return {
        (namespace, id_): tuple(
            Fact(FACTS[name], STATES.get(value, value) if name == "state" else value)
            for name, value in zip(names, values, strict=True)
            if value
        )
        for namespace, id_, *values in rows
    }


def _versions(seen: Sighting, table: Relation, key: Key, start: int) -> sql.SQL:
    rivals = [
        query("has_number", table=each.source, namespace=other[0], id=other[1])
        for other in seen.chains
        if other != key
        for each in seen.place.histories
    ]
    return query(
        "versions",
        table=table.source,
        author=table.author,
        collides=joined(rivals, " OR ") if rivals else False,
        namespace=key[0],
        id=key[1],
        start=start,
        limit=PAGE_SIZE + 1,
    )


def _unrecorded(seen: Sighting) -> list[Version]:
    lacking = sorted((live for live in seen.live.values() if not live.recorded), key=lambda live: live.recency)
    note = "live row, not in history" if seen.keeps_history else "live row"
    return [
        Version(live.key, ref_of(None, live.key, 0), str(live.version), live.written, live.author, note=note)
        for live in reversed(lacking)
    ]


def _starts(after: str) -> dict[str, int]:
    [starts] = unpack(after, dict)
    if not all(type(version) is int for version in starts.values()):
        raise DamagedLink
    return dict(starts)
