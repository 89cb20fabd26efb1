"""Bounded queries for what one table holds in a folder, under any collation."""

from typing import NamedTuple

from psycopg import sql

from idadmin.identity.mesh import Key, child_of, keys_of, path_of, prefix_of
from idadmin.stores.mesh.schema.reader import Reader
from idadmin.stores.mesh.schema.tables import Relation
from idadmin.stores.postgres import Queries

query = Queries(__file__, "folder_queries.sql")

MAX_NAMESPACES = 500
MAX_SLASH_IDS = 25


class KeyPosition(NamedTuple):
    """A position in a table's key order: one key, or a whole namespace below the folder."""

    namespace: str
    id: str = ""
    whole: bool = False

    def entry(self, folder: str) -> str | None:
        """Return the folder entry that this belongs to. None if the collation merely sorts it among them."""
        path = self.namespace if self.whole else path_of((self.namespace, self.id))
        return child_of(folder, path) if path.startswith(prefix_of(folder)) else None


START = KeyPosition("", whole=True)  # No namespace below a folder is empty.


def position_of(folder: str, key: Key) -> KeyPosition:
    return KeyPosition(key[0], whole=True) if len(key[0]) > len(folder) else KeyPosition(key[0], key[1])


def next_positions(
    reader: Reader, table: Relation, folder: str, after: KeyPosition, max_ids: int
) -> tuple[list[KeyPosition], bool]:
    """Return the next positions in a table with too many paths to sort, and whether they are the last.

    A linguistic collation sorts other folders' paths among a folder's own, so no range can be skipped. But the keys of
    the folder and of its ancestors come first, and below it one position for each namespace is enough.
    """

    def scan(namespace: str | None, start: str, resumed: str | None, limit: int) -> sql.SQL:
        column = sql.Identifier("t", "namespace" if namespace is None else "id")
        bounds = {"start": start, "resumed": resumed, "ceiling": table.ceiling(start)}
        return query("distinct_values", table=table.source, column=column, namespace=namespace, limit=limit, **bounds)

    prefix, is_below = prefix_of(folder), after.whole and after != START
    ancestors = [] if is_below else [key for key in keys_of(prefix) if len(key[0]) >= len(after.namespace)]
    resumed_ids = {} if after.whole else {after.namespace: after.id}
    ids = [scan(namespace, start, resumed_ids.get(namespace), max_ids) for namespace, start in ancestors]
    below = scan(None, prefix, after.namespace if is_below else folder, MAX_NAMESPACES)
    *keys, namespaces = reader.gather({table: [*ids, below]}).get(table, [[]])
    found = [KeyPosition(key[0], row.value) for key, rows in zip(ancestors, keys, strict=False) for row in rows]
    if len(found) >= max_ids:
        return found[:max_ids], False
    return [*found, *(KeyPosition(row.value, whole=True) for row in namespaces)], len(namespaces) < MAX_NAMESPACES


def previous_positions(
    reader: Reader, table: Relation, folder: str, last: KeyPosition | None, max_ids: int
) -> tuple[list[KeyPosition], bool]:
    """Return the same positions in reverse order, from this one or else from the end, and whether they are all."""

    def scan(namespace: str | None, start: str, ceiling: str, upto: str | None, limit: int) -> sql.SQL:
        column, above = ("namespace", ">") if namespace is None else ("id", ">=")
        bounds = {"start": start, "above": sql.SQL(above), "last": upto, "ceiling": table.ceiling(ceiling)}
        source = {"table": table.source, "column": sql.Identifier("t", column), "namespace": namespace}
        return query("distinct_values_back", limit=limit, **source, **bounds)

    if last == START:
        return [], True
    prefix, key = prefix_of(folder), None if last is None or last.whole else last
    ancestors = [each for each in reversed(keys_of(prefix)) if key is None or len(each[0]) <= len(key.namespace)]
    last_ids = {key.namespace: key.id} if key else {}
    ids = [scan(namespace, start, start, last_ids.get(namespace), max_ids) for namespace, start in ancestors]
    below = scan(None, folder, prefix, last.namespace if last else None, 0 if key else MAX_NAMESPACES)
    *keys, namespaces = reader.gather({table: [*ids, below]}).get(table, [[]])
    wholes = [KeyPosition(row.value, whole=True) for row in namespaces]
    if len(wholes) >= MAX_NAMESPACES:
        return wholes, False
    found = [KeyPosition(each[0], row.value) for each, rows in zip(ancestors, keys, strict=False) for row in rows]
    return [*wholes, *found[:max_ids]], len(found) < max_ids


def probe(table: Relation, folder: str, paths: list[str], type_: str, deleted: bool) -> sql.SQL:
    ceiling = table.ceiling(sql.SQL("entry.path || '/'"))
    return query(
        "probe",
        table=table.source,
        folder=folder,
        skip=len(prefix_of(folder)),
        paths=paths,
        under=query("under_in_bytes" if table.byte_ordered else "under_in_collation", ceiling=ceiling),
        type=type_,
        deleted=deleted and not table.is_history,
        is_deleted=table.is_deleted,
        with_ids=not table.is_history,
        label_ceiling=table.ceiling(sql.SQL("entry.label")),
        max_ids=MAX_SLASH_IDS + 1,
    )
