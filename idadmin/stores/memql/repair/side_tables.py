"""The tables beside the nodes that are keyed by node id: heartbeats and vectors."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from psycopg import sql

from idadmin.stores.engine import images
from idadmin.stores.engine.steps import step
from idadmin.stores.memql.judge.preconditions import Terms
from idadmin.stores.memql.schema.tables import HEARTBEATS, REPORTED, Layout, Place
from idadmin.stores.postgres.catalog import Table
from idadmin.stores.postgres.connection import Transaction
from idadmin.stores.postgres.queries import Queries, as_texts, joined
from idadmin.stores.types.plans import Step
from idadmin.text.phrases import counted

query = Queries(__file__, "side_tables.sql")

LABEL = "replaced"


class SideRow(NamedTuple):
    id: str
    slot: tuple[str, ...]  # Two rows with one slot cannot have one id.
    stamp: str
    written: datetime | None = None


@dataclass(frozen=True)
class Side:
    table: Table

    @property
    def is_heartbeats(self) -> bool:
        return self.table.name == HEARTBEATS

    @property
    def noun(self) -> str:
        return "heartbeat" if self.is_heartbeats else "vector"

    def select(self, ids: Collection[str]) -> sql.SQL:
        columns = self.table.columns
        vector_stamp = "coalesce(md5(embedding::text), '')" if "embedding" in columns else "''"
        return query(
            "rows",
            table=self.table.sql,
            ids=list(ids),
            slot=self._slot(),
            stamp=sql.SQL('"createdAt"::text' if self.is_heartbeats else vector_stamp),
            written=sql.SQL('"createdAt"' if self.is_heartbeats else "NULL"),
            concept=sql.SQL("concept" if "concept" in columns else "NULL"),
        )

    def where(self, rows: Sequence[SideRow]) -> sql.SQL:
        keys = joined([row.id, *row.slot] for row in rows)
        return query("is_one_of", ids=sorted({row.id for row in rows}), key=self._slot("id"), keys=keys)

    def move(self, rows: Sequence[SideRow], new: str) -> Step:
        """The rows have one id."""
        record = images.save_moves(self.table, query("mapping", old=rows[0].id, new=new))
        move = query("move", table=self.table.sql, new=new, where=self.where(rows), slot=self._slot(), record=record)
        return step(f"Move {counted(len(rows), self.noun)} in {self.table.name}", move, len(rows))

    def _slot(self, *first: str) -> sql.SQL:
        key = self.table.key or [name for name in ("vector_field",) if name in self.table.columns]
        names = [*first, *(name for name in key if name != "id")]
        return as_texts("t", names)


@dataclass(frozen=True)
class SideChange:
    side: Side
    kept: list[SideRow]  # One for each slot. They end up under the target.
    removed: list[SideRow]

    def moved(self, target: str) -> list[SideRow]:
        return [row for row in self.kept if row.id != target]

    def steps(self, target: str) -> list[Step]:
        side, steps = self.side, []
        if self.removed:
            remove = images.delete(side.table, side.where(self.removed), LABEL, only_copy=True)
            title = f"Set aside {counted(len(self.removed), side.noun)} of {side.table.name}"
            steps.append(step(title, remove, len(self.removed)))
        return steps + [side.move(rows, target) for rows in _by_id(self.moved(target)).values()]

    @property
    def undo_data(self) -> dict[str, object]:
        kept, removed = ([[row.id, *row.slot, row.stamp] for row in rows] for rows in (self.kept, self.removed))
        return {"kept": kept, "removed": removed, "columns": self.side.table.written if removed else []}


def read_sides(
    tx: Transaction, layout: Layout, place: Place, target: str, sources: Sequence[str], shared: Collection[str]
) -> list[tuple[Side, list[SideRow]]]:
    """The rows of each side table. Under a `shared` id, only those that say that they are this concept's."""
    sides = [Side(table) for table in (place.nodes.heartbeats, *layout.vectors) if table]
    found = tx.each(*(side.select([target, *sources]) for side in sides))
    return [
        (
            side,
            [
                SideRow(row.id, tuple(row.slot), row.stamp, row.written)
                for row in rows
                if row.id not in shared or row.concept == place.concept
            ],
        )
        for side, rows in zip(sides, found, strict=True)
    ]


def plan_sides(tx: Transaction, layout: Layout, terms: Terms, target: str) -> list[SideChange]:
    """Of rows that clash, the newer heartbeat stays, and the vector of the content that stays."""
    sources = [member.id for member in terms.members if member.id != target]
    shared = [id for id in sources if terms.trails[id].others]
    changes = []
    for side, found in read_sides(tx, layout, terms.place, target, sources, shared):
        order = dict.fromkeys([target, *sources] if side.is_heartbeats else [terms.kept.id, target, *sources])
        rows = [row for id in order for row in found if row.id == id]
        rows.sort(key=lambda row: row.written or 0, reverse=True)
        kept = {row.slot: row for row in reversed(rows)}
        if rows:
            changes.append(SideChange(side, sorted(kept.values()), [row for row in rows if kept[row.slot] is not row]))
    return changes


def reported(tx: Transaction, layout: Layout, ids: Sequence[str]) -> list[str]:
    """Warnings for the tables that name these ids and are left to the engine."""
    present = {
        name: table for name in REPORTED if (table := layout.tables.get(name)) and REPORTED[name] in table.columns
    }
    readable = [name for name in present if name in layout.readable]
    counts = tx.each(
        *(
            query("reported", table=present[name].sql, column=sql.Identifier(REPORTED[name]), ids=ids)
            for name in readable
        )
    )
    return [
        *(
            f"{name} has {counted(rows[0].rows, 'row')} with the old id in {REPORTED[name]}. They are not changed."
            for name, rows in zip(readable, counts, strict=True)
            if rows[0].rows
        ),
        *(f"{name} may name the old id, but this login may not read it." for name in present if name not in readable),
    ]


def _by_id(rows: Sequence[SideRow]) -> dict[str, list[SideRow]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.id].append(row)
    return grouped
