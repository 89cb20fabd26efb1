"""What a store's tables really look like. Production is always a few migrations ahead of what we know."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NamedTuple

from psycopg import sql

from idadmin.stores import Forbidden, Unsupported
from idadmin.stores.postgres.connection import Database, Transaction
from idadmin.stores.postgres.queries import Queries

query = Queries(__file__, "catalog.sql")


class Column(NamedTuple):
    type: str
    generated: bool
    identity: bool


@dataclass(frozen=True)
class Table:
    schema: str
    name: str
    columns: dict[str, Column]
    key: tuple[str, ...]
    indexes: tuple[str, ...]  # What follows USING in each definition, such as `btree (path text_pattern_ops)`.
    triggers: tuple[str, ...]
    foreign_keys: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}"

    @property
    def sql(self) -> sql.Identifier:
        return sql.Identifier(self.schema, self.name)

    @property
    def written(self) -> list[str]:
        """The columns that an INSERT has to give."""
        return [name for name, column in self.columns.items() if not column.generated]

    def surprises(self, known_triggers: Collection[str]) -> list[str]:
        """Warnings for what may react to a repair in ways that its preview and its undo do not cover."""
        unknown = [f"trigger {name}" for name in self.triggers if name not in known_triggers]
        unknown += [f"foreign key {name}" for name in self.foreign_keys]
        return [
            f"{self} has the {thing}, which idadmin does not know. Undo does not cover its effects."
            for thing in unknown
        ]


def describe(tx: Transaction, names: Iterable[tuple[str, str]], indexes: bool = False) -> dict[tuple[str, str], Table]:
    """Those of the (schema, name) tables that exist. Reading `indexes` takes longer, and waits for locked tables."""
    wanted = list(dict.fromkeys(names))
    schemas, tables = [schema for schema, _ in wanted], [table for _, table in wanted]
    rows = tx.rows(query("describe", schemas=schemas, names=tables, with_indexes=indexes))
    return {(row.schema, row.name): _table(row) for row in rows}


def existing_names(tx: Transaction, names: list[str]) -> list[str]:
    return [row.name for row in tx.rows(query("existing_names", names=names))]


def lag(database: Database) -> timedelta | None:
    """None also for a replica that does not tell: no page or audit depends on the figure."""
    for name in ("lag", "aurora_lag"):
        with suppress(Unsupported, Forbidden):
            behind: timedelta | None = _row(database, name).lag
            return behind
    return None


def encoding(tx: Transaction) -> str:
    return str(tx.rows(query("encoding"))[0][0])


def server(database: Database) -> Any:
    try:
        return _row(database, "server")
    except Unsupported:
        with suppress(Unsupported):
            return _row(database, "aurora_server")
        raise


def mismatch(reader: Database, repairer: Database, writing: bool = True) -> str:
    """Why the repair connection cannot repair, or only read, what the read connection shows. Empty if it can."""
    read, repair = server(reader), server(repairer)
    if (read.cluster, read.database) != (repair.cluster, repair.database):
        elsewhere = " on another server" if read.cluster != repair.cluster else ""
        reached = f"{repair.database}{elsewhere}"
        return f"The repair URL points at another database ({reached}) than the read URL ({read.database})."
    if not (read.replica or repair.replica) and read.started != repair.started:
        return "The read URL and the repair URL point at two servers that both take writes: one is a copy of the other."
    if hasattr(read, "writer") or hasattr(repair, "writer"):
        writers = {_row(each, "aurora_server").writer for each in (reader, repairer)}
        if len(writers) > 1 or None in writers:
            return "The read URL and the repair URL do not name one Aurora writer, so one may be a clone of the other."
    elif read.timeline != repair.timeline:
        return (
            f"The read URL is on timeline {read.timeline} and the repair URL on timeline {repair.timeline}, so one is "
            "a promoted copy that the other does not follow. Just after a failover, run CHECKPOINT on the primary and "
            "then on the replica."
        )
    return "The repair URL points at a replica, which cannot write." if writing and repair.replica else ""


def _row(database: Database, name: str) -> Any:
    with database.read() as tx:
        return tx.last().rows(query(name))[0]


def _table(row: Any) -> Table:
    return Table(
        schema=row.schema,
        name=row.name,
        columns={
            name: Column(type_, bool(generated), bool(identity)) for name, type_, generated, identity in row.columns
        },
        key=tuple(row.key),
        indexes=tuple(definition.rpartition(" USING ")[2] for definition in row.indexes),
        triggers=tuple(row.triggers),
        foreign_keys=tuple(row.foreign_keys),
    )
