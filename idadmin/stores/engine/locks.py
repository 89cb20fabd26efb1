"""Advisory locks that keep repairs apart. The application takes none of them.

A repair or an undo locks either the whole store, or some addresses. Those with no address in common give the same
result in any order.
"""

from collections.abc import Collection

from idadmin.stores.postgres import Queries, Query
from idadmin.stores.types import Plan

query = Queries(__file__, "locks.sql")

ADVISORY_LOCK_TIMEOUT = "SET LOCAL lock_timeout = '10s'"
# Well under deadlock_timeout, so that a repair gives up before the application can become a deadlock's victim.
ROW_LOCK_TIMEOUT = "SET LOCAL lock_timeout = '200ms'"


def take(addresses: Collection[str] = ()) -> list[Query]:
    """Return SQL that locks `addresses`, or the whole store if there are none."""
    locks = [query("shared"), query("addresses", addresses=list(addresses))] if addresses else [query("exclusive")]
    return [ADVISORY_LOCK_TIMEOUT, *locks, ROW_LOCK_TIMEOUT]


def cover(addresses: Collection[str], plan: Plan) -> bool:
    changed = [each.address for each in plan.targets] + [each.address for each in plan.references.rewritten]
    return not addresses or all(address in addresses for address in (*changed, *plan.referrers))
