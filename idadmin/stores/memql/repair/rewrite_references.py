"""The rewrite of the references that a search found, done in SQL and guarded by key and old value."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from psycopg import sql

from idadmin.identity.memql.mentions import WHOLE
from idadmin.stores.engine import images, journal, step
from idadmin.stores.memql.repair.find_references import AUTHOR, UNCLEAR, obstacle, reference, referencing_tables
from idadmin.stores.memql.repair.statements import lock_rows
from idadmin.stores.memql.schema.tables import FALSE, HEARTBEATS, Layout
from idadmin.stores.postgres import FIRST_INSTANT, LAST_INSTANT, Queries, Transaction, compose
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
        self.timestamps += [max(min(self.timestamps, default=newest), FIRST_INSTANT + SHIFT) - SHIFT, newest]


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
        steps = []
        for name, count in counts.items():
            referrer = self._tables[name]
            obstacles = referrer.is_retired, referrer.compressed, self._spared.get(name, FALSE)
            where = compose("{} AND NOT {} AND NOT {} AND NOT {}", self._referring(name), *obstacles)
            payload = forward("t.payload", self.olds, new)
            rewrite = query("rewrite", table=referrer.table.sql, olds=self.olds, new=new, payload=payload, where=where)
            steps += [
                # Lock first: an UPDATE that waited for a writer would reuse its stale WITH results.
                lock_rows(f"the referencing rows of {name}", referrer.table, where, count),
                step("Save those rows in the journal", images.save(referrer.table, where, LABEL), count),
                step(f"Rewrite the references in {name}", rewrite, count),
            ]
        return steps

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

    def _referring(self, name: str) -> sql.SQL:
        span = self._ranges[name]
        tests = " || ".join(f"@ == {json.dumps(old, ensure_ascii=False)}" for old in self.olds)
        path = f"strict $.** ? ({tests})"
        rows = {"ids": sorted(span.ids), "first": bound(min(span.timestamps)), "last": bound(max(span.timestamps))}
        return query("referring", **self._tables[name].sql_args, **rows, olds=self.olds, path=path)

    def _referrers(self, name: str) -> sql.SQL:
        referrer = self._tables[name]
        partition = sql.SQL("t.partition" if "partition" in referrer.table.columns else "NULL")
        conditions = {"referring": self._referring(name), "spared": self._spared.get(name, FALSE)}
        return query("referrers", **referrer.sql_args, **conditions, olds=self.olds, partition=partition)


def bound(at: datetime) -> str:
    return {FIRST_INSTANT: "-infinity", LAST_INSTANT: "infinity"}.get(at) or at.isoformat()


def forward(payload: str, olds: list[str], new: str) -> sql.SQL:
    """Return SQL for a payload with the old ids replaced by the new one."""
    column, wanted = sql.SQL(payload), compose("to_jsonb({}::text)", new)
    return query("replaced", guide=column, payload=column, olds=olds, expected=sql.SQL("part"), wanted=wanted)


def backward(olds: list[str], new: str) -> sql.SQL:
    """Return SQL for the payload of `t` with the old ids restored where the image `was` has them."""
    guide, payload, expected = sql.SQL("was.payload"), sql.SQL("t.payload"), compose("to_jsonb({}::text)", new)
    return query("replaced", guide=guide, payload=payload, olds=olds, expected=expected, wanted=sql.SQL("part"))
