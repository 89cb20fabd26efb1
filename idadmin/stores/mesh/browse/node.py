"""Read a node's page: its rows, with their facts."""

from dataclasses import replace

from psycopg import sql

from idadmin.content import MASK
from idadmin.content.texts import masked
from idadmin.identity.mesh import folder_of, schema_of, table_of
from idadmin.stores import not_found
from idadmin.stores.mesh.browse.content import STATES, with_columns
from idadmin.stores.mesh.judge.judge import Judge, JudgedNode
from idadmin.stores.mesh.judge.stored import Detail, StoredNode, present_at
from idadmin.stores.mesh.schema.partitions import PartitionCache
from idadmin.stores.mesh.schema.reader import Reader
from idadmin.stores.mesh.schema.tables import keyed, split_place
from idadmin.stores.postgres import Queries, joined
from idadmin.stores.types import Fact, Link, Node

query = Queries(__file__, "node.sql")

FACTS = {
    "state": "State",
    "description": "Description",
    "category": "Category",
    "created_date": "Created",
    "main_node": "Main node",
    "desired_id": "Desired id",
}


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
    rows = with_columns(reader, node.place, chosen.rows(shown=True))
    main_nodes = {fact.value for each in facts.values() for fact in each if fact.name == FACTS["main_node"]}
    notes = ["This is the auth mirror's copy of a node."] if node.place.mirrors(path) else []
    return Node(
        address=path,
        place=str(node.place),
        places=tuple(str(each.node.place) for each in found if each is chosen or not each.is_copy),
        folder=folder_of(path),
        rows=tuple(replace(row, facts=facts.get(row.key, ())) for row in rows),
        faults=chosen.faults,
        links=tuple(
            Link(FACTS["main_node"], address) for address in sorted(main_nodes - {path}) if MASK not in address
        ),
        notes=tuple(notes),
        unread=tuple(reader.notes.values()),
    )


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
