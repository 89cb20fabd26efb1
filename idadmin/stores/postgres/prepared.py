"""Prepared reads, for a table of so many chunks that planning a query takes far longer than running it."""

from functools import lru_cache
from hashlib import sha256

from psycopg import sql

from idadmin.stores.postgres.connection import Script
from idadmin.stores.postgres.queries import Queries, split_values

query = Queries(__file__, "prepared.sql")

MOST_PREPARED = 64
_BEFORE = "SAVEPOINT prepared", "SET LOCAL plan_cache_mode = force_generic_plan"
_AFTER = "ROLLBACK TO prepared", "RELEASE prepared"
# Not knowing the values, the planner would read each small chunk whole, and each that one concept has filled.
_BY_INDEX = "SET LOCAL enable_seqscan = off"


def prepared(read: sql.Composable, scans: bool = False) -> Script:
    """Run a SELECT with a generic plan that its backend keeps. Its texts, lists and times become parameters.

    The backend itself is asked whether it has the statement, so a pooler may hand out any. Rolling back gives up the
    locks on every chunk. Taking them anew is also what makes PostgreSQL notice a chunk that was added meanwhile.
    """
    fixed, values = split_values(read)
    name, prepare = _preparation(fixed)
    arguments = f"({', '.join(values)})" if values else ""
    statements = *_BEFORE, *([] if scans else [_BY_INDEX]), prepare, f"EXECUTE {name}{arguments}", *_AFTER
    return Script(statements, read.as_string(), is_prepared=True)


@lru_cache(maxsize=4 * MOST_PREPARED)
def _preparation(fixed: tuple[str, ...]) -> tuple[str, str]:
    text = fixed[0] + "".join(f"${number}{part}" for number, part in enumerate(fixed[1:], 1))
    name = f"idadmin_{sha256(text.encode()).hexdigest()[:32]}"
    block = query("prepare_once", name=name, prepare=f"PREPARE {name} AS {text}", most=MOST_PREPARED)
    return name, query("do", block=block.as_string()).as_string()
