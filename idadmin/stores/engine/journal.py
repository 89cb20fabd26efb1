"""The journal's entries and their pruning: the schema `idadmin_journal` inside a store."""

import json
from datetime import datetime
from typing import Any, Unpack

from psycopg import sql

from idadmin.identity.memql.ids import WHITE_SPACE
from idadmin.identity.memql.mentions import like_escaped
from idadmin.stores import Refused
from idadmin.stores.postgres import Queries, Transaction, compose, joined
from idadmin.stores.postgres.pair import Pair
from idadmin.stores.types import Entry, EntryFilter, Journal, Plan, Pruning, Signature

FORMAT = 1
SCHEMA = "idadmin_journal"
PRUNING_SECONDS = 60
MARKED = sql.SQL("i.only_copy")  # Pruning never removes the only copy of a value.

query = Queries(__file__, "journal.sql")
DEFINITION = Queries(__file__, "journal_schema.sql")("create").as_string() + ";"


class PostgresJournal(Journal):
    def __init__(self, pair: Pair, only_copies: sql.Composable) -> None:
        self._pair, self._read = pair, pair.unverified.read
        self.only_copies = only_copies

    def exists(self) -> bool:
        with self._read() as tx:
            return exists(tx)

    def definition(self) -> str:
        return DEFINITION

    def entries(self, limit: int | None = None, **where: Unpack[EntryFilter]) -> list[Entry]:
        with self._read() as tx:
            return entries(tx.last(), limit, **where) if exists(tx) else []

    def batch_counts(self, batches: list[str]) -> dict[str, tuple[int, int]]:
        """The state is corrected by these, so they must come from the right database."""
        with self._pair.primary().read() as tx:
            rows = tx.last().rows(query("batch_counts", batches=batches)) if exists(tx) else []
        return dict.fromkeys(batches, (0, 0)) | {row.batch: (row.standing, row.undone) for row in rows}

    def key_moves(self, entry: str, limit: int) -> list[tuple[str, list[str], list[str]]]:
        with self._read() as tx:
            return tx.last().rows(query("key_moves", entry=entry, limit=limit))

    def prunable(self, before: datetime) -> Pruning:
        with self._read(PRUNING_SECONDS) as tx:
            return prunable(tx, before, self.only_copies) if exists(tx) else Pruning(0, 0, 0)


def exists(tx: Transaction) -> bool:
    """Return whether the store has a journal. Raise if this release cannot read its format."""
    found = bool(tx.rows(query("exists")))
    if found:
        check_format(tx)
    return found


def check_format(tx: Transaction) -> None:
    version = tx.rows(query("format"))[0].version
    if version != FORMAT:
        raise Refused(f"This store's journal has format {version}; this idadmin reads {FORMAT}. Upgrade idadmin.")


def entries(tx: Transaction, limit: int | None = None, **where: Unpack[EntryFilter]) -> list[Entry]:
    given = {"id = {}": where.get("id"), "batch = {}": where.get("batch"), "seq < {}": where.get("before")}
    conditions: list[sql.Composable] = [compose(test, value) for test, value in given.items() if value is not None]
    for name in ("reason", "person", "address"):
        conditions += [query(name, word=word) for word in str(where.get(name, "")).split()]
    if "undoing" in where:
        conditions.append(query("undoing", batch=where["undoing"]))
    if "ending" in where:
        patterns = [f"%{separator}{like_escaped(text)}" for text in where["ending"] for separator in ":/"]
        conditions.append(query("ending", patterns=patterns, space=WHITE_SPACE))
    if "addresses" in where:
        conditions.append(query("touching", addresses=list(where["addresses"])))
    condition = joined(conditions or [sql.SQL("true")], " AND ")
    if "after" in where:
        condition = query("just_after", seq=where["after"], limit=limit, condition=condition)
    return [to_entry(row) for row in tx.rows(query("entries", condition=condition, limit=limit))]


def prunable(tx: Transaction, before: datetime, spared: sql.Composable) -> Pruning:
    return Pruning(*tx.rows(query("prunable", before=before, spared=spared))[0])


def record(plan: Plan, undoes: str | None, signature: Signature) -> sql.SQL:
    key, summary = plan.key(), plan.summary
    in_several_places = any(target.place != plan.place for target in plan.targets)
    return query(
        "record",
        id=plan.id,
        action=plan.action,
        place=plan.place,
        address=plan.address,
        addresses=sorted({target.address for target in plan.targets if target.place}),
        target=list(key) if key else None,
        sentence=summary.sentence,
        rows=plan.rows,
        sought=list(plan.references.old_ids),
        warnings=list(summary.warnings),
        aftercare=list(summary.follow_up),
        memo=json.dumps(plan.undo_data | ({"targets": plan.targets} if in_several_places else {})),
        undoes=undoes,
        **vars(signature),
    )


def to_entry(row: Any) -> Entry:
    fields = row._asdict()
    renamed = {"old_ids": fields.pop("sought"), "follow_up": fields.pop("aftercare")}
    return Entry(**renamed, undo_data=json.loads(fields.pop("memo")), **fields)
