"""References that a repair's plan cannot cover: those written after its search, and those that its undo strands."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any, Self

from psycopg import sql

from idadmin.identity.memql.mentions import LONGER
from idadmin.stores.engine import images
from idadmin.stores.engine.engine import PostgresEngine
from idadmin.stores.memql.repair.find_references import holders, sort_mentions
from idadmin.stores.memql.repair.rewrite_references import LABEL, Rewrites, bound, query
from idadmin.stores.memql.schema.tables import FALSE, Layout, read_layout
from idadmin.stores.postgres.catalog import Table
from idadmin.stores.postgres.connection import Transaction
from idadmin.stores.postgres.queries import compose
from idadmin.stores.types.journal import Entry
from idadmin.stores.types.plans import Amendment, Reference, References

EDITED = "in a row that was edited after its rewrite"


@dataclass(frozen=True)
class Redirect:
    """Where the references to some removed ids go. An undo's undo_data stores it."""

    concept: str
    olds: list[str]
    new: str
    unclear: list[str]  # References to these are never rewritten.
    named_at: list[str] = field(default_factory=list)  # Rows of these instants named the id before it was in use,
    named_until: str | None = None  # as did all rows up to this one.

    @classmethod
    def of(cls, entry: Entry) -> Self:
        if not entry.is_repair:
            return cls(**entry.undo_data["redirect"])
        return cls(_concept(entry), entry.old_ids, entry.address, entry.undo_data["unclear"])

    @classmethod
    def back(cls, repair: Entry, restored: Sequence[str]) -> Self:
        """The way from a repair's target to the ids that its undo restores. Several ids, or a vague one, give none."""
        is_clear = len(restored) == 1 and restored[0] not in repair.undo_data["unclear"]
        named_at = repair.undo_data.get("named_at")
        return cls(
            concept=_concept(repair),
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
        instants = [bound(datetime.fromisoformat(at)) for at in self.named_at]
        earlier = query("dated_before", until=self.named_until, instants=instants)
        conditions = {name: compose("({} OR {} IS TRUE)", spared.get(name, FALSE), earlier) for name in holders(layout)}
        rewrites = Rewrites(layout, self.later(found), self.olds, self.unclear, conditions)
        rewrites.read(tx)
        return rewrites

    def sort(self, mentions: Iterable[Reference]) -> tuple[tuple[Reference, ...], tuple[Reference, ...]]:
        """Return the mentions that dangle, and the harmless ones."""
        # Where the new id contains the old one, every sound reference is also a longer string.
        telling = (each for each in self.later(mentions) if not (each.how == LONGER and each.old in self.new))
        return sort_mentions(list(telling), self.concept, self.new)


def follow(engine: PostgresEngine, entry: Entry, found: Sequence[Reference]) -> Amendment:
    redirect = Redirect.of(entry)
    if any(each.exact for each in redirect.later(found)):
        amendment = engine.amend(entry, partial(_plan, redirect, found))
        if amendment is not None:
            return amendment
    return Amendment(references=References((), (), (), *redirect.sort(found)))


def _plan(redirect: Redirect, found: Sequence[Reference], tx: Transaction, entry: Entry) -> Amendment:
    """A row can have only one image in an entry, so one that names an old id for a second time is left."""
    layout = read_layout(tx)
    tables = [holder.table for name, holder in holders(layout).items() if name in entry.undo_data.get("referrers", ())]
    saved = {table.name: _has_image(tx, entry, table) for table in tables if entry.is_repair}
    rewrites = redirect.read(tx, layout, found, saved)
    counts = rewrites.counts()
    edited = [each._replace(how=f"{each.how}, {EDITED}", exact=False) for each in rewrites.spared]
    left = References((), (), (), *redirect.sort([*rewrites.left_alone, *edited]))
    undo_data: dict[str, Any] = entry.undo_data | {
        "referrers": sorted({*entry.undo_data.get("referrers", ()), *counts}),
        "rewritten": sorted({*entry.undo_data.get("rewritten", ()), *rewrites.olds}),
    }
    steps = tuple(rewrites.steps(redirect.new, counts))
    return Amendment(steps, sum(counts.values()), undo_data, left)


def _has_image(tx: Transaction, entry: Entry, table: Table) -> sql.SQL:
    """The keys are read now, because the steps add images."""
    keys = tx.rows(query("image_keys", images=images.saved(table, entry.id, LABEL, ["id", "createdAt"])))
    listed = query("listed_keys", ids=[key.id for key in keys], instants=[bound(key.at) for key in keys])
    return query("has_key", keys=listed)


def _concept(entry: Entry) -> str:
    return entry.place.partition("/")[2]
