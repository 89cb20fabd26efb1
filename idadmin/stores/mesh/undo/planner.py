"""Plan the undo of a repair: exactly, or keeping the writes that came later."""

from collections.abc import Iterator
from dataclasses import replace

from psycopg import sql

from idadmin.identity.digest import digest_id
from idadmin.identity.mesh import keys_of
from idadmin.stores import LaterWrites, Refused
from idadmin.stores.engine import images, rows, step, writes
from idadmin.stores.engine.rows import BEFORE
from idadmin.stores.mesh.judge.preconditions import refusal
from idadmin.stores.mesh.repair import statements, wording
from idadmin.stores.mesh.repair.writer import MeshWriter
from idadmin.stores.mesh.schema.tables import PAYLOAD, keyed, split_place
from idadmin.stores.mesh.undo.later_writes import ChangesSinceRepair
from idadmin.stores.postgres import Queries, Table, Transaction, joined
from idadmin.stores.types import REVERT, Entry, Plan, Row, Step, Summary, Undo
from idadmin.text.phrases import counted, write_key

query = Queries(__file__, "planner.sql")

VersionKey = tuple[str, str, int]


def plan_undo(tx: Transaction, entry: Entry, request: Undo) -> Plan:
    """A merge moves histories back, and any other action has row writes to invert."""
    tx.queue(statements.BY_KEY)
    recorded = entry.undo_data.get("writes")
    if recorded is None and entry.action == "lift":  # 0.1.0 saved the same images, but listed no writes.
        key = dict(zip(("namespace", "id"), entry.target or (), strict=True))
        recorded = [{"table": split_place(entry.place), "old": key, "new": key}]
    if recorded is None:
        return _plan_merge(tx, entry, request)
    return writes.plan_undo(tx, MeshWriter(reverts=entry.action == REVERT), entry, recorded, request.keep_later)


def _plan_merge(tx: Transaction, entry: Entry, request: Undo) -> Plan:
    changes = ChangesSinceRepair(tx, entry, request.shown)
    node, later = changes.node, changes.later_writes()
    if later and not request.keep_later:
        raise LaterWrites(f"Since {entry.id}, {'; '.join(later)}. An exact undo would lose that.")
    if reason := refusal(node, node.live.values()):
        raise Refused(reason)
    builder = UndoBuilder(tx, changes, exact=not later)
    decisions = [builder.exact, builder.row_action, builder.reinserted, changes.deleted]
    summary = Summary(
        sentence=builder.sentence(),
        warnings=(*builder.warnings(later), *wording.surprises(changes.described)),
        follow_up=(wording.recycle(entry.address, "hubs ignore a lower version, and keep the key that they read"),),
        before=tuple(node.row(key, shown=True) for key in sorted(node.live)),
        after=tuple(builder.after()),
    )
    fingerprint = digest_id("mesh", sorted(node.live), decisions, wording.surprises(changes.described))
    return Plan("undo", entry.targets, tuple(builder.steps()), builder.rows, fingerprint, summary)


class UndoBuilder:
    def __init__(self, tx: Transaction, changes: ChangesSinceRepair, exact: bool) -> None:
        self.changes, self.exact, self.target = changes, exact, changes.target
        self.table, self.histories, self.live = changes.described.table, changes.described.histories, changes.node.live
        survivor = changes.undo_data["survivor"]
        self.original_key = (survivor[0], survivor[1]) if survivor else changes.target
        self.row_action = self._row_action()
        # A delete goes by path, so it would have taken the removed rows too.
        former = [] if changes.deleted else sorted(changes.former)
        self.reinserted = [key for key in former if key not in (self.original_key, *self.live)]
        self.restored = [*([self.original_key] if self.row_action == "revert" else ()), *self.reinserted]
        self.copies: list[VersionKey] = [(*key, int(changes.former[key].version or 0)) for key in self.restored]
        self.versions_added: list[VersionKey] = [
            (*self.target, new) for *key, new in changes.undo_data["added"] if tuple(key) in self.restored
        ]
        if self.row_action in ("revert", "remove"):
            self.versions_added.append((*self.target, changes.undo_data["version"]))
        self.present: dict[str, set[VersionKey]] = {}
        self.moved: dict[str, tuple[int, int]] = {}
        for history in self.histories:
            self._count(tx, history)

    def _row_action(self) -> str:
        """Decide what happens to the repaired row: stay, revert, remove or rekey."""
        if self.changes.deleted or (self.original_key != self.target and self.original_key in self.live):
            return "stay"
        if not self.changes.changed:
            return "revert" if self.changes.undo_data["survivor"] else "remove"
        return "stay" if self.original_key == self.target else "rekey"

    def _count(self, tx: Transaction, history: Table) -> None:
        """Count what is there now, as retention may have pruned any version."""
        wanted = rows.select(history, keyed([*self.versions_added, *self.copies]), "namespace, id, version")
        moved = [query("count_moved", **self._runs(history))] if self.changes.undo_data["histories"] else []
        present, *counts = tx.each(wanted, *moved)
        self.present[str(history)] = set(map(tuple, present))
        self.moved[str(history)] = counts[0][0] if counts else (0, 0)

    @property
    def versions(self) -> int:
        return sum(map(sum, self.moved.values())) + sum(map(self._set_aside, self.histories))

    @property
    def rows(self) -> int:
        withdrawn = sum(len(present.intersection(self.versions_added)) for present in self.present.values())
        return self.versions + withdrawn + len(self.reinserted) + (self.row_action != "stay")

    def steps(self) -> Iterator[Step]:
        """Write live rows first, so that the trigger's copies can be deleted before history moves back."""
        yield statements.all_locked(self.live)
        yield from self._repaired_row()
        if self.reinserted:
            columns = self.changes.saved.columns(self.table, BEFORE)
            inserting = rows.insert(self.table, rows.as_they_are(columns), self._former(), keyed(self.reinserted))
            yield step("Reinsert the removed rows", inserting, len(self.reinserted))
        for history in self.histories:
            yield from self._history(history)
        yield from self._checking()

    def _repaired_row(self) -> Iterator[Step]:
        table, where = self.table, keyed([self.target])
        key = statements.key_columns(table, self.original_key)
        if self.row_action != "stay":
            yield step("Save the live row in the journal", images.save(table, where, BEFORE), 1)
        if self.row_action == "revert":
            saved = self.changes.saved.columns(table, BEFORE)
            values = rows.as_they_are(name for name in saved if name not in key and not table.columns[name].identity)
            copies = [rows.copied(values, self._former(), keyed([self.original_key]))] if values else []
            yield step("Restore the row's former key and values", rows.update(table, where, key, *copies), 1)
        elif self.row_action == "rekey":
            yield from map(self._move_later, self.histories)
            yield step("Restore the row's former key", rows.update(table, where, key), 1)
        elif self.row_action == "remove" and len(self.live) > 1:
            yield from statements.delete_silently(self.changes.described, [self.target])
        elif self.row_action == "remove":
            yield step("Delete the restored row", rows.delete(table, where), 1)

    def _move_later(self, history: Table) -> Step:
        data, old = self.changes.undo_data, self.original_key
        added = [new for *key, new in data["added"] if tuple(key) == old]
        versions = {"key": keyed([self.target]), "version": data["version"], "others": added}
        where = query("later", history=history.sql, old=joined(old), **versions)
        moving = rows.update(history, where, statements.key_columns(history, old))
        return step("Move the later versions to the former key", moving, None)

    def _history(self, history: Table) -> Iterator[Step]:
        present = self.present[str(history)]
        if copies := [key for key in self.copies if key not in present]:
            yield step("Delete the trigger's copies from history", rows.delete(history, keyed(copies)), None)
        if added := [key for key in self.versions_added if key in present]:
            deleting = images.delete(history, keyed(added), statements.WITHDRAWN)
            yield step("Remove the versions that the repair wrote", deleting, len(added))
        # Move the versions that kept their numbers first, as they may hold the old numbers of the others.
        for count, test, which in zip(self.moved[str(history)], ("=", "<>"), ("kept their", "got new"), strict=True):
            if count:
                moving = query("move_back", test=sql.SQL(test), exact=self.exact, **self._runs(history))
                yield step(f"Move back the versions that {which} numbers", moving, count if self.exact else None)
        if count := self._set_aside(history):
            columns = self.changes.saved.columns(history, statements.SET_ASIDE)
            saved = self.changes.saved.select(history, statements.SET_ASIDE)
            inserting = rows.insert(history, rows.as_they_are(columns), saved)
            yield step("Reinsert the versions that were set aside", inserting, count if self.exact else None)

    def _checking(self) -> Iterator[Step]:
        for key in self.restored:
            columns = [name for name in self.changes.saved.columns(self.table, BEFORE) if name in (*PAYLOAD, "version")]
            where = joined([keyed([key]), statements.same_as(columns, self._former(), keyed([key]))], " AND ")
            yield step(f"Check the content under {write_key(key)}", rows.select(self.table, where), 1)
        at_path = keyed(keys_of(self.changes.entry.address))
        yield step("Check how many rows the path has", rows.select(self.table, at_path), len(self.after()))

    def after(self) -> list[Row]:
        live = {key: self.changes.node.row(key, shown=True) for key in self.live}
        if self.row_action != "stay":
            repaired = live.pop(self.target)
            if self.row_action == "rekey":
                live[self.original_key] = replace(repaired, key=self.original_key)
        live |= {key: self.changes.former[key] for key in self.restored}
        return [live[key] for key in sorted(live)]

    def sentence(self) -> str:
        entry = self.changes.entry
        row = {
            "revert": f"give the row under {write_key(self.original_key)} its former values",
            "rekey": f"move the row back to {write_key(self.original_key)}, with what was written since",
            "remove": "delete the restored row",
            "stay": "leave the later writes as they are",
        }[self.row_action]
        parts = [row, *(f"put back the row under {write_key(key)}" for key in self.reinserted)]
        if self.versions:
            parts.append(f"return {counted(self.versions, 'version')} of history to the old key and number")
        return f"Undo the {entry.action} of {entry.address}: {'; '.join(parts)}."

    def warnings(self, later: list[str]) -> Iterator[str]:
        if later:
            yield f"This undo is not exact. It keeps what happened since: {'; '.join(later)}."
        if later and self.versions:
            yield "A version whose old key and number a later write has taken stays where the repair put it."
        left = [key for key in sorted(self.changes.former) if key not in (self.original_key, *self.reinserted)]
        for key in sorted(self.changes.former) if self.changes.deleted else left:
            why = "the path was deleted since" if self.changes.deleted else "a later write has that key"
            yield f"The former row under {write_key(key)} stays in the journal, because {why}."

    def _former(self) -> sql.SQL:
        return self.changes.saved.select(self.table, BEFORE)

    def _set_aside(self, history: Table) -> int:
        return self.changes.saved.count(history, statements.SET_ASIDE)

    def _runs(self, history: Table) -> dict[str, sql.Composable]:
        recorded = next(each for each in self.histories if each.schema == self.changes.undo_data["histories"][0])
        return {"history": history.sql, "runs": statements.runs(recorded, self.changes.entry.id)}
