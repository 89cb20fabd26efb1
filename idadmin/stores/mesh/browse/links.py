"""Look up the paths that a content names, in a few tables and through their indexes."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from psycopg import sql

from idadmin.identity.mesh import NODE_TABLE, child_of, could_be_path, schema_of, table_of
from idadmin.stores import LINK_LOOKUPS
from idadmin.stores.mesh.schema.partitions import PartitionCache, PartitionMap
from idadmin.stores.mesh.schema.reader import TABLES_AT_ONCE, Reader
from idadmin.stores.mesh.schema.tables import SHARED_SCHEMA, Relation
from idadmin.stores.postgres import Queries, compose
from idadmin.stores.types import Lookup, Presence

query = Queries(__file__, "links.sql")

MAX_TABLES = 5 * TABLES_AT_ONCE
NEAR_ROWS = 50  # A collation mixes other paths into a folder's range.
MAX_KEYS = 8
SENTENCE_SPACES = 4  # A text with so many is taken for a sentence, unless a node is there.
LONGEST_SCHEMA = 63


def look_up(reader: Reader, partitions: PartitionCache, texts: Sequence[str]) -> Lookup:
    """A text is a path if something is there, or if it has a slash and starts with a partition: `text/html` is none."""
    paths = sorted(filter(could_be_path, dict.fromkeys(texts)), key=lambda text: "/" not in text)
    if not paths:
        return Lookup()
    partition_map = partitions.get()
    unlisted = partition_map.unlisted
    paths = [path for path in paths if unlisted or _has_partition(partition_map, path)]
    tables_by_path: dict[str, list[Relation]] = {}
    wanted: dict[Relation, set[str]] = defaultdict(set)
    for path in paths[:LINK_LOOKUPS]:
        tables = _tables_for(partition_map, path)
        if len({*wanted, *tables}) <= MAX_TABLES:
            tables_by_path[path] = tables
            for table in tables:
                # Only its rows tell which partitions such a table holds.
                wanted[table] |= {path, child_of("", path)} if table in unlisted else {path}
    results = reader.rows({table: _present(table, sorted(each)) for table, each in wanted.items()})
    seen: dict[str, list[tuple[Relation, Any]]] = defaultdict(list)
    for table, rows in results.items():
        for row in rows:
            seen[row.path].append((table, row))

    found: dict[str, Presence] = {}
    for path in paths:
        is_checked = path in tables_by_path and results.keys() >= set(tables_by_path[path])
        presence = _presence(seen[path], is_checked and not _has_flaw(partition_map, path))
        in_partition = _has_partition(partition_map, path) or _presence(seen[child_of("", path)], True) != "missing"
        is_stored = presence not in ("missing", "unchecked")
        if is_stored or (in_partition and "/" in path and path.count(" ") < SENTENCE_SPACES):
            found[path] = presence
    return Lookup(found, tuple(reader.notes.values()))


def _has_partition(partition_map: PartitionMap, path: str) -> bool:
    schema = schema_of(path[:LONGEST_SCHEMA])
    is_own_schema = schema != SHARED_SCHEMA and schema in partition_map.layout.partitions
    return is_own_schema or f"{child_of('', path)}/" in partition_map.subpaths


def _has_flaw(partition_map: PartitionMap, path: str) -> bool:
    return any(partition_map.layout.flaw_of(f"{schema_of(path)}.{name}") for name in (NODE_TABLE, table_of(path)))


def _tables_for(partition_map: PartitionMap, path: str) -> list[Relation]:
    """Leave out the mirror, and the empty satellites that the path does not pick."""
    return [
        table
        for table in partition_map.tables_for([path])
        if (table.rows or table.is_history or table.name in (NODE_TABLE, table_of(path)))
        and not partition_map.layout.owner(table).mirrors(path)
    ]


def _present(table: Relation, paths: list[str]) -> sql.SQL:
    return query(
        "present",
        table=table.source,
        paths=paths,
        is_live=not table.is_history and compose("NOT {}", table.is_deleted),
        byte_ordered=table.byte_ordered,
        ceiling=table.ceiling(sql.SQL("(wanted || '/')")),
        max_rows=NEAR_ROWS,
        max_keys=MAX_KEYS,
    )


def _presence(seen: list[tuple[Relation, Any]], is_checked: bool) -> Presence:
    if any(row.is_live for _, row in seen):
        return "node"
    if not is_checked:
        return "unchecked"
    if any(row.is_stored for _, row in seen):
        return "deleted"
    return "folder" if any(row.is_folder and not table.is_history for table, row in seen) else "missing"
