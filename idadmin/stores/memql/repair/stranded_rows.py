"""Counts the rows of other tables that hold a short id which a repair changes. They do not follow it."""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from psycopg import sql

from idadmin.identity.memql.ids import short_id
from idadmin.stores.errors import ConnectionLost, StoreError
from idadmin.stores.memql.schema.tables import HEARTBEATS, NODES, QUEUE, REPORTED, Layout
from idadmin.stores.postgres.connection import Transaction
from idadmin.stores.postgres.queries import Queries, joined
from idadmin.text.phrases import counted, first_few

query = Queries(__file__, "stranded_rows.sql")

LISTED = "^(pipeline_artifact_uploads$|pipeline_legacy_log_enrollment$|storage_capacity_|file_backup_)"
PREFIXES = {"storage_capacity_totals.scope": "user:"}
DERIVED = (QUEUE, "work_run_heads")  # The engine brings these up to date by itself.
MOST_ROWS = 100_000
SECONDS = 3  # For all tables together.
MOST_NAMED = 20
# Rolling back to the savepoint also ends these limits, and frees the table's locks.
_BEGIN = "SET LOCAL statement_timeout = '1s'; SET LOCAL lock_timeout = '100ms'"
_END = "ROLLBACK TO SAVEPOINT holders"


class Holder(NamedTuple):
    name: str
    columns: list[str]
    readable: bool
    indexed: list[str]


def find_holders(tx: Transaction, layout: Layout, everywhere: bool) -> list[Holder]:
    """The tables that are known to hold short ids, and with `everywhere` those that look as if they might."""
    skipped = [*layout.nodes, HEARTBEATS, *(table.name for table in layout.vectors), *DERIVED]
    schema = layout.tables[NODES].schema
    found = query("holders", schema=schema, skipped=skipped, everywhere=everywhere, listed=LISTED, prefixed=[*PREFIXES])
    return [Holder(*row) for row in tx.rows(found)]


def stranded(
    tx: Transaction, layout: Layout, concept: str, ids: Sequence[str], target: str, everywhere: bool
) -> list[str]:
    """Warnings for the rows that hold the short id of one of `ids`, and for the tables that could not be counted."""
    changing = [id for id in ids if short_id(concept, id) not in ("", short_id(concept, target))]
    if not changing:
        return []
    shorts = [short_id(concept, id) for id in changing]
    holders, schema = find_holders(tx, layout, everywhere), layout.tables[NODES].schema
    warnings: list[str] = []
    uncounted: dict[str, list[str]] = {}
    deadline = time.monotonic() + SECONDS
    tx.run("SAVEPOINT holders")
    for holder in holders:
        if not holder.readable:
            why = "this login may not read them"
        elif time.monotonic() > deadline:
            why = f"the {SECONDS} seconds for counting ran out"
        else:
            # The full ids in the reported tables have a warning of their own.
            found, why = _count(tx, schema, holder, shorts if holder.name in REPORTED else shorts + changing)
            warnings += found
        if why:
            uncounted.setdefault(why, []).append(holder.name)
    tx.queue("RELEASE SAVEPOINT holders")
    return warnings + [
        f"Rows of {first_few(names, MOST_NAMED)} may hold the old short id. They were not all counted: {why}."
        for why, names in uncounted.items()
    ]


def _count(tx: Transaction, schema: str, holder: Holder, values: list[str]) -> tuple[list[str], str]:
    """One table's warnings, and why they may not be all."""
    groups, queries = zip(*_queries(schema, holder, values), strict=True)
    tx.queue(_BEGIN)
    try:
        results = [rows[0] for rows in tx.each(*queries)]
    except ConnectionLost:
        raise
    except StoreError:
        return [], "they were locked, too slow to read, or guarded by row security"
    finally:
        tx.queue(_END)
    warnings = [
        f"{holder.name} has {'at least ' if result.seen > MOST_ROWS else ''}{counted(rows, 'row')} with the old short "
        f"id in {column}. Such rows are not changed, so they stop naming this node."
        for columns, result in zip(groups, results, strict=True)
        for column, rows in zip(columns, result.rows, strict=True)
        if rows
    ]
    cut_short = any(result.seen > MOST_ROWS for result in results)
    return warnings, f"counting stops after {MOST_ROWS:,} rows of a table" if cut_short else ""


def _queries(schema: str, holder: Holder, values: list[str]) -> Iterator[tuple[list[str], sql.SQL]]:
    """Each query with the columns that it counts."""

    def holds(column: str) -> sql.SQL:
        prefix = PREFIXES.get(f"{holder.name}.{column}", "")
        return query("holds", column=sql.Identifier(column), values=[prefix + value for value in values])

    shared = {"table": sql.Identifier(schema, holder.name), "limit": MOST_ROWS + 1}
    for column in holder.indexed:
        yield [column], query("by_index", holds=holds(column), **shared)
    if rest := [column for column in holder.columns if column not in holder.indexed]:
        counts = joined(query("count", holds=holds(column)) for column in rest)
        yield rest, query("by_scan", counts=counts, columns=joined(map(sql.Identifier, rest)), **shared)
