"""The journal's entries: the schema `idadmin_journal` inside a store."""

import json
from collections.abc import Collection
from typing import Any

from psycopg import sql

from idadmin.stores.errors import Refused
from idadmin.stores.postgres.connection import Transaction
from idadmin.stores.postgres.queries import Queries, compose, joined
from idadmin.stores.types.journal import Entry, Signature
from idadmin.stores.types.plans import Plan

FORMAT = 1
SCHEMA = "idadmin_journal"

query = Queries(__file__, "journal.sql")


def definition() -> str:
    return Queries(__file__, "journal_schema.sql")("create").as_string() + ";"


def exists(tx: Transaction) -> bool:
    """Whether the store has a journal that this release can read."""
    found = bool(tx.rows(query("exists")))
    if found:
        check_format(tx)
    return found


def check_format(tx: Transaction) -> None:
    version = tx.rows(query("format"))[0].version
    if version != FORMAT:
        raise Refused(f"This store's journal has format {version}; this idadmin reads {FORMAT}. Upgrade idadmin.")


def entries(
    tx: Transaction,
    *,
    id: str | None = None,
    batch: str | None = None,
    undoing: str | None = None,
    addresses: Collection[str] | None = None,
    before: int | None = None,
    limit: int | None = None,
) -> list[Entry]:
    """The entries that meet every given condition, newest first. `undoing` is a batch, and `before` a `seq`."""
    given = {"id = {}": id, "batch = {}": batch, "seq < {}": before}
    conditions: list[sql.Composable] = [compose(test, value) for test, value in given.items() if value is not None]
    if undoing is not None:
        conditions.append(query("undoing", batch=undoing))
    if addresses is not None:
        conditions.append(query("touching", addresses=list(addresses)))
    condition = joined(conditions or [sql.SQL("true")], " AND ")
    return [to_entry(row) for row in tx.rows(query("entries", condition=condition, limit=limit))]


def record(plan: Plan, undoes: str | None, signature: Signature) -> sql.SQL:
    return query(
        "record",
        id=plan.id,
        action=plan.action,
        place=plan.place,
        address=plan.address,
        addresses=sorted(set(plan.addresses)),
        target=list(plan.target) if plan.target else None,
        sentence=plan.sentence,
        rows=plan.rows,
        sought=list(plan.sought),
        warnings=list(plan.warnings),
        aftercare=list(plan.aftercare),
        memo=json.dumps(plan.memo),
        undoes=undoes,
        **vars(signature),
    )


def to_entry(row: Any) -> Entry:
    return Entry(**row._asdict() | {"memo": json.loads(row.memo)})
