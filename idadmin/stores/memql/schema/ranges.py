"""Splitting of a node table into ranges that are each quick to read."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from psycopg import sql

from idadmin.stores.memql.schema.tables import NodeTable
from idadmin.stores.postgres import Queries, Transaction, compose

query = Queries(__file__, "ranges.sql")

RANGE_BLOCKS = 8192
BLOCK_BYTES = 8192
EVERYTHING = sql.SQL("true")


class NodeId(NamedTuple):
    concept: str
    id: str


def split_table(tx: Transaction, nodes: NodeTable, payloads: bool) -> list[sql.Composable]:
    """Return conditions that cover the table, however it grows. Ranges are smaller if `payloads` are read."""
    table = nodes.table
    if nodes.chunked:
        names = {"schema": table.schema, "table": table.name, "name": table.sql.as_string()}
        found = "chunk_bounds" if nodes.is_hypertable else "partition_bounds"
        bounds = tx.rows(query(found, **names, payloads=payloads, bytes=RANGE_BLOCKS * BLOCK_BYTES))
        return _between(sql.Identifier("createdAt"), [row.at for row in bounds[1:]])
    blocks, toasted = tx.rows(query("blocks", name=table.sql.as_string()))[0]
    # A power of two, so that the bounds do not move between the steps of a search.
    step = max(RANGE_BLOCKS >> (max(int(toasted), 1).bit_length() - 1 if payloads else 0), 1)
    return _between(sql.SQL("ctid"), [f"({block},0)" for block in range(step, blocks, step)])


def matching(
    tx: Transaction,
    nodes: NodeTable,
    row_range: sql.Composable,
    condition: sql.Composable,
    after: NodeId | None,
    limit: int,
    once: bool = True,
) -> list[NodeId]:
    """List the nodes that match in a range. Without `once`, a node is listed in every range in which it matches."""
    concept, id = after or (None, None)
    page = {"concept": concept, "id": id, "limit": str(limit), "once": once}
    found = query("matching", **nodes.sql_args, row_range=row_range, condition=condition, **page)
    return [NodeId(*row) for row in tx.rows(nodes.in_all_chunks(found, scans=True) if once else found)]


def ids_by_concept(matches: Iterable[NodeId]) -> dict[str, list[str]]:
    ids = defaultdict(list)
    for concept, id in matches:
        ids[concept].append(id)
    return ids


def _between(column: sql.Composable, bounds: list[object]) -> list[sql.Composable]:
    if not bounds:
        return [EVERYTHING]
    return [
        compose("{} < {}", column, bounds[0]),
        *(compose("{0} >= {1} AND {0} < {2}", column, low, high) for low, high in pairwise(bounds)),
        compose("{} >= {}", column, bounds[-1]),
    ]
