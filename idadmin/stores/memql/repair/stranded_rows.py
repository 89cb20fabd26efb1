"""Counts of the rows in other tables that hold a short id which a repair changes. Those rows are not updated."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

from psycopg import sql

from idadmin.identity.memql.ids import short_id
from idadmin.stores import ConnectionLost, StoreError
from idadmin.stores.memql.judge.judge import Judge
from idadmin.stores.memql.schema.tables import ID_PREFIXES, REPORTED, find_id_tables
from idadmin.stores.postgres import Queries, Transaction, compose, joined
from idadmin.text.phrases import counted, first_few

query = Queries(__file__, "stranded_rows.sql")

MOST_ROWS = 100_000
SECONDS = 3  # For all tables together.
MOST_NAMED = 20
# Rolling back to the savepoint also ends these limits, and frees the table's locks.
_BEGIN = "SET LOCAL statement_timeout = '1s'; SET LOCAL lock_timeout = '100ms'"
_END = "ROLLBACK TO SAVEPOINT counting"


def stranded(judge: Judge, ids: Sequence[str], target: str, everywhere: bool) -> list[str]:
    """Return warnings for the rows that hold the short id of one of `ids`, and for tables left uncounted."""
    tx, layout, concept = judge.tx, judge.layout, judge.place.concept
    changing = [id for id in ids if short_id(concept, id) not in ("", short_id(concept, target))]
    if not changing:
        return []
    shorts = [short_id(concept, id) for id in changing]
    tables = find_id_tables(tx, layout, everywhere)
    warnings: list[str] = []
    uncounted: dict[str, list[str]] = {}
    deadline = time.monotonic() + SECONDS
    tx.run("SAVEPOINT counting")
    for table in tables:
        if not table.readable:
            why = "this login may not read them"
        elif time.monotonic() > deadline:
            why = f"the {SECONDS} seconds for counting ran out"
        else:
            # The full ids in the reported tables have a warning of their own.
            found, why = _count(tx, layout.schema, table, shorts if table.name in REPORTED else shorts + changing)
            warnings += found
        if why:
            uncounted.setdefault(why, []).append(table.name)
    tx.queue("RELEASE SAVEPOINT counting")
    return warnings + [
        f"Rows of {first_few(names, MOST_NAMED)} may hold the old short id. They were not all counted: {why}."
        for why, names in uncounted.items()
    ]


def _count(tx: Transaction, schema: str, table: Any, values: list[str]) -> tuple[list[str], str]:
    """Return one table's warnings, and the reason if they may be incomplete."""
    groups, queries = zip(*_queries(schema, table, values), strict=True)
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
        f"{table.name} has {'at least ' if result.seen > MOST_ROWS else ''}{counted(rows, 'row')} with the old short "
        f"id in {column}. Such rows are not changed, so they stop naming this node."
        for columns, result in zip(groups, results, strict=True)
        for column, rows in zip(columns, result.rows, strict=True)
        if rows
    ]
    cut_short = any(result.seen > MOST_ROWS for result in results)
    return warnings, f"counting stops after {MOST_ROWS:,} rows of a table" if cut_short else ""


def _queries(schema: str, table: Any, values: list[str]) -> Iterator[tuple[list[str], sql.SQL]]:
    """Yield each query with the columns that it counts."""
    held = {name: [ID_PREFIXES.get(f"{table.name}.{name}", "") + each for each in values] for name in table.columns}
    shared = {"table": sql.Identifier(schema, table.name), "limit": MOST_ROWS + 1}
    for name in table.indexed:
        yield [name], query("by_index", column=sql.Identifier(name), values=held[name], **shared)
    if rest := [name for name in table.columns if name not in table.indexed]:
        count = "count(*) FILTER (WHERE {} = ANY ({}::text[]))"
        counts = joined(compose(count, sql.Identifier(name), held[name]) for name in rest)
        yield rest, query("by_scan", counts=counts, columns=joined(map(sql.Identifier, rest)), **shared)
