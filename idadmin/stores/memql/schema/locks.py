"""Reads for pages, which name a locked table instead of waiting for it."""

from collections.abc import Iterator
from contextlib import contextmanager

from idadmin.stores import ConnectionLost, Interrupted, PartlyRead
from idadmin.stores.memql.schema.tables import HEARTBEATS, NODES, SCHEMAS, SECRETS, UPLOADS, query
from idadmin.stores.postgres import Database, Transaction, compose

LOCK_TIMEOUT = "1s"


@contextmanager
def page_read(database: Database) -> Iterator[Transaction]:
    try:
        with database.read() as tx:
            tx.queue(compose("SET LOCAL lock_timeout = {}", LOCK_TIMEOUT))
            yield tx
    except ConnectionLost:
        raise
    except Interrupted as error:
        with database.read() as tx:
            locked = tx.last().rows(query("locked", names=[NODES, SECRETS, HEARTBEATS, SCHEMAS, UPLOADS]))
        if not locked:
            raise
        raise PartlyRead(str(error), [f"{row.name} is locked, and could not be read." for row in locked]) from None
