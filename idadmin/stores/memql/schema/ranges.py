"""Cuts a node table into pieces that each take a moment to read."""

from itertools import pairwise
from typing import NamedTuple

from psycopg import sql

from idadmin.stores.memql.schema.tables import NodeTable
from idadmin.stores.postgres.connection import Transaction
from idadmin.stores.postgres.queries import Queries, compose

query = Queries(__file__, "ranges.sql")

PIECE_BLOCKS = 8192
BLOCK_BYTES = 8192
EVERYTHING = sql.SQL("true")


class Match(NamedTuple):
    concept: str
    id: str


def cut(tx: Transaction, nodes: NodeTable, payloads: bool) -> list[sql.Composable]:
    """Conditions that together cover the table, however it grows. Reading `payloads` makes the pieces smaller."""
    table = nodes.table
    if nodes.chunked:
        size = PIECE_BLOCKS * BLOCK_BYTES
        instants = tx.rows(query("instants", schema=table.schema, table=table.name, payloads=payloads, bytes=size))
        return _between(sql.Identifier("createdAt"), [row.at for row in instants[1:]])
    blocks, toasted = tx.rows(query("blocks", name=table.sql.as_string()))[0]
    # A power of two, so that the pieces stay where they are between the steps of a search.
    step = max(PIECE_BLOCKS >> (max(int(toasted), 1).bit_length() - 1 if payloads else 0), 1)
    return _between(sql.SQL("ctid"), [f"({block},0)" for block in range(step, blocks, step)])


def matching(
    tx: Transaction, nodes: NodeTable, piece: sql.Composable, condition: sql.Composable, after: Match | None, limit: int
) -> list[Match]:
    beyond = query("after", concept=after.concept, id=after.id) if after else EVERYTHING
    found = query(
        "matching", table=nodes.table.sql, rows=nodes.rows, piece=piece, condition=condition, after=beyond, limit=limit
    )
    return [Match(*row) for row in tx.rows(found)]


def _between(column: sql.Composable, bounds: list[object]) -> list[sql.Composable]:
    if not bounds:
        return [EVERYTHING]
    return [
        compose("{} < {}", column, bounds[0]),
        *(compose("{0} >= {1} AND {0} < {2}", column, low, high) for low, high in pairwise(bounds)),
        compose("{} >= {}", column, bounds[-1]),
    ]
