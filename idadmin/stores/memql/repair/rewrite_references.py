"""The rewrite of the references that a search found, done in SQL and guarded by key and old value."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from psycopg import sql

from idadmin.identity.memql.mentions import WHOLE
from idadmin.stores.engine import images, journal, step
from idadmin.stores.memql.repair.find_references import (
    AUTHOR,
    UNCLEAR,
    ReferencingTable,
    obstacle,
    reference,
    referencing_tables,
)
from idadmin.stores.memql.repair.statements import locking
from idadmin.stores.memql.schema.periods import bound
from idadmin.stores.memql.schema.tables import FALSE, HEARTBEATS, Layout
from idadmin.stores.postgres import FIRST_INSTANT, LAST_INSTANT, Queries, Query, Transaction, compose
from idadmin.stores.types import Reference, Step

query = Queries(__file__, "rewrite_references.sql")

LABEL = "referrer"
SHIFT = timedelta(seconds=1)  # Further than a merge moves a version.


@dataclass
class ReferrerRange:
    """Some nodes of one table, and the timestamps between which they were seen to hold a reference."""

    ids: set[str] = field(default_factory=set)
    timestamps: list[datetime] = field(default_factory=list)

    def follow(self, addresses: Collection[str], newest: datetime) -> None:
        """Widen the range: a repair gives a node's versions another id, and may shift one or append a copy."""
        self.ids.update(addresses)
        self.timestamps += [_before_shift(min(self.timestamps, default=newest)), newest]


class Rewrites:
    """The references of one repair. Its steps run after the node has moved, so they also cover its own rows."""

    def __init__(
        self,
        layout: Layout,
        found: Iterable[Reference],
        olds: Collection[str],
        unclear: Collection[str],
        spared: Mapping[str, sql.Composable] | None = None,
    ) -> None:
        """`spared` has, by table, the condition for a row `t` that must not be rewritten."""
        self._layout, self._tables, self._spared = layout, referencing_tables(layout), spared or {}
        self.spared: list[Reference] = []
        self._ranges: dict[str, ReferrerRange] = defaultdict(ReferrerRange)
        self._rows: dict[str, list[Any]] = {}
        self._own_ids: Sequence[str] = ()
        self._end = LAST_INSTANT
        self.rewritten: list[Reference] = []
        self.left_alone: list[Reference] = []
        exact = []
        for each in (each for each in found if each.old in olds):
            if each.exact and each.old in unclear:
                self.left_alone.append(each._replace(how=f"{each.how}, {UNCLEAR}", exact=False))
            elif each.exact and each.table in self._tables:
                exact.append(each)
                self._ranges[each.table].ids.add(each.address)
                self._ranges[each.table].timestamps.append(datetime.fromisoformat(each.version))
            else:
                self.left_alone.append(each)
        self.olds = sorted({each.old for each in exact})

    def read(
        self, tx: Transaction, own_tables: Sequence[str] = (), own_ids: Sequence[str] = (), end: datetime = LAST_INSTANT
    ) -> None:
        """Read which rows still hold their reference, and where. The repair itself moves `own_ids`, up to `end`."""
        if not self._ranges:
            return
        self._own_ids, self._end = own_ids, end
        for span in self._ranges.values():
            if {FIRST_INSTANT, LAST_INSTANT} & set(span.timestamps):  # These stand for any time beyond Python's.
                span.timestamps += [FIRST_INSTANT, LAST_INSTANT]
        if self._layout.journaled:
            self._follow_journal(tx)
        if any(self._ranges[name].ids & set(own_ids) for name in own_tables if name in self._ranges):
            for name in own_tables:
                self._ranges[name].follow(own_ids, end)
        if HEARTBEATS in self._ranges:  # A heartbeat moves in time.
            self._ranges[HEARTBEATS].timestamps += [FIRST_INSTANT, LAST_INSTANT]
        for name, rows in zip(self._ranges, tx.each(*map(self._referrers, self._ranges)), strict=True):
            self._rows[name] = [row for row in rows if not (obstacle(row) or row.spared)]
            for row in rows:
                for how in filter(None, (row.is_whole and WHOLE, row.is_author and AUTHOR)):
                    found = reference(row.old, name, row, how, obstacle(row))
                    if row.spared:
                        self.spared.append(found)
                    elif found.exact:
                        self.rewritten.append(found)
                    elif found not in self.left_alone:
                        self.left_alone.append(found)

    def covers(self, table: str, id: str, at: datetime) -> bool:
        """Whether the payload of this row gets rewritten."""
        return any((row.id, row.at) == (id, at) and row.is_whole for row in self._rows.get(table, ()))

    def counts(
        self, removed: Collection[tuple[str, str, datetime]] = (), copied_to: str | None = None
    ) -> dict[str, int]:
        """Count the rows to rewrite in each table, after the repair has removed some and perhaps appended one."""
        counts = {
            name: len({(row.id, row.at, row.partition) for row in rows if (name, row.id, row.at) not in removed})
            + (name == copied_to)
            for name, rows in self._rows.items()
        }
        return {name: count for name, count in counts.items() if count}

    def steps(self, new: str, counts: dict[str, int]) -> list[Step]:
        return [each for name, count in counts.items() for each in self._steps(name, new, count)]

    def _steps(self, name: str, new: str, count: int) -> list[Step]:
        referrer, times = self._tables[name], self._times(name)
        table, payload = referrer.table, forward("t.payload", self.olds, new)
        any_id = compose("ANY ({}::text[])", sorted(self._ranges[name].ids))

        def where(part: ReferencingTable) -> sql.SQL:
            obstacles = part.is_retired, part.sql_args["compressed"], self._spared.get(name, FALSE)
            return compose("{} AND NOT {} AND NOT {} AND NOT {}", self._referring(name, part, any_id), *obstacles)

        rewrite = partial(query, "rewrite", table=table.sql, olds=self.olds, new=new, payload=payload)
        statements: dict[str, Callable[[ReferencingTable], sql.SQL]] = {
            # Lock first: an UPDATE that waited for a writer would reuse its stale WITH results.
            f"Lock the referencing rows of {name} against edits": lambda part: locking(table, where(part)),
            "Save those rows in the journal": lambda part: images.save(table, where(part), LABEL),
            f"Rewrite the references in {name}": lambda part: rewrite(where=where(part)),
        }
        return [step(title, referrer.during(times, build), count) for title, build in statements.items()]

    def _times(self, name: str) -> list[datetime]:
        """List the timestamps of the rows to rewrite. The repair may have shifted its own, or appended a copy."""
        times = [row.at for row in self._rows[name]]
        own = [row.at for rows in self._rows.values() for row in rows if row.id in self._own_ids]
        return times + [_before_shift(at) for at in own] + ([self._end] if own else [])

    def _follow_journal(self, tx: Transaction) -> None:
        """Follow referrers that other repairs moved. Too wide a range is harmless: only rows with an old id change."""
        seen: set[str] = set()
        while ids := {id for span in self._ranges.values() for id in span.ids} - seen:
            seen |= ids
            for entry in (entry for entry in journal.entries(tx, addresses=ids) if entry.old_ids):
                names = [name for name in (entry.place.partition("/")[0], HEARTBEATS) if name in self._tables]
                if any(self._ranges[name].ids & set(entry.addresses) for name in names if name in self._ranges):
                    # The copy of a heartbeat is a version, so one table's referrer can turn up in the other.
                    first = min(at for span in self._ranges.values() for at in span.timestamps)
                    for name in (name for name in names if name in self._ranges or name != HEARTBEATS):
                        self._ranges[name].follow(entry.addresses, first)
                        self._ranges[name].timestamps.append(LAST_INSTANT)

    def _referring(self, name: str, referrer: ReferencingTable, id: sql.Composable) -> sql.SQL:
        span = self._ranges[name]
        tests = " || ".join(f"@ == {json.dumps(old, ensure_ascii=False)}" for old in self.olds)
        path = f"strict $.** ? ({tests})"
        rows = {"id": id, "first": bound(min(span.timestamps)), "last": bound(max(span.timestamps))}
        return query("referring", **referrer.sql_args, **rows, olds=self.olds, path=path)

    def _referrers(self, name: str) -> Query:
        referrer = self._tables[name]
        partition = sql.SQL("t.partition" if "partition" in referrer.table.columns else "NULL")
        referring = self._referring(name, referrer, sql.SQL("wanted"))
        rows = {"ids": sorted(self._ranges[name].ids), "referring": referring, "spared": self._spared.get(name, FALSE)}
        found = query("referrers", **referrer.sql_args, **rows, olds=self.olds, partition=partition)
        return referrer.in_all_chunks(found)


def _before_shift(at: datetime) -> datetime:
    return max(at, FIRST_INSTANT + SHIFT) - SHIFT


def forward(payload: str, olds: list[str], new: str) -> sql.SQL:
    """Return SQL for a payload with the old ids replaced by the new one."""
    column, wanted = sql.SQL(payload), compose("to_jsonb({}::text)", new)
    return query("replaced", guide=column, payload=column, olds=olds, expected=sql.SQL("part"), wanted=wanted)


def backward(olds: list[str], new: str) -> sql.SQL:
    """Return SQL for the payload of `t` with the old ids restored where the image `was` has them."""
    guide, payload, expected = sql.SQL("was.payload"), sql.SQL("t.payload"), compose("to_jsonb({}::text)", new)
    return query("replaced", guide=guide, payload=payload, olds=olds, expected=expected, wanted=sql.SQL("part"))
