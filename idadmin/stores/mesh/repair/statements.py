"""The catalog reads, statements and journal labels that repairs and undos share."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from psycopg import sql

from idadmin.identity.digest import digest_id
from idadmin.identity.mesh import HISTORY_TABLE, NODE_TABLE, NODE_TABLES, Key, keys_of, path_of, table_of
from idadmin.stores import NotFound
from idadmin.stores.engine import images, rows, step
from idadmin.stores.mesh.schema.tables import Layout, Place, Relation, keyed, split_place, with_versions
from idadmin.stores.postgres import Queries, Table, Transaction, compose, describe, joined
from idadmin.stores.types import REPAIR_AUTHOR, Step

query = Queries(__file__, "statements.sql")

BY_KEY = query("by_key")
# Image labels, beside BEFORE and RESULT. These, UndoData and the recorded runs are a stored format.
SOURCE = "source"  # The version whose content became current.
SET_ASIDE = "set aside"  # Versions that lost their number.
WITHDRAWN = "withdrawn"  # Versions that a repair wrote, and its undo removed.
# The application routes no path whose first segment starts with an underscore.
UNROUTED_NAMESPACE = "_idadmin"
TEXT_TYPES = ("text", "character", "citext")


class UndoData(TypedDict):
    version: int  # Of the live row afterwards.
    survivor: list[str] | None  # The former key of the row that stayed. None if the row was inserted.
    added: list[list[Any]]  # For each live row that was copied to history: its former key, and the copy's version.
    histories: list[str]  # The schemas of the history tables. The runs are recorded under the first.


@dataclass(frozen=True)
class DescribedPlace:
    """A place with the current catalog description of its tables."""

    layout: Layout
    place: Place
    tables: dict[tuple[str, str], Table]

    @property
    def table(self) -> Table:
        return self.catalog(self.place.table)

    @property
    def histories(self) -> list[Table]:
        return [self.catalog(history) for history in self.place.histories]

    def catalog(self, relation: Relation) -> Table:
        return self.tables[relation.schema, relation.name]


def describe_place(tx: Transaction, place: str, path: str) -> DescribedPlace:
    schema, name = split_place(place)
    names = [(each, table) for each in with_versions([schema]) for table in (NODE_TABLE, HISTORY_TABLE)]
    tables = describe(tx, [*names, (schema, name), (schema, table_of(path))])
    layout = Layout(Relation(table.schema, table.name, frozenset(table.columns)) for table in tables.values())
    return DescribedPlace(layout, layout.place(place), tables)


def lock(place: str, path: str) -> sql.SQL:
    schema, name = split_place(place)
    if not schema or name not in NODE_TABLES:
        raise NotFound(f"The store has no node table {place}.")
    return query("lock", table=sql.Identifier(schema, name), where=keyed(keys_of(path)))


def all_locked(live: Collection[Key]) -> Step:
    """Check that no row was inserted between the lock and the plan: others could still write to it."""
    return step("Check that every live row is locked", query("locked", rows=len(live)), 1)


def key_columns(table: Table, key: Key) -> dict[str, object]:
    path = {"path": path_of(key)} if "path" in table.written else {}
    return {"namespace": key[0], "id": key[1], **path}


def stamps(table: Table, version: int) -> dict[str, object]:
    """Return the version, time and author of a repair's own write, for those of the columns that the table has."""
    # A restore to an instant takes the highest version dated before it, so this one must not be dated back.
    values: dict[str, object] = {"version": version, "last_modified": sql.SQL("now()")}
    if author := table.columns.get("last_modified_by"):
        values["last_modified_by"] = REPAIR_AUTHOR if author.type.startswith(TEXT_TYPES) else sql.SQL("NULL")
    return {name: value for name, value in values.items() if name in table.written}


def copied_to(history: Table, table: Table) -> dict[str, object]:
    """Return the values with which the trigger would copy a live row `t` to history."""
    values: dict[str, object] = {**rows.as_they_are(name for name in history.written if name in table.columns)}
    if "changed_by" in history.columns and "last_modified_by" in table.columns:
        values["changed_by"] = sql.Identifier("t", "last_modified_by")
    return values


def same_as(columns: Iterable[str], source: sql.Composable, where: sql.Composable) -> sql.SQL:
    """Return the condition that these columns have the same text as in the one row of `source` that meets `where`."""
    values = joined(rows.as_they_are(columns).values())
    return compose("ROW({0})::text = (SELECT ROW({0})::text FROM ({1}) t WHERE {2})", values, source, where)


def pairs(moves: Iterable[tuple[Sequence[str], Sequence[str]]]) -> sql.SQL:
    return compose("VALUES {}", joined(compose("({}::text[], {}::text[])", list(old), list(new)) for old, new in moves))


def runs(history: Table, entry: str | sql.Composable) -> sql.SQL:
    return query("runs", moves=images.saved_moves(history, entry))


def delete_silently(described: DescribedPlace, keys: Collection[Key]) -> Iterator[Step]:
    """Delete rows without notifying the application that their path is gone, which it would believe unchecked."""
    table, renamed = described.table, {key: (UNROUTED_NAMESPACE, digest_id("removed", key)) for key in keys}
    for old, new in renamed.items():
        title = "Rename the duplicate row, so that its DELETE notification does not name the live path"
        yield step(title, rows.update(table, keyed([old]), key_columns(table, new)), 1)
    if keys:
        where = keyed(renamed.values())
        yield step("Delete the renamed row", rows.delete(table, where), len(keys))
        for history in described.histories:
            yield step("Delete the trigger's copy of the renamed row", rows.delete(history, where), None)
