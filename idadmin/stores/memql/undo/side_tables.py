"""The undo of a repair's changes to heartbeats and vectors."""

from typing import Any

from idadmin.stores.memql.judge.judge import Judge
from idadmin.stores.memql.repair.side_tables import SideRow, read_sides
from idadmin.stores.memql.repair.wording import named
from idadmin.stores.memql.undo.part import UndoPart
from idadmin.stores.types import Entry
from idadmin.text.phrases import counted, instant

NO_ROWS: dict[str, Any] = {"kept": [], "removed": []}


def undo_sides(judge: Judge, entry: Entry) -> UndoPart:
    part, target = UndoPart(), entry.address
    for side, rows in read_sides(judge, target, entry.old_ids):
        undo_data = entry.undo_data["sides"].get(side.table.name, NO_ROWS)
        owners = {(row.slot, row.stamp): row.id for row in _rows(undo_data["kept"])}
        taken = {(row.id, row.slot) for row in rows}
        returning: dict[str, list[SideRow]] = {}
        for row in rows:
            owner = owners.get((row.slot, row.stamp)) if row.id == target else None
            if owner is None:
                at = f", at {instant(row.written)}" if row.written else f" in {side.table.name}"
                part.later.append(f"{named([row.id])} got a {side.noun} after the repair{at}.")
            elif (owner, row.slot) not in taken:
                returning.setdefault(owner, []).append(row)
                taken = (taken - {(target, row.slot)}) | {(owner, row.slot)}
        for owner, moved in sorted(returning.items()):
            part.steps.append(side.move(moved, owner))
            part.done["move back", side.noun] += len(moved)
        # A node that retention has deleted altogether stays deleted.
        removed = _rows(undo_data["removed"]) if target in judge.current_rows else []
        if free := [row for row in removed if (row.id, row.slot) not in taken]:
            part.last.append(side.restore(entry.id, undo_data["columns"], free))
            part.done["restore", side.noun] += len(free)
        if superseded := len(removed) - len(free):
            part.notes.append(f"A later write supersedes {counted(superseded, side.noun)}, left in the journal.")
        if side.is_heartbeats and taken:
            part.last.insert(0, side.check_present({id for id, _ in taken}, len(taken)))
    return part


def _rows(undo_data: list[list[str]]) -> list[SideRow]:
    return [SideRow(id, tuple(slot), stamp) for id, *slot, stamp in undo_data]
