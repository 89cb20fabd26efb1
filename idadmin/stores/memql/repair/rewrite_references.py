"""Rewrites the references that a search found, inside SQL and guarded by key and old value."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from psycopg import sql

from idadmin.identity.memql.mentions import WHOLE
from idadmin.stores.engine import images, journal
from idadmin.stores.engine.steps import step
from idadmin.stores.memql.repair.find_references import AUTHOR, UNCLEAR, holders, obstacle, reference
from idadmin.stores.memql.schema.tables import FALSE, HEARTBEATS, Layout
from idadmin.stores.postgres.connection import FIRST_INSTANT, LAST_INSTANT, Transaction
from idadmin.stores.postgres.queries import Queries, compose
from idadmin.stores.types.plans import Reference, Step

query = Queries(__file__, "rewrite_references.sql")

LABEL = "referrer"
SHIFT = timedelta(seconds=1)  # Further than a merge moves a version.
RowKey = tuple[str, str, datetime]  # A table, an id and an instant.


@dataclass
class Span:
    """Some nodes of one table, and the times between which they were seen to hold a reference."""

    ids: set[str] = field(default_factory=set)
    instants: list[datetime] = field(default_factory=list)

    def follow(self, addresses: Collection[str], newest: datetime) -> None:
        """A repair of one of the nodes gives its versions another id, and may shift one or append a copy."""
        self.ids.update(addresses)
        self.instants += [max(min(self.instants, default=newest), FIRST_INSTANT + SHIFT) - SHIFT, newest]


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
        self._layout, self._holders, self._spared = layout, holders(layout), spared or {}
        self.spared: list[Reference] = []
        self._spans: dict[str, Span] = defaultdict(Span)
        self._rows: dict[str, list[Any]] = {}
        self.rewritten: list[Reference] = []
        self.left_alone: list[Reference] = []
        exact = []
        for each in (each for each in found if each.old in olds):
            if each.exact and each.old in unclear:
                self.left_alone.append(each._replace(how=f"{each.how}, {UNCLEAR}", exact=False))
            elif each.exact and each.table in self._holders:
                exact.append(each)
                self._spans[each.table].ids.add(each.address)
                self._spans[each.table].instants.append(datetime.fromisoformat(each.version))
            else:
                self.left_alone.append(each)
        self.olds = sorted({each.old for each in exact})

    def read(
        self,
        tx: Transaction,
        own_tables: Collection[str] = (),
        own_ids: Collection[str] = (),
        newest: datetime = LAST_INSTANT,
    ) -> None:
        """See which of the rows still hold their reference, and where they are now."""
        if not self._spans:
            return
        for span in self._spans.values():
            if {FIRST_INSTANT, LAST_INSTANT} & set(span.instants):  # These stand for any time that Python cannot hold.
                span.instants += [FIRST_INSTANT, LAST_INSTANT]
        if self._layout.journaled:
            self._follow_journal(tx)
        if any(self._spans[name].ids & set(own_ids) for name in own_tables if name in self._spans):
            for name in own_tables:
                self._spans[name].follow(own_ids, newest)
        if HEARTBEATS in self._spans:  # A heartbeat moves in time.
            self._spans[HEARTBEATS].instants += [FIRST_INSTANT, LAST_INSTANT]
        for name, rows in zip(self._spans, tx.each(*map(self._referrers, self._spans)), strict=True):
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

    def covers(self, key: RowKey) -> bool:
        table, id, at = key
        return any((row.id, row.at) == (id, at) for row in self._rows.get(table, ()))

    def counts(self, removed: Collection[RowKey] = (), copied_to: str | None = None) -> dict[str, int]:
        """How many rows each table has to rewrite once the repair has removed some and perhaps appended one."""
        counts = {
            name: len({(row.id, row.at, row.partition) for row in rows if (name, row.id, row.at) not in removed})
            + (name == copied_to)
            for name, rows in self._rows.items()
        }
        return {name: count for name, count in counts.items() if count}

    def steps(self, new: str, counts: dict[str, int]) -> list[Step]:
        steps = []
        for name, count in counts.items():
            holder = self._holders[name]
            obstacles = holder.fenced, holder.compressed, self._spared.get(name, FALSE)
            where = compose("{} AND NOT {} AND NOT {} AND NOT {}", self._referring(name), *obstacles)
            payload = forward("t.payload", self.olds, new)
            rewrite = query("rewrite", table=holder.table.sql, olds=self.olds, new=new, payload=payload, where=where)
            hold = query("hold", table=holder.table.sql, where=where)
            steps += [
                step(f"Lock the rows of {name} that name it", hold, count),
                step("Save them in the journal", images.save(holder.table, where, LABEL), count),
                step(f"Rewrite the references in {name}", rewrite, count),
            ]
        return steps

    def _follow_journal(self, tx: Transaction) -> None:
        """Looking in too many rows does no harm, since only those that hold an old id change."""
        seen: set[str] = set()
        while ids := {id for span in self._spans.values() for id in span.ids} - seen:
            seen |= ids
            for entry in (entry for entry in journal.entries(tx, addresses=ids) if entry.old_ids):
                names = [name for name in (entry.place.partition("/")[0], HEARTBEATS) if name in self._holders]
                if any(self._spans[name].ids & set(entry.addresses) for name in names if name in self._spans):
                    # The copy of a heartbeat is a version, so one table's referrer can turn up in the other.
                    first = min(at for span in self._spans.values() for at in span.instants)
                    for name in (name for name in names if name in self._spans or name != HEARTBEATS):
                        self._spans[name].follow(entry.addresses, first)
                        self._spans[name].instants.append(LAST_INSTANT)

    def _referring(self, name: str) -> sql.SQL:
        span = self._spans[name]
        tests = " || ".join(f"@ == {json.dumps(old, ensure_ascii=False)}" for old in self.olds)
        return query(
            "referring",
            reach=self._holders[name].reach,
            ids=sorted(span.ids),
            first=bound(min(span.instants)),
            last=bound(max(span.instants)),
            olds=self.olds,
            path=f"strict $.** ? ({tests})",
        )

    def _referrers(self, name: str) -> sql.SQL:
        holder = self._holders[name]
        return query(
            "referrers",
            table=holder.table.sql,
            olds=self.olds,
            referring=self._referring(name),
            partition=sql.SQL("t.partition" if "partition" in holder.table.columns else "NULL"),
            fenced=holder.fenced,
            compressed=holder.compressed,
            spared=self._spared.get(name, FALSE),
        )


def bound(at: datetime) -> str:
    return {FIRST_INSTANT: "-infinity", LAST_INSTANT: "infinity"}.get(at) or at.isoformat()


def forward(payload: str, olds: list[str], new: str) -> sql.SQL:
    """The SQL of a payload in which the old ids are the new one."""
    column, wanted = sql.SQL(payload), compose("to_jsonb({}::text)", new)
    return query("replaced", guide=column, payload=column, olds=olds, expected=sql.SQL("part"), wanted=wanted)


def backward(olds: list[str], new: str) -> sql.SQL:
    """The SQL of the payload of `t` with the old ids back where the image `was` has them."""
    guide, payload, expected = sql.SQL("was.payload"), sql.SQL("t.payload"), compose("to_jsonb({}::text)", new)
    return query("replaced", guide=guide, payload=payload, olds=olds, expected=expected, wanted=sql.SQL("part"))
