"""The side tables, which are keyed by node id: heartbeats and vectors."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from psycopg import sql

from idadmin.stores.engine import images, step
from idadmin.stores.engine.rows import names, select
from idadmin.stores.memql.judge.judge import Judge
from idadmin.stores.memql.judge.preconditions import MergeInputs
from idadmin.stores.memql.repair.statements import move_rows
from idadmin.stores.memql.schema.tables import HEARTBEATS, REPORTED, Layout
from idadmin.stores.postgres import Queries, Table, Transaction, as_texts, compose, joined
from idadmin.stores.types import Step
from idadmin.text.phrases import counted

query = Queries(__file__, "side_tables.sql")

LABEL = "replaced"


class SideRow(NamedTuple):
    id: str
    slot: tuple[str, ...]  # The rest of the key. Two rows with one slot cannot share an id.
    stamp: str
    written: datetime | None = None


@dataclass(frozen=True)
class SideTable:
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
        """Return the step that gives the rows of one id another."""
        move = move_rows(self.table, self.where(rows), rows[0].id, new, self._slot())
        return step(f"Move {counted(len(rows), self.noun)} in {self.table.name}", move, len(rows))

    def restore(self, entry: str, columns: list[str], rows: list[SideRow]) -> Step:
        """Return the step that inserts saved rows again. A column added since the repair takes its default."""
        known = [name for name in self.table.written if name in columns]
        saved = images.saved(self.table, entry, LABEL, known)
        restore = query("restore", table=self.table.sql, columns=names(known), images=saved, where=self.where(rows))
        return step(f"Restore {counted(len(rows), self.noun)} in {self.table.name}", restore, len(rows))

    def check_present(self, ids: Collection[str], rows: int) -> Step:
        present = select(self.table, compose("id = ANY ({}::text[])", sorted(ids)))
        return step(f"Check that no {self.noun} was lost", present, rows)

    def _slot(self, *first: str) -> sql.SQL:
        key = self.table.key or [name for name in ("vector_field",) if name in self.table.columns]
        return as_texts("t", [*first, *(name for name in key if name != "id")])


@dataclass(frozen=True)
class SideChange:
    side: SideTable
    kept: list[SideRow]  # One for each slot, sorted. All end up under the target.
    removed: list[SideRow]

    def moved(self, target: str) -> list[SideRow]:
        return [row for row in self.kept if row.id != target]

    def steps(self, target: str) -> list[Step]:
        side, steps = self.side, []
        if self.removed:
            remove = images.delete(side.table, side.where(self.removed), LABEL, only_copy=True)
            title = f"Save and delete {counted(len(self.removed), side.noun)} of {side.table.name}"
            steps.append(step(title, remove, len(self.removed)))
        return steps + [side.move(list(rows), target) for _, rows in groupby(self.moved(target), lambda row: row.id)]

    @property
    def undo_data(self) -> dict[str, object]:
        kept, removed = ([[row.id, *row.slot, row.stamp] for row in rows] for rows in (self.kept, self.removed))
        return {"kept": kept, "removed": removed, "columns": self.side.table.written if removed else []}


def read_sides(judge: Judge, target: str, sources: Sequence[str]) -> Iterator[tuple[SideTable, list[SideRow]]]:
    """Read each side table's rows. Under a source that other concepts share, only those marked with this concept."""
    shared = [id for id in sources if judge.histories[id].others]
    sides = [SideTable(table) for table in (judge.place.nodes.heartbeats, *judge.layout.vectors) if table]
    for side, rows in zip(sides, judge.tx.each(*(side.select([target, *sources]) for side in sides)), strict=True):
        own = (row for row in rows if row.id not in shared or row.concept == judge.place.concept)
        yield side, [SideRow(row.id, tuple(row.slot), row.stamp, row.written) for row in own]


def plan_sides(judge: Judge, inputs: MergeInputs, target: str) -> list[SideChange]:
    """Plan the side tables' changes. On a conflict, keep the newer heartbeat and the kept content's vector."""
    sources = [member.id for member in inputs.members if member.id != target]
    changes = []
    for side, found in read_sides(judge, target, sources):
        order = dict.fromkeys([target, *sources] if side.is_heartbeats else [inputs.kept.id, target, *sources])
        rows = [row for id in order for row in found if row.id == id]
        rows.sort(key=lambda row: row.written or 0, reverse=True)
        kept = {row.slot: row for row in reversed(rows)}
        if rows:
            changes.append(SideChange(side, sorted(kept.values()), [row for row in rows if kept[row.slot] is not row]))
    return changes


def reported(tx: Transaction, layout: Layout, ids: Sequence[str]) -> Iterator[str]:
    """Yield a warning for each table that refers to these ids and that only memQL may change."""
    present = [name for name in REPORTED if name in layout.tables and REPORTED[name] in layout.tables[name].columns]
    readable = [name for name in present if name in layout.readable]
    holds_id = {name: compose("{}::text = ANY ({}::text[])", sql.Identifier(REPORTED[name]), ids) for name in readable}
    counts = tx.each(*(select(layout.tables[name], holds_id[name], "count(*)") for name in readable))
    for name, [(rows,)] in zip(readable, counts, strict=True):
        if rows:
            yield f"{name} has {counted(rows, 'row')} with the old id in {REPORTED[name]}. They are not changed."
    for name in (name for name in present if name not in readable):
        yield f"{name} may name the old id, but this login may not read it."
