"""Time bounds for writes, so that a statement plans and locks only the chunks that it changes."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta

from psycopg import sql

from idadmin.stores.memql.schema.tables import NodeTable
from idadmin.stores.postgres import FIRST_INSTANT, LAST_INSTANT, Query, script

CHUNK = timedelta(days=7)


def by_period(nodes: NodeTable, times: Iterable[datetime], build: Callable[[NodeTable], sql.Composable]) -> Query:
    """Build a statement for each period of these times, on the table narrowed to that period.

    The newest goes first, because a trigger may take an inserted row that is the newest for a heartbeat.
    """
    if not nodes.chunked:
        return build(nodes)
    found = periods(times) or periods([FIRST_INSTANT])  # A period in which it finds nothing.
    if not (nodes.prunes_writes or nodes.compressed):  # Each statement would lock every chunk anyway.
        found = [(found[0][0], found[-1][1])]
    return script(build(replace(nodes, period=(bound(first), bound(last)))) for first, last in reversed(found))


def periods(times: Iterable[datetime]) -> list[tuple[datetime, datetime]]:
    """Cover the times with runs of whole days. No gap within a run has room for a chunk."""
    runs: list[list[date]] = []
    for day in sorted({at.astimezone(UTC).date() for at in times}):
        if runs and day - runs[-1][-1] <= CHUNK:
            runs[-1].append(day)
        else:
            runs.append([day])
    return [(datetime.combine(run[0], time.min, UTC), datetime.combine(run[-1], time.max, UTC)) for run in runs]


def bound(at: datetime) -> str:
    """Spell a time for SQL. Python's first and last instants stand for any time beyond them."""
    return {FIRST_INSTANT: "-infinity", LAST_INSTANT: "infinity"}.get(at) or at.isoformat()
