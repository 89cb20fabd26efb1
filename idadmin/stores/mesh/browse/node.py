"""Read a node's page: its rows, and its history."""

import heapq
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from psycopg import sql

from idadmin.content import MASK
from idadmin.content.texts import masked
from idadmin.identity.mesh import Key, folder_of, schema_of, table_of
from idadmin.stores import PAGE_SIZE, DamagedLink, not_found, pack, unpack
from idadmin.stores.mesh.judge.judge import Judge, JudgedNode
from idadmin.stores.mesh.judge.stored import Detail, StoredNode, present_at, read_nodes, ref_of
from idadmin.stores.mesh.schema.partitions import PartitionCache
from idadmin.stores.mesh.schema.reader import Reader
from idadmin.stores.mesh.schema.tables import Layout, Place, Relation, any_of, exists_in, keyed, split_place
from idadmin.stores.postgres import FIRST_INSTANT, Queries, joined
from idadmin.stores.types import Fact, History, Link, Node, Version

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


def read_node(reader: Reader, partitions: PartitionCache, path: str, place: str | None) -> Node:
    found = _find(reader, partitions, path, place, fresh=False)
    if not any(place in (None, str(each.node.place)) for each in found):
        found = _find(reader, partitions, path, place, fresh=True)
    found.sort(key=_sort_key)
    chosen = next((each for each in found if place in (None, str(each.node.place))), None)
    # History alone does not show that a node is gone, if a table that may hold its live row was not read.
    if chosen is None or (reader.notes and not chosen.node.live):
        raise not_found(path, place, [*reader.notes.values(), *(() if place else partitions.get().notes)])
    node = chosen.node
    facts = _facts(reader, node)
    main_nodes = {fact.value for each in facts.values() for fact in each if fact.name == FACTS["main_node"]}
    notes = ["This is the auth mirror's copy of a node."] if node.place.mirrors(path) else []
    return Node(
        address=path,
        place=str(node.place),
        places=tuple(str(each.node.place) for each in found if each is chosen or not each.is_copy),
        folder=folder_of(path),
        rows=tuple(replace(row, facts=facts.get(row.key, ())) for row in chosen.rows(shown=True)),
        faults=chosen.faults,
        links=tuple(
            Link(FACTS["main_node"], address) for address in sorted(main_nodes - {path}) if MASK not in address
        ),
        notes=tuple(notes),
        unread=tuple(reader.notes.values()),
    )


def read_history(reader: Reader, layout: Layout, place: Place, path: str, after: str) -> History:
    """List versions, newest first. Each key keeps its own order, so the cursor holds the next version of each."""
    place = place.readable_part()
    node = next(iter(read_nodes(reader, layout, [place], path, Detail.COMPARED)), None)
    if node is None:
        return History()
    sources = {f"{at}.{len(key[0])}": (table, key) for at, table in enumerate(place.histories) for key in node.history}
    starts = _starts(after) if after else dict.fromkeys(sources, HIGHEST)
    names = [name for name in sources if name in starts]
    results = reader.each(*(_versions(node, *sources[name], starts[name]) for name in names))
    streams = [[(name, row) for row in rows] for name, rows in zip(names, results, strict=True)]
    merged: Iterator[tuple[str, Any]] = heapq.merge(
        *streams, key=lambda item: (item[1].written or FIRST_INSTANT, item[1].version), reverse=True
    )
    versions = [] if after else _not_in_history(node)
    for name, row in islice(merged, max(PAGE_SIZE - len(versions), 1)):
        table, key = sources[name]
        note = f"in {table.schema}" if table.schema != place.schema else ""
        ref = ref_of(table, key, row.version)
        versions.append(Version(key, ref, str(row.version), row.written, row.author or "", row.collides, note))
    following: dict[str, int] = {}
    for name, row in merged:
        following.setdefault(name, row.version)
    return History(tuple(versions), pack(following) if following else "")


def _find(reader: Reader, partitions: PartitionCache, path: str, place: str | None, fresh: bool) -> list[JudgedNode]:
    partition_map = partitions.covering(reader, [schema_of(path), place and split_place(place)[0]], fresh=fresh)
    if place and (flaw := partition_map.layout.flaw_of(place)):
        reader.notes[place] = flaw
        if not partition_map.layout.find(*split_place(place)):
            return []
    named = [partition_map.layout.place(place)] if place else []
    places = dict.fromkeys([*partition_map.places_for(path), *named])
    satellites = reader.rows({each: present_at(each.table, [path]) for each in places if each.is_satellite})
    wanted = {each: [path] for each in places if not each.is_satellite or satellites.get(each)}
    return Judge(reader, partition_map.layout, partitions).for_page(wanted, Detail.SHOWN)


def _sort_key(judged: JudgedNode) -> tuple[bool, ...]:
    node, place = judged.node, judged.node.place
    elsewhere = place.schema != schema_of(node.path), place.table.name != table_of(node.path)
    return judged.is_copy, not node.live, place.mirrors(node.path), *elsewhere


def _facts(reader: Reader, node: StoredNode) -> dict[tuple[str, ...], tuple[Fact, ...]]:
    table = node.place.table
    names = [name for name in FACTS if name in table.columns]
    if not (names and node.live):
        return {}
    columns = joined(sql.SQL(f"t.{name}::text") for name in names)
    [rows] = reader.each(query("facts", table=table.source, columns=columns, where=keyed(node.live)))
    return {
        (namespace, id_): tuple(
            Fact(FACTS[name], _shown(node, name, value)) for name, value in zip(names, values, strict=True) if value
        )
        for namespace, id_, *values in rows
    }


def _shown(node: StoredNode, column: str, value: str) -> str:
    if column == "state" and value in STATES:
        return STATES[value]
    return value if value in node.path else masked(value)


def _versions(node: StoredNode, table: Relation, key: Key, start: int) -> sql.SQL:
    same_number = "o.namespace = {} AND o.id = {} AND o.version = t.version"
    collides = any_of(exists_in(node.place.histories, same_number, *other) for other in node.history if other != key)
    bounds = {"namespace": key[0], "id": key[1], "start": start, "limit": PAGE_SIZE + 1}
    return query("versions", table=table.source, author=table.author, collides=collides, **bounds)


def _not_in_history(node: StoredNode) -> list[Version]:
    missing = sorted((live for live in node.live.values() if not live.in_history), key=lambda live: live.recency)
    note = "live row, not in history" if node.keeps_history else "live row"
    return [
        Version(live.key, ref_of(None, live.key, 0), str(live.version), live.written, live.author, note=note)
        for live in reversed(missing)
    ]


def _starts(after: str) -> dict[str, int]:
    [starts] = unpack(after, dict)
    if not all(type(version) is int for version in starts.values()):
        raise DamagedLink
    return dict(starts)
