"""Writes rows as the applications do, with the triggers on. Content is any JSON value, or a ready `Jsonb`."""

from datetime import UTC, datetime
from functools import cache

from psycopg import Connection, Cursor
from psycopg.sql import SQL, Identifier, Placeholder
from psycopg.types.json import Jsonb

ACTIVE, DELETED = 2, 4
TABLES_WITH_AUTHORS = ("mesh_nodes", "access")
SET_ONCE = ("namespace", "id", "created_by", "created_date")


def save(
    connection: Connection,
    namespace: str,
    id: str,
    version: int,
    content: object,
    *,
    at: datetime | str | None = None,
    by: str = "portal",
    node_type: str = "Markdown",
    table: str = "mesh_nodes",
    schema: str | None = None,
    **columns: object,
) -> Cursor:
    """Upsert as MeshWeaver does: by key, and only if the version is at least the stored one. None is SQL NULL."""
    at = at or datetime.now(UTC)
    row: dict[str, object] = {
        "namespace": namespace,
        "id": id,
        "name": id.rpartition("/")[2],
        "node_type": node_type,
        "version": version,
        "state": ACTIVE,
        "last_modified": at,
        "content": None if content is None else _json(content),
    }
    if table in TABLES_WITH_AUTHORS:
        row |= {"last_modified_by": by, "created_by": by, "created_date": at}
    row |= columns
    statement = _upsert(schema or _partition(namespace or id), table, tuple(row))
    return connection.execute(statement, list(row.values()))


def delete(connection: Connection, path: str, *, table: str = "mesh_nodes", schema: str | None = None) -> Cursor:
    """Delete as MeshWeaver does: by path, and so every key of a duplicate."""
    target = Identifier(schema or _partition(path), table)
    return connection.execute(SQL("DELETE FROM {} WHERE path = %s").format(target), [path])


def append(
    connection: Connection,
    concept: str,
    id: str,
    payload: object,
    *,
    at: datetime | str | None = None,
    by: str = "system",
    table: str = "MemoryNodes",
    schema: object = None,
    **columns: object,
) -> Cursor:
    """Write as memQL does: one more version, under the id exactly as given."""
    row: dict[str, object] = {
        "id": id,
        "createdAt": at or datetime.now(UTC),
        "createdBy": by,
        "concept": concept,
        "schema": _json(schema or {}),
        "payload": _json(payload),
    }
    row |= {name: Jsonb(value) if isinstance(value, dict) else value for name, value in columns.items()}
    return connection.execute(_insert((table,), tuple(row)), list(row.values()))


def _json(value: object) -> Jsonb:
    return value if isinstance(value, Jsonb) else Jsonb(value)


def _partition(path: str) -> str:
    return path.partition("/")[0].lower()


@cache
def _insert(table: tuple[str, ...], columns: tuple[str, ...]) -> str:
    names, values = SQL(", ").join(map(Identifier, columns)), SQL(", ").join(Placeholder() * len(columns))
    return SQL("INSERT INTO {} AS stored ({}) VALUES ({})").format(Identifier(*table), names, values).as_string()


@cache
def _upsert(schema: str, table: str, columns: tuple[str, ...]) -> str:
    changes = [SQL("{0} = excluded.{0}").format(Identifier(name)) for name in columns if name not in SET_ONCE]
    guard = SQL(" ON CONFLICT (namespace, id) DO UPDATE SET {} WHERE excluded.version >= stored.version")
    return _insert((schema, table), columns) + guard.format(SQL(", ").join(changes)).as_string()
