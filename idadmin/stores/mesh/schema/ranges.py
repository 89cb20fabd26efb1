"""Reads a table in pieces, in the order of its key. Unlike a range of pages, this misses no row that is updated."""

from psycopg import sql

from idadmin.identity.mesh import Key
from idadmin.stores.mesh.schema.tables import Relation
from idadmin.stores.postgres.queries import Queries

query = Queries(__file__, "ranges.sql")

SAMPLED_ROWS = 4000


def after(key: Key | None) -> sql.Composable:
    return query("after", namespace=key[0], id=key[1]) if key else sql.SQL("true")


def edge(table: Relation, start: Key | None, rows: int, end: Key | None = None) -> sql.SQL:
    namespace, id_ = end or (None, None)
    return query("edge", table=table.source, after=after(start), rows=rows, end_namespace=namespace, end_id=id_)


def dividers(table: Relation, parts: int) -> sql.SQL:
    percent = min(100 * SAMPLED_ROWS / table.rows, 100)
    return query("dividers", table=sql.Identifier(table.schema, table.name), parts=parts, percent=percent)
