"""Row writes in memQL, where a trigger can divert an insert. A write never changes a row's timestamp."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from psycopg import sql

from idadmin.stores.engine import rows, step
from idadmin.stores.engine.writes import Effects, Write
from idadmin.stores.memql.repair import wording
from idadmin.stores.memql.repair.statements import SCRATCH
from idadmin.stores.memql.schema.doctor import KNOWN_TRIGGERS
from idadmin.stores.postgres import Table, Transaction
from idadmin.stores.types import Entry, Key, Step, Target


class MemqlWriter:
    shown = {"written": "createdAt", "author": "createdBy"}  # A payload cannot be masked without its schema.

    def locate(self, table: Table, key: rows.RowKey) -> tuple[Target, Key]:
        return Target(f"{table.name}/{key['concept']}", key["id"]), (key["id"],)

    def lock(self, table: Table, key: rows.RowKey) -> sql.Composable:
        """FOR UPDATE fails on a hypertable that has a compressed chunk."""
        return rows.update(table, rows.matching(key), rows.as_they_are(["id"]))

    def perform(self, tx: Transaction, writes: Sequence[Write], undoing: Entry | None) -> Effects:
        warnings = dict.fromkeys(warning for write in writes for warning in write.table.surprises(KNOWN_TRIGGERS))
        return Effects([each for write in writes for each in _steps(write)], list(warnings), [wording.CACHE])


WRITER = MemqlWriter()


def row_key(concept: str, id: str, at: datetime) -> rows.RowKey:
    """The time is spelled as PostgreSQL writes it in UTC, so that it matches the row's image."""
    instant = at.replace(tzinfo=None).isoformat(" ")
    return {"concept": concept, "id": id, "createdAt": f"{instant.rstrip('0') if at.microsecond else instant}+00"}


def _steps(write: Write) -> Iterator[Step]:
    if write.new and not write.old:
        scratch = {**write.new, "id": SCRATCH}
        yield step("Insert the version under a scratch id", replace(write, new=scratch).statement(), 1)
        write = Write(write.table, scratch, write.new)
    yield step("Update the version" if write.new else "Delete the version", write.statement(), 1)
