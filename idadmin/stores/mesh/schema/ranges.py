"""Keyset paging through a table. Unlike ranges of disk pages, it misses no row that is updated meanwhile."""

from psycopg import sql

from idadmin.identity.mesh import Key
from idadmin.stores.mesh.schema.tables import Relation
from idadmin.stores.postgres import Queries, compose

query = Queries(__file__, "ranges.sql")

SAMPLED_ROWS = 4000


def after(key: Key | None) -> sql.SQL:
    return compose("(t.namespace, t.id) > ({}, {})", *key) if key else sql.SQL("true")


def edge(table: Relation, start: Key | None, rows: int, end: Key | None = None) -> sql.SQL:
    namespace, id_ = end or (None, None)
    return query("edge", table=table.source, after=after(start), rows=rows, end_namespace=namespace, end_id=id_)


def dividers(table: Relation, parts: int) -> sql.SQL:
    percent = min(100 * SAMPLED_ROWS / table.rows, 100)
    return query("dividers", table=table.identifier, parts=parts, percent=percent)
