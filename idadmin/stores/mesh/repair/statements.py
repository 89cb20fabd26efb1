"""The statements that repairs and their undos are made of. Rows go by full key, and their values stay inside SQL."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from psycopg import sql

from idadmin.identity.digest import digest_id
from idadmin.identity.mesh import HISTORY_TABLE, MIRROR_SCHEMA, NODE_TABLE, NODE_TABLES, Key, keys_of, path_of, table_of
from idadmin.stores.engine import images, rows
from idadmin.stores.engine.steps import step
from idadmin.stores.errors import NotFound
from idadmin.stores.mesh.schema.tables import Layout, Place, Relation, split_place, with_versions
from idadmin.stores.postgres.catalog import Table, describe
from idadmin.stores.postgres.connection import Transaction
from idadmin.stores.postgres.queries import Queries, compose, joined
from idadmin.stores.types.plans import Step

query = Queries(__file__, "statements.sql")

BY_KEY = query("by_key")
# The labels of a merge's images, beside BEFORE and RESULT.
# With UndoData, and the runs that numbering.sql records, they are a stored format.
SOURCE = "source"  # The snapshot whose content became current.
SET_ASIDE = "set aside"  # Snapshots that lost their number.
WITHDRAWN = "withdrawn"  # Snapshots that a repair wrote, and its undo removed.
# The application routes no path whose first segment starts with an underscore.
PARKING = "_idadmin"


class UndoData(TypedDict):
    version: int  # Of the live row afterwards.
    survivor: list[str] | None  # The former key of the row that stayed. None: it was inserted.
    added: list[list[Any]]  # Live rows that were copied to history: their former key, and the version of the copy.
    histories: list[str]  # The schemas of the history tables. The runs are recorded under the first.


@dataclass(frozen=True)
class Site:
    """A place as the catalog has it right now."""

    layout: Layout
    place: Place
    tables: dict[tuple[str, str], Table]

    @property
    def table(self) -> Table:
        return self.described(self.place.table)

    @property
    def histories(self) -> list[Table]:
        return [self.described(history) for history in self.place.histories]

    def described(self, relation: Relation) -> Table:
        return self.tables[relation.schema, relation.name]


def read_site(tx: Transaction, place: str, path: str) -> Site:
    schema, name = split_place(place)
    layout, tables = _read_tables(tx, schema, name, table_of(path))
    return Site(layout, layout.place(place), tables)


def read_mirror_site(tx: Transaction) -> Site | None:
    layout, tables = _read_tables(tx, MIRROR_SCHEMA)
    place = layout.find(MIRROR_SCHEMA)
    return Site(layout, place, tables) if place else None


def _read_tables(tx: Transaction, schema: str, *satellites: str) -> tuple[Layout, dict[tuple[str, str], Table]]:
    names = [(home, table) for home in with_versions([schema]) for table in (NODE_TABLE, HISTORY_TABLE)]
    tables = describe(tx, [*names, *((schema, name) for name in satellites)])
    return Layout(Relation(table.schema, table.name, frozenset(table.columns)) for table in tables.values()), tables


def lock(place: str, path: str) -> sql.SQL:
    schema, name = split_place(place)
    if not schema or name not in NODE_TABLES:
        raise NotFound(f"The store has no node table {place}.")
    return query("lock", table=sql.Identifier(schema, name), where=keyed(keys_of(path)))


def all_locked(live: Collection[Key]) -> Step:
    """A row that was inserted between the lock and the plan can still be written to."""
    return step("Check that every live row is locked", query("locked", rows=len(live)), 1)


def keyed(keys: Iterable[Sequence[object]]) -> sql.Composable:
    """The condition for these keys of `t`, all with or all without a version."""
    listed = list(keys)
    if not listed:
        return sql.SQL("false")
    rows = joined(compose("({})", joined(key)) for key in listed)
    return query("keyed" if len(listed[0]) == 2 else "numbered", keys=rows)


def key_columns(table: Table, key: Key) -> dict[str, object]:
    path = {"path": path_of(key)} if "path" in table.written else {}
    return {"namespace": key[0], "id": key[1], **path}


def same_as(columns: Iterable[str], source: sql.Composable, where: sql.Composable) -> sql.SQL:
    return query("same_as", values=joined(rows.as_they_are(columns).values()), source=source, where=where)


def pairs(moves: Iterable[tuple[Sequence[str], Sequence[str]]]) -> sql.SQL:
    return query("pairs", pairs=joined(query("pair", old=list(old), new=list(new)) for old, new in moves))


def runs(history: Table, entry: str | sql.Composable) -> sql.SQL:
    return query("runs", moves=images.saved_moves(history, entry))


def quiet_removal(site: Site, keys: Collection[Key]) -> list[Step]:
    """Delete rows without the application hearing that their path is gone, which it would believe unchecked."""
    if not keys:
        return []
    table = site.table
    parked = {key: (PARKING, digest_id("removed", key)) for key in keys}
    where = keyed(parked.values())
    return [
        *(
            step(
                "Rename the duplicate row, so that its DELETE notification does not name the live path",
                rows.update(table, keyed([key]), key_columns(table, to)),
                1,
            )
            for key, to in parked.items()
        ),
        step("Delete it under that key", rows.delete(table, where), len(keys)),
        *(
            step("Delete what the trigger copied for that key", rows.delete(history, where), None)
            for history in site.histories
        ),
    ]
