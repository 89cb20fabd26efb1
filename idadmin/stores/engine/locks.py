"""How repairs keep out of each other's way. Waiting for a turn holds nothing that the application needs.

A turn is either the whole store, or some addresses beside other such turns. Repairs that change no address in common
give the same result in any order.
"""

from collections.abc import Collection

from idadmin.stores.postgres.connection import Query
from idadmin.stores.postgres.queries import Queries
from idadmin.stores.types.plans import Plan

query = Queries(__file__, "locks.sql")

MOST_CLAIMS = 32  # Half of the locks that PostgreSQL by default has room for in each transaction.
PATIENCE = "SET LOCAL lock_timeout = '10s'"


def take(claims: Collection[str] = ()) -> list[Query]:
    """The statements that wait for a turn at these addresses, or without any, at the whole store."""
    if not claims:
        return [PATIENCE, query("whole_store")]
    return [PATIENCE, query("beside_others"), query("addresses", addresses=list(claims))]


def covers(claims: Collection[str], plan: Plan) -> bool:
    changed = [*plan.addresses, *(reference.address for reference in plan.rewritten)]
    return not claims or all(address in claims for address in changed)
