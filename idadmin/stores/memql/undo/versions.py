"""The undo of a repair's changes to versions: their old ids and timestamps."""

from collections import Counter
from datetime import datetime
from functools import partial
from typing import Any

from psycopg import sql

from idadmin.content.texts import masked
from idadmin.stores import Refused
from idadmin.stores.engine import images, step
from idadmin.stores.memql.judge.judge import Judge
from idadmin.stores.memql.repair.statements import COLLAPSED, COPY, VersionSteps, lock_rows, moves_of
from idadmin.stores.memql.repair.wording import named
from idadmin.stores.memql.undo.part import UndoPart
from idadmin.stores.postgres import Queries, Query, compose
from idadmin.stores.types import Entry
from idadmin.text.phrases import counted, instant

query = Queries(__file__, "versions.sql")


def undo_versions(judge: Judge, entry: Entry) -> tuple[UndoPart, dict[str, int]]:
    """Return this part of the undo, and how many versions each id has after it."""
    undo = _VersionUndo(judge, entry)
    undo.refuse_what_cannot_change()
    undo.note_later_writes()
    undo.restore_repeats()
    undo.drop_copy()
    undo.move_back()
    undo.check()
    stored = {id: judge.current_rows[id].versions if id in judge.current_rows else 0 for id in entry.addresses}
    return undo.part, {id: versions + undo.gains[id] for id, versions in stored.items()}


class _VersionUndo:
    def __init__(self, judge: Judge, entry: Entry) -> None:
        self._judge, self._entry, self._target = judge, entry, entry.address
        self._versions = versions = VersionSteps(judge.place)
        self._newest = datetime.fromisoformat(entry.undo_data["newest"])
        self._copy = copy = entry.undo_data["copy"]
        self._moves = moves_of(versions.table, entry.id)
        self.part = UndoPart()
        self.gains: Counter[str] = Counter()
        self._edited = query("edited", images=images.saved(versions.table, entry.id, COPY, ["payload"]))
        original = {"copied_id": copy and copy["id"], "copied_at": copy and copy["last_version"]}
        found = judge.tx.each(
            versions.nodes.in_all_chunks(self._on_moves("moved", versions, **original)),
            query("copy", **versions.sql_args, edited=self._edited, is_at=self._is_at(self._newest)),
            *(self._count_older(id) for id in entry.addresses),
        )
        self._moved: list[Any] = found[0]
        self._stored_copy: list[Any] = found[1] if copy else []
        self._older = {id: rows[0].rows for id, rows in zip(entry.addresses, found[2:], strict=True)}

    def refuse_what_cannot_change(self) -> None:
        if any(row.compressed for row in (*self._moved, *self._stored_copy)):
            raise Refused(self._judge.inputs([], self._target, derived=False).decompression_advice())
        if self._judge.histories[self._target].retired:
            raise Refused(f"{self._target} belongs to a library file that has been retired for good, so it stays.")

    def note_later_writes(self) -> None:
        later, target = self.part.later, self._target
        for current in filter(None, map(self._judge.current_rows.get, self._entry.addresses)):
            if current.id != target or current.last_version > self._newest:
                by = f" by {named([masked(current.author)])}" if current.author and not current.is_heartbeat else ""
                at = instant(current.last_version)
                later.append(f"{named([current.id])} was written after the repair, at {at}{by}.")
        if any(row.edited for row in self._stored_copy):
            later.append(f"The version of {named([target])} at {instant(self._newest)} was edited in place.")
        known = self._entry.undo_data["resident"] + sum(row.stored for row in self._moved) + len(self._stored_copy)
        if (backdated := self._older[target] - known) > 0:
            later.append(f"{named([target])} got {counted(backdated, 'version')} with an earlier time.")
        if blocked := sum(row.stored - row.plain - row.shifted for row in self._moved):
            self.part.notes.append(
                f"The old id has been written again at the very instants of {counted(blocked, 'version')}, "
                f"which therefore stay under {named([target])}."
            )

    def restore_repeats(self) -> None:
        if not self._entry.undo_data["collapsed"]:
            return
        versions, table = self._versions, self._versions.table
        known = [name for name in table.written if name in self._entry.undo_data["collapsed"]]
        saved = images.saved(table, self._entry.id, COLLAPSED, known)

        def repeats(part: VersionSteps) -> sql.SQL:
            gone = _is_free(part, compose("{}", self._target), 't."createdAt"')
            return query("repeats", images=saved, gone=gone, free=_is_free(part, sql.SQL("t.id"), 't."createdAt"'))

        def repeats_of(id: str, part: VersionSteps) -> sql.SQL:
            return compose("{} AND t.id = {}", repeats(part), id)

        defaults = dict.fromkeys(name for name in table.written if name not in known)
        counting = versions.nodes.in_all_chunks(query("count_repeats", repeats=repeats(versions)))
        for id, rows, days in self._judge.tx.rows(counting):
            title = f"Restore {counted(rows, 'repeated version')}"
            self.part.steps += versions.insert(title, partial(repeats_of, id), id, rows, defaults, days)
            self.part.done["restore", "repeated version"] += rows
            self.gains[id] += rows

    def drop_copy(self) -> None:
        """Delete the appended copy. If it was edited or its original is gone, it is unique: move it to its owner."""
        if not self._stored_copy:
            return
        versions, owner, is_copy = self._versions, self._copy["id"], self._is_at(self._newest)
        edited = self._stored_copy[0].edited
        if not edited and self._has_original():
            as_appended = compose("{} AND NOT {}", is_copy, self._edited)
            self.part.first.append(lock_rows("the appended copy", versions.table, as_appended, 1))
            of_heartbeat = self._copy["of"] != self._copy["last_version"]  # A later beat may have replaced it.
            remove = images.delete(versions.table, is_copy, COPY, only_copy=of_heartbeat)
            self.part.steps.append(step("Delete the appended copy", remove, 1))
            self.part.done["remove", "appended version"] += 1
            self.gains[self._target] -= 1
            return
        why = "The appended copy was edited" if edited else "The original of the appended copy is gone"
        self.part.notes.append(f"{why}, so {named([owner])} keeps the copy.")
        if owner != self._target:
            self.part.steps.append(versions.move(self._target, owner, 1, [self._newest], lambda _: is_copy))
            self._count_back(owner, 1)

    def move_back(self) -> None:
        versions, steps = self._versions, self.part.steps

        def unshifting(part: VersionSteps) -> sql.SQL:
            gone = _is_free(part, sql.SQL("new_id"), "new_at")
            return images.save_moves(part.table, self._on_moves("unshifting", part, gone=gone))

        if shifted := sum(row.shifted for row in self._moved):
            days = [day for row in self._moved for day in row.shift_days or ()]
            title = f"Find the old timestamp of {counted(shifted, 'version')}"
            steps.append(step(title, versions.during(days, unshifting), shifted))
        for row in self._moved:
            if row.shifted:
                steps += versions.shift(row.id, row.shifted, row.shift_days)
            if row.plain:
                where = partial(self._on_moves, "returning", old=row.id)
                steps.append(versions.move(self._target, row.id, row.plain, row.days, where))
            self._count_back(row.id, row.shifted + row.plain)

    def check(self) -> None:
        for id, older in self._older.items():
            expected = older + self.gains[id]
            count = self._count_older(id, expected)
            self.part.last.append(step(f"Check that {id} has {counted(expected, 'version')}", count, 1))

    def _has_original(self) -> bool:
        """Whether the copy's original is stored. A deleted repeat comes back if the target still has its timestamp."""
        if any(row.has_original for row in self._moved):
            return True
        is_at = self._is_at(datetime.fromisoformat(self._copy["last_version"]))
        stays = self._copy["id"] == self._target or self._copy["collapsed"]
        return bool(stays and self._judge.tx.rows(self._count(is_at, None))[0].rows)

    def _on_moves(self, name: str, part: VersionSteps, **arguments: object) -> sql.SQL:
        free = _is_free(part, sql.SQL("old_id"), "old_at")
        return query(name, **part.sql_args, moves=self._moves, free=free, **arguments)

    def _count(self, where: sql.Composable, expected: str | None) -> sql.SQL:
        return query("count", **self._versions.sql_args, where=where, expected=expected)

    def _count_older(self, id: str, expected: int | None = None) -> Query:
        """The number goes as a text, so that one prepared statement serves for any."""
        count = self._count(self._versions.up_to(id, self._newest), None if expected is None else str(expected))
        return self._versions.nodes.in_all_chunks(count)

    def _count_back(self, id: str, rows: int) -> None:
        self.part.done["move back", "version"] += rows
        self.gains[id] += rows
        self.gains[self._target] -= rows

    def _is_at(self, at: datetime) -> sql.SQL:
        return self._versions.is_at(self._target, at)


def _is_free(part: VersionSteps, id: sql.Composable, at: str) -> sql.SQL:
    return query("is_free", **part.sql_args, id=id, at=sql.SQL(at))
