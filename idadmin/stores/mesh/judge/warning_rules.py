"""The rules that only warn: case twins, misplaced rows and stale mirror rows."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from idadmin.batching import batched
from idadmin.identity.mesh import (
    ACCESS_TABLE,
    GRANT,
    Key,
    is_marker,
    is_mirrored,
    path_of,
    schema_of,
    table_of,
)
from idadmin.stores import PartlyRead
from idadmin.stores.mesh import rules
from idadmin.stores.mesh.judge.key_rules import fault_at
from idadmin.stores.mesh.judge.stored import LiveRow, StoredNode, present
from idadmin.stores.mesh.schema.partitions import MAX_SEGMENTS, PartitionMap, top_segments
from idadmin.stores.mesh.schema.reader import TABLES_AT_ONCE, QueryRunner, Rows
from idadmin.stores.mesh.schema.tables import SHARED_SCHEMA, Layout, Place, Relation
from idadmin.stores.postgres import LAST_INSTANT, Queries, Query
from idadmin.stores.types import Fault
from idadmin.text.phrases import write_key

query = Queries(__file__, "warning_rules.sql")


def twin_queries(place: Place, paths: Collection[str]) -> list[Query]:
    table = place.table
    common = {"table": table.source, "author": table.author, "created": table.created, "collated": table.collated}
    names = ["twins"] if table.case_folded else ["twins", "twins_in_bytes"]
    return [query(name, paths=list(paths), case_folded=table.case_folded, **common) for name in names]


def case_twins(place: Place, nodes: Sequence[StoredNode], results: Sequence[Rows]) -> dict[str, Fault]:
    """Return the fault of each wanted path that has case twins. Its address is the oldest twin's path."""
    live = {node.path: list(node.live.values()) for node in nodes}
    groups: dict[tuple[str, str], list[LiveRow]] = defaultdict(list)
    for row in (row for rows in results for row in rows if not place.mirrors(row.wanted)):
        twin = LiveRow((row.namespace, row.id), row.written, row.author or "", created=row.created)
        groups[row.wanted, row.folded].append(twin)
    faults = {}
    for (wanted, folded), others in groups.items():
        rows = [*others, *live.get(wanted, ())]
        rows.sort(key=lambda row: (row.created or row.written or LAST_INSTANT, row.key))
        paths = list(dict.fromkeys(path_of(row.key) for row in rows))
        if len(paths) > 1:
            node = StoredNode(place, paths[0], {row.key: row for row in rows}, {})
            evidence = [f"{path} differs from the older {paths[0]} only by case." for path in paths[1:]]
            later = [row for row in rows if path_of(row.key) != paths[0]]
            faults[wanted] = fault_at(node, rules.CASE_TWIN, evidence, later, canonical=folded, needs=("key",))
    return faults


def misplaced_rows(db: QueryRunner, layout: Layout, place: Place, nodes: Sequence[StoredNode]) -> list[Fault]:
    table = place.table.name
    originals = (node for node in nodes if node.live and not place.mirrors(node.path))
    rows = [node for node in originals if not is_marker(place.schema, table, node.path)]
    wrong_schema = in_wrong_schema(db, layout, place, [node.path for node in rows])
    faults = []
    for node in rows:
        evidence = []
        if node.path in wrong_schema:
            evidence.append(f"Its path picks the schema {schema_of(node.path)}, but it is in {place.schema}.")
        selected = table_of(node.path)
        # A partition without that satellite table has nowhere else to keep the row.
        if selected != table and layout.find(place.schema, selected):
            evidence.append(f"Its path picks the table {selected}, but it is in {table}.")
        if any(live.type == GRANT for live in node.live.values()) and layout.find(place.schema, ACCESS_TABLE):
            if table != ACCESS_TABLE:
                evidence.append(f"It is a grant outside the table {ACCESS_TABLE}, so it grants nothing.")
            elif evidence:
                evidence.append("It still grants access, although the application can neither read nor delete it.")
        if evidence:
            keys = tuple(sorted(node.live))
            faults.append(fault_at(node, rules.MISPLACED_ROW, evidence, node.live.values(), keys=keys, needs=("key",)))
    return faults


def in_wrong_schema(db: QueryRunner, layout: Layout, place: Place, paths: Collection[str]) -> set[str]:
    """Return those of these paths that belong in another schema than this place's.

    A partition may be registered under any schema. So a path is misplaced only if the schema that it selects exists,
    or if this schema is named after a partition of its own.
    """
    foreign = {path for path in paths if schema_of(path) not in (None, place.schema)}
    no_schema = {path for path in foreign if schema_of(path) not in layout.partitions}
    if no_schema and place.schema != SHARED_SCHEMA:
        [[row]] = db.each(top_segments((layout.find(place.schema) or place).table, MAX_SEGMENTS))
        if any(schema_of(subpath) == place.schema for subpath in row.subpaths):
            return foreign
    return foreign - no_schema


def stale_mirrors(
    db: QueryRunner, layout: Layout, partition_map: Callable[[], PartitionMap], nodes: Sequence[StoredNode]
) -> list[Fault]:
    copies = [node for node in nodes if node.place.mirrors(node.path)]
    orphans = {key: live.type for node in copies for key, live in node.live.items()}
    _drop_with_source(db, orphans, lambda path: [layout.find(schema_of(path))])
    _drop_with_source(db, orphans, lambda path: partition_map().places_for(path))
    if not orphans:
        return []
    if unread := partition_map().notes:
        raise PartlyRead("A mirror row may have its source in a table that could not be read.", unread)
    # A node that was deleted meanwhile took its copy with it.
    [rows] = db.each(present(copies[0].place.table, orphans))
    remaining = {(row.namespace, row.id) for row in rows}
    faults = []
    for node in copies:
        if keys := sorted(remaining & set(node.live)):
            evidence = [f"No partition has a mirrored node under {write_key(key)}." for key in keys]
            stale = [node.live[key] for key in keys]
            faults.append(fault_at(node, rules.STALE_MIRROR, evidence, stale, keys=tuple(keys), needs=("key",)))
    return faults


def _drop_with_source(
    db: QueryRunner, orphans: dict[Key, str], places_of: Callable[[str], Sequence[Place | None]]
) -> None:
    """Remove from `orphans` the mirror rows that have a source row in one of their path's places."""
    wanted: dict[Relation, list[Key]] = defaultdict(list)
    for key in orphans:
        for place in places_of(path_of(key)):
            if place and not place.is_satellite and not place.is_mirror:
                wanted[place.table].append(key)
    for tables in batched(wanted, TABLES_AT_ONCE):
        for rows in db.each(*(present(table, wanted[table]) for table in tables)):
            for namespace, id_, type_ in rows:
                if is_mirrored(type_) or orphans.get((namespace, id_)) == (type_ or ""):
                    orphans.pop((namespace, id_), None)
