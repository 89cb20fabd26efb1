"""Statements on rows. In a condition or a value, the row goes by `t`. Stored values never leave the server."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from psycopg import sql

from idadmin.stores.engine import images
from idadmin.stores.postgres import Queries, Table, Transaction, compose, joined

query = Queries(__file__, "rows.sql")

RowKey = Mapping[str, str]  # The columns that tell one row from all others, each in its text form.
BEFORE, RESULT = "before", "result"  # The labels of a row's images before and after a repair.


def matching(key: RowKey) -> sql.SQL:
    return joined((compose("{} = {}", sql.Identifier("t", name), value) for name, value in key.items()), " AND ")


def update(table: Table, where: sql.Composable, values: Mapping[str, object], *more: sql.Composable) -> sql.SQL:
    changes = [compose("{} = {}", sql.Identifier(name), value) for name, value in values.items()]
    lines = [joined(changes), *more] if changes else more
    return query("update", table=table.sql, changes=joined(lines, ",\n    "), where=where)


def insert(table: Table, values: Mapping[str, object], source: sql.Composable, where: object = True) -> sql.SQL:
    selected = joined(values.values())
    return query("insert", table=table.sql, columns=names(values), values=selected, source=source, where=where)


def delete(table: Table, where: sql.Composable) -> sql.SQL:
    return query("delete", table=table.sql, where=where)


def select(table: Table, where: sql.Composable, columns: str = "") -> sql.SQL:
    return query("select", columns=sql.SQL(columns), table=table.sql, where=where)


def copied(values: Mapping[str, object], source: sql.Composable, where: object = True) -> sql.SQL:
    return query("copied", columns=names(values), values=joined(values.values()), source=source, where=where)


def as_they_are(columns: Iterable[str]) -> dict[str, sql.Composable]:
    return {name: sql.Identifier("t", name) for name in columns}


def names(columns: Iterable[str]) -> sql.SQL:
    return joined(map(sql.Identifier, columns))


def changed_since(entry: str, table: Table, key: RowKey) -> sql.SQL:
    """Return a SELECT of the `name` of each column in which a row is no longer as this entry left it."""
    row = {"table": table.sql, "relation": str(table), "image": images.image_of(table), "where": matching(key)}
    return query("changed", entry=entry, label=RESULT, key=json.dumps(key), **row)


class SavedImages:
    """How many images an entry has saved, and with which columns."""

    def __init__(self, tx: Transaction, entry: str, counted: list[Any] | None = None) -> None:
        """A caller saves a round trip by having run `counting` beside its other queries."""
        self._entry = entry
        counted = tx.rows(self.counting(entry)) if counted is None else counted
        self._found = {(row.relation, row.label): row for row in counted}

    @staticmethod
    def counting(entry: str) -> sql.SQL:
        return query("saved", entry=entry)

    def count(self, table: Table, label: str) -> int:
        return self._found[str(table), label].rows if (str(table), label) in self._found else 0

    def columns(self, table: Table, label: str) -> list[str]:
        """Return those that can still be written."""
        return [name for name in table.written if name in self._found[str(table), label].columns]

    def select(self, table: Table, label: str) -> sql.SQL:
        return images.saved(table, self._entry, label, self.columns(table, label))
