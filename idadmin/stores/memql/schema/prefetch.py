"""Lookups by id on a table with chunks. Each would probe every chunk, so short histories share one scan."""

from collections.abc import Callable, Collection
from typing import Any

from psycopg import sql

from idadmin.stores.memql.schema.tables import NodeTable
from idadmin.stores.postgres import Queries, Transaction

query = Queries(__file__, "prefetch.sql")

MOST_ROWS = 2000


def read_by_id(
    tx: Transaction, nodes: NodeTable, ids: Collection[str], build: Callable[[NodeTable], sql.Composable]
) -> list[Any]:
    """Run the query that `build` makes for a table. It looks up these ids in `rows`, and its result has an `id`."""
    if not ids:
        return []
    if nodes.chunked and not nodes.compressed:
        scan = query("prefetched", **nodes.sql_args, ids=list(ids), most=MOST_ROWS, query=build(nodes.prefetched))
        rows = tx.rows(nodes.in_all_chunks(scan))
        if not rows or rows[0].id is not None:
            return rows
    return tx.rows(nodes.in_all_chunks(build(nodes)))
