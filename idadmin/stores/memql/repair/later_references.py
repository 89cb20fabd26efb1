"""References that a repair's plan cannot cover: those written after its search, and those that its undo breaks."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any, Self

from psycopg import sql

from idadmin.identity.memql.mentions import LONGER
from idadmin.stores.engine import images
from idadmin.stores.engine.engine import PostgresEngine
from idadmin.stores.memql.repair.find_references import referencing_tables, sort_mentions
from idadmin.stores.memql.repair.rewrite_references import LABEL, Rewrites
from idadmin.stores.memql.schema.periods import bound
from idadmin.stores.memql.schema.tables import FALSE, Layout, read_layout
from idadmin.stores.postgres import Table, Transaction, compose
from idadmin.stores.types import Amendment, Entry, Reference, References

EDITED = "in a row that was edited after its rewrite"


@dataclass(frozen=True)
class Redirect:
    """The new id for references to some removed ids. Stored in an undo's `undo_data`: never rename a field."""

    concept: str
    olds: list[str]
    new: str
    unclear: list[str]  # References to these are never rewritten.
    named_at: list[str] = field(default_factory=list)  # Rows at these timestamps named the id before it was in use,
    named_until: str | None = None  # as did all rows up to this one.

    @classmethod
    def of(cls, entry: Entry) -> Self:
        if not entry.is_repair:
            return cls(**entry.undo_data["redirect"])
        return cls(entry.place.partition("/")[2], entry.old_ids, entry.address, entry.undo_data["unclear"])

    @classmethod
    def back(cls, repair: Entry, restored: Sequence[str]) -> Self:
        """Redirect a repair's target to the id that its undo restores, if there is just one, and it is clear."""
        is_clear = len(restored) == 1 and restored[0] not in repair.undo_data["unclear"]
        named_at = repair.undo_data.get("named_at")
        return cls(
            concept=cls.of(repair).concept,
            olds=[repair.address],
            new=restored[0],
            unclear=[] if is_clear else [repair.address],
            named_at=named_at or [],
            named_until=repair.at.isoformat() if named_at is None else None,
        )

    def later(self, found: Iterable[Reference]) -> list[Reference]:
        """Leave out the rows that dangled before the repair: an exact undo gives them back as they were."""
        named = set(self.named_at)
        return [each for each in found if each.version not in named and each.version > (self.named_until or "")]

    def read(
        self, tx: Transaction, layout: Layout, found: Iterable[Reference], spared: Mapping[str, sql.Composable]
    ) -> Rewrites:
        timestamps = [bound(datetime.fromisoformat(at)) for at in self.named_at]
        template = '({} OR (t."createdAt" <= {} OR t."createdAt" = ANY ({}::timestamptz[])) IS TRUE)'
        tables = referencing_tables(layout)
        conditions = {name: compose(template, spared.get(name, FALSE), self.named_until, timestamps) for name in tables}
        rewrites = Rewrites(layout, self.later(found), self.olds, self.unclear, conditions)
        rewrites.read(tx)
        return rewrites

    def sort(self, mentions: Iterable[Reference]) -> References:
        """Sort mentions into the dangling and the harmless ones."""
        # Where the new id contains the old one, every sound reference is also a longer string.
        telling = (each for each in self.later(mentions) if not (each.how == LONGER and each.old in self.new))
        return sort_mentions(list(telling), self.concept, self.new)


def follow(engine: PostgresEngine, entry: Entry, found: Sequence[Reference]) -> Amendment:
    redirect = Redirect.of(entry)
    if any(each.exact for each in redirect.later(found)):
        amendment = engine.amend(entry, partial(_plan, redirect, found))
        if amendment is not None:
            return amendment
    return Amendment(references=redirect.sort(found))


def _plan(redirect: Redirect, found: Sequence[Reference], tx: Transaction, entry: Entry) -> Amendment:
    """Plan the amendment. An entry has one image for each row, so a row that it has already rewritten is skipped."""
    layout = read_layout(tx)
    rewritten = layout.tables.keys() & entry.undo_data.get("referrers", ()) if entry.is_repair else ()
    saved = {name: _has_image(tx, entry, layout.tables[name]) for name in rewritten}
    rewrites = redirect.read(tx, layout, found, saved)
    counts = rewrites.counts()
    edited = [each._replace(how=f"{each.how}, {EDITED}", exact=False) for each in rewrites.spared]
    left = redirect.sort([*rewrites.left_alone, *edited])
    undo_data: dict[str, Any] = entry.undo_data | {
        "referrers": sorted({*entry.undo_data.get("referrers", ()), *counts}),
        "rewritten": sorted({*entry.undo_data.get("rewritten", ()), *rewrites.olds}),
    }
    steps = tuple(rewrites.steps(redirect.new, counts))
    return Amendment(steps, sum(counts.values()), undo_data, left)


def _has_image(tx: Transaction, entry: Entry, table: Table) -> sql.SQL:
    """Return the condition for a row `t` that the entry has saved. Reads the keys now, since the steps add images."""
    keys = tx.rows(images.saved(table, entry.id, LABEL, ["id", "createdAt"]))
    ids, timestamps = [id for id, _ in keys], [bound(at) for _, at in keys]
    return compose('(t.id, t."createdAt") IN (SELECT * FROM unnest({}::text[], {}::timestamptz[]))', ids, timestamps)
