"""Read a live row or one version: its content, and its other columns."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from psycopg import sql

from idadmin.content import Columns, Content
from idadmin.identity.mesh import Key, path_of
from idadmin.stores import ForeignVersion, NotFound, unpack
from idadmin.stores.mesh.schema.reader import QueryRunner, Reader
from idadmin.stores.mesh.schema.tables import Place, Relation, keyed
from idadmin.stores.postgres import Queries
from idadmin.stores.types import Row, Snapshot, Version

query = Queries(__file__, "content.sql")

STATES = {"0": "new", "1": "transient", "2": "active", "3": "rejected", "4": "deleted"}
# A version's heading shows these.
_IN_HEADING = ["namespace", "id", "path", "version", "last_modified", "last_modified_by", "changed_by"]
GONE = "That version is no longer stored under this key. It may have been pruned, or moved by a repair."


class StoredAt(NamedTuple):
    """Where a live row or a version is."""

    table: Relation
    key: Key
    version: int

    def query(self, with_content: bool) -> sql.SQL:
        table, skipped = self.table, [*_IN_HEADING, "content"]
        where = keyed([(*self.key, self.version) if table.is_history else self.key])
        skipped += [] if table.is_history else ["embedding"]  # Derived from the rest, and thousands of numbers long.
        return query(
            "snapshot", table=table.source, author=table.author, where=where, skipped=skipped, with_content=with_content
        )


def read_snapshots(reader: QueryRunner, place: Place, path: str, refs: Sequence[str]) -> list[Snapshot]:
    wanted = [stored_at(place, path, ref) for ref in refs]
    found = reader.each(*(each.query(with_content=True) for each in wanted))
    if not all(found):
        raise NotFound(GONE)
    return [
        Snapshot(
            Version(key, ref, str(row.version), row.written, row.author or "", is_current=not table.is_history),
            Content(row.content),
            _columns(row),
        )
        for ref, (table, key, _), [row, *_] in zip(refs, wanted, found, strict=True)
    ]


def with_columns(reader: Reader, place: Place, rows: Sequence[Row]) -> list[Row]:
    """Add the columns to the rows of a node that has several, so that its page can compare them."""
    if len(rows) < 2:
        return list(rows)
    found = reader.each(*(stored_at(place, row.address, row.ref).query(with_content=False) for row in rows))
    return [
        replace(row, columns=_columns(stored[0])) if stored else row for row, stored in zip(rows, found, strict=True)
    ]


def stored_at(place: Place, path: str, ref: str) -> StoredAt:
    schema, namespace, id_, version = unpack(ref, str, str, str, int)
    if path_of((namespace, id_)) != path:
        raise ForeignVersion
    table = next((each for each in place.histories if each.schema == schema), None) if schema else place.table
    if table is None:
        raise NotFound(GONE)
    return StoredAt(table, (namespace, id_), version)


def _columns(row: Any) -> Columns:
    values = dict(row.columns)
    if (state := values.get("state")) in STATES:
        values["state"] = json.dumps(f"{STATES[state]} ({state})")
    return Columns(values)
