"""Puts a repaired node's heartbeats and vectors back."""

from typing import Any

from psycopg import sql

from idadmin.stores.engine import images
from idadmin.stores.engine.steps import step
from idadmin.stores.memql.judge.judge import Judge
from idadmin.stores.memql.repair.side_tables import LABEL, Side, SideRow, query, read_sides
from idadmin.stores.memql.repair.wording import named
from idadmin.stores.memql.undo.part import Reversal
from idadmin.stores.postgres.queries import joined
from idadmin.stores.types.journal import Entry
from idadmin.stores.types.plans import Step
from idadmin.text.phrases import counted, instant

NO_ROWS: dict[str, Any] = {"kept": [], "removed": []}


def undo_sides(judge: Judge, entry: Entry) -> Reversal:
    reversal, target = Reversal(), entry.address
    shared = [id for id in entry.old_ids if judge.trails[id].others]
    for side, rows in read_sides(judge.tx, judge.layout, judge.place, target, entry.old_ids, shared):
        undo_data = entry.undo_data["sides"].get(side.table.name, NO_ROWS)
        owners = {(row.slot, row.stamp): row.id for row in _rows(undo_data["kept"])}
        taken = {(row.id, row.slot) for row in rows}
        returning: dict[str, list[SideRow]] = {}
        for row in rows:
            owner = owners.get((row.slot, row.stamp)) if row.id == target else None
            if owner is None:
                at = f", at {instant(row.written)}" if row.written else f" in {side.table.name}"
                reversal.later.append(f"{named([row.id])} got a {side.noun} after the repair{at}.")
            elif (owner, row.slot) not in taken:
                returning.setdefault(owner, []).append(row)
                taken = (taken - {(target, row.slot)}) | {(owner, row.slot)}
        for owner, moved in sorted(returning.items()):
            reversal.steps.append(side.move(moved, owner))
            reversal.done["move back", side.noun] += len(moved)
        # A node that retention has deleted altogether stays deleted.
        removed = _rows(undo_data["removed"]) if target in judge.states else []
        if free := [row for row in removed if (row.id, row.slot) not in taken]:
            reversal.last.append(_restore(side, entry, undo_data["columns"], free))
            reversal.done["restore", side.noun] += len(free)
        if superseded := len(removed) - len(free):
            reversal.notes.append(f"A later write supersedes {counted(superseded, side.noun)}, left in the journal.")
        if side.is_heartbeats and taken:
            present = query("present", table=side.table.sql, ids=sorted({id for id, _ in taken}))
            reversal.last.insert(0, step("Check that no heartbeat was lost", present, len(taken)))
    return reversal


def _rows(undo_data: list[list[str]]) -> list[SideRow]:
    return [SideRow(id, tuple(slot), stamp) for id, *slot, stamp in undo_data]


def _restore(side: Side, entry: Entry, columns: list[str], rows: list[SideRow]) -> Step:
    """A column that was added since the repair takes its default."""
    table = side.table
    known = [name for name in table.written if name in columns]
    restore = query(
        "restore",
        table=table.sql,
        columns=joined(map(sql.Identifier, known)),
        images=images.saved(table, entry.id, LABEL, known),
        where=side.where(rows),
    )
    return step(f"Restore {counted(len(rows), side.noun)} in {table.name}", restore, len(rows))
