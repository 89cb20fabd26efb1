"""A memQL database as a Store."""

from idadmin.stores.memql.rules import RULES
from idadmin.stores.postgres.store import PostgresStore


class MemqlStore(PostgresStore):
    kind = "memql"
    marker = "MemoryNodes"
    separator = ":"
    has_references = True
    rules = tuple(RULES.values())
