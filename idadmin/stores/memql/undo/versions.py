"""Puts a repaired node's versions back under their old ids and instants."""

from collections import Counter
from datetime import datetime
from typing import Any

from psycopg import sql

from idadmin.stores.engine import images
from idadmin.stores.engine.steps import step
from idadmin.stores.errors import Refused
from idadmin.stores.memql.judge.judge import Judge
from idadmin.stores.memql.repair.statements import COLLAPSED, COPY, Versions, moves_of
from idadmin.stores.memql.repair.wording import named
from idadmin.stores.memql.undo.part import Reversal
from idadmin.stores.postgres.queries import Queries, compose
from idadmin.stores.types.journal import Entry
from idadmin.text.phrases import counted, instant

query = Queries(__file__, "versions.sql")


def undo_versions(judge: Judge, entry: Entry) -> tuple[Reversal, dict[str, int]]:
    """The reversal, and how many versions each id has after it."""
    undo = _Undo(judge, entry)
    undo.refuse_what_cannot_change()
    undo.find_later_writes()
    undo.restore_repeats()
    undo.drop_copy()
    undo.move_back()
    undo.check()
    stored = {id: judge.states[id].versions if id in judge.states else 0 for id in entry.addresses}
    return undo.reversal, {id: versions + undo.gains[id] for id, versions in stored.items()}


class _Undo:
    def __init__(self, judge: Judge, entry: Entry) -> None:
        self._judge, self._entry, self._target = judge, entry, entry.address
        self._versions = versions = Versions(judge.place)
        self._newest = datetime.fromisoformat(entry.undo_data["newest"])
        self._copy = copy = entry.undo_data["copy"]
        self._moves = moves_of(versions.table, entry.id)
        self._free = self._is_free("old_id", "old_at")
        self.reversal = Reversal()
        self.gains: Counter[str] = Counter()
        nodes, table = versions.nodes, versions.table.sql
        compressed = nodes.is_compressed("t")
        self._edited = query("edited", images=images.saved(versions.table, entry.id, COPY, ["payload"]))
        original = {"copied_id": copy and copy["id"], "copied_at": copy and copy["last_version"]}
        found = judge.tx.each(
            query("moved", moves=self._moves, rows=nodes.rows, compressed=compressed, free=self._free, **original),
            query("copy", table=table, compressed=compressed, edited=self._edited, is_at=self._is_at(self._newest)),
            *(query("older", table=table, under=versions.under([id]), newest=self._newest) for id in entry.addresses),
        )
        self._moved: list[Any] = found[0]
        self._stored_copy: list[Any] = found[1] if copy else []
        self._older = {id: rows[0].rows for id, rows in zip(entry.addresses, found[2:], strict=True)}

    def refuse_what_cannot_change(self) -> None:
        if any(row.compressed for row in (*self._moved, *self._stored_copy)):
            raise Refused(self._judge.terms([], self._target, derived=False).decompression_advice())
        if self._judge.trails[self._target].retired:
            raise Refused(f"{self._target} belongs to a library file that has been retired for good, so it stays.")

    def find_later_writes(self) -> None:
        states, later = self._judge.states, self.reversal.later
        for state in (states[id] for id in self._entry.addresses if id in states):
            if state.id != self._target or state.last_version > self._newest:
                by = f" by {named([state.author])}" if state.author and not state.is_heartbeat else ""
                later.append(f"{named([state.id])} was written after the repair, at {instant(state.last_version)}{by}.")
        if any(row.edited for row in self._stored_copy):
            later.append(f"The version of {named([self._target])} at {instant(self._newest)} was edited in place.")
        accounted = self._entry.undo_data["resident"] + sum(row.stored for row in self._moved) + len(self._stored_copy)
        if (backdated := self._older[self._target] - accounted) > 0:
            later.append(f"{named([self._target])} got {counted(backdated, 'version')} with an earlier time.")
        if blocked := sum(row.stored - row.plain - row.shifted for row in self._moved):
            self.reversal.notes.append(
                f"The old id has been written again at the very instants of {counted(blocked, 'version')}, "
                f"which therefore stay under {named([self._target])}."
            )

    def restore_repeats(self) -> None:
        if not self._entry.undo_data["collapsed"]:
            return
        versions, table = self._versions, self._versions.table
        known = [name for name in table.written if name in self._entry.undo_data["collapsed"]]
        repeats = query(
            "repeats",
            images=images.saved(table, self._entry.id, COLLAPSED, known),
            gone=self._is_free(compose("{}", self._target), 't."createdAt"'),
            free=self._is_free("t.id", 't."createdAt"'),
        )
        defaults = dict.fromkeys(name for name in table.written if name not in known)
        for id, rows in self._judge.tx.rows(query("count_repeats", repeats=repeats)):
            source, at = query("of_id", repeats=repeats, id=id), sql.Identifier("t", "createdAt")
            title = f"Restore {counted(rows, 'repeated version')}"
            self.reversal.steps += versions.insert(title, source, at, id, rows, defaults)
            self.reversal.done["restore", "repeated version"] += rows
            self.gains[id] += rows

    def drop_copy(self) -> None:
        """A copy that was edited, or whose original retention has deleted, is one of a kind, and goes to its owner."""
        if not self._stored_copy:
            return
        versions, owner, is_copy = self._versions, self._copy["id"], self._is_at(self._newest)
        edited = self._stored_copy[0].edited
        if not edited and self._has_original():
            as_appended = compose("{} AND NOT {}", is_copy, self._edited)
            self.reversal.first.append(versions.hold("the appended copy", as_appended, 1))
            of_heartbeat = self._copy["of"] != self._copy["last_version"]  # A later beat may have replaced it.
            remove = images.delete(versions.table, is_copy, COPY, only_copy=of_heartbeat)
            self.reversal.steps.append(step("Remove the appended copy", remove, 1))
            self.reversal.done["remove", "appended version"] += 1
            self.gains[self._target] -= 1
            return
        why = "The appended copy was edited" if edited else "The original of the appended copy is gone"
        self.reversal.notes.append(f"{why}, so {named([owner])} keeps the copy.")
        if owner != self._target:
            self.reversal.steps.append(versions.move(self._target, owner, 1, is_copy))
            self._count_back(owner, 1)

    def move_back(self) -> None:
        versions, steps = self._versions, self.reversal.steps
        if shifted := sum(row.shifted for row in self._moved):
            mapping = query("unshifting", moves=self._moves, free=self._free, gone=self._is_free("new_id", "new_at"))
            title = f"Find the old instant of {counted(shifted, 'version')}"
            steps.append(step(title, images.save_moves(versions.table, mapping), shifted))
        for row in self._moved:
            if row.shifted:
                steps += versions.shift(row.id, row.shifted)
            if row.plain:
                where = query("returning", reach=versions.nodes.reach, moves=self._moves, old=row.id, free=self._free)
                steps.append(versions.move(self._target, row.id, row.plain, where))
            self._count_back(row.id, row.shifted + row.plain)

    def check(self) -> None:
        versions = self._versions
        for id, older in self._older.items():
            expected = older + self.gains[id]
            count = query(
                "count", table=versions.table.sql, under=versions.under([id]), newest=self._newest, expected=expected
            )
            self.reversal.last.append(step(f"Check that {id} has {counted(expected, 'version')}", count, 1))

    def _has_original(self) -> bool:
        """A collapsed original comes back whenever its instant is still in use under the target."""
        if any(row.has_original for row in self._moved):
            return True
        is_at = self._is_at(datetime.fromisoformat(self._copy["last_version"]))
        stays = self._copy["id"] == self._target or self._copy["collapsed"]
        return bool(stays and self._judge.tx.rows(query("row", table=self._versions.table.sql, is_at=is_at)))

    def _count_back(self, id: str, rows: int) -> None:
        self.reversal.done["move back", "version"] += rows
        self.gains[id] += rows
        self.gains[self._target] -= rows

    def _is_at(self, at: datetime) -> sql.SQL:
        return self._versions.is_at(self._target, at)

    def _is_free(self, id: str | sql.Composable, at: str) -> sql.SQL:
        column = sql.SQL(id) if isinstance(id, str) else id
        return query("is_free", rows=self._versions.nodes.rows, id=column, at=sql.SQL(at))
