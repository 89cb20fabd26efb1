"""Removes old images from the journal, but never the only copy of a value."""

from datetime import datetime

from psycopg import sql

from idadmin.stores.postgres.connection import Transaction
from idadmin.stores.postgres.queries import Queries
from idadmin.stores.types.journal import Pruning

query = Queries(__file__, "pruning.sql")

MARKED = sql.SQL("i.only_copy")


def count(tx: Transaction, before: datetime, spared: sql.Composable) -> Pruning:
    return Pruning(*tx.rows(query("prunable", before=before, spared=spared))[0])


def statement(before: datetime, spared: sql.Composable) -> sql.SQL:
    return query("prune", before=before, spared=spared)
