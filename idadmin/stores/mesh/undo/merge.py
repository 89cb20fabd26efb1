"""Plans the undo of a merge, a rekey or a restore: exactly, or around the writes that came later."""

from collections.abc import Iterator
from dataclasses import replace

from psycopg import sql

from idadmin.identity.digest import digest_id
from idadmin.identity.mesh import keys_of
from idadmin.stores.engine import images, rows
from idadmin.stores.engine.rows import BEFORE
from idadmin.stores.engine.steps import step
from idadmin.stores.errors import LaterWrites, Refused
from idadmin.stores.mesh.judge.key_rules import refusal
from idadmin.stores.mesh.repair import statements, wording
from idadmin.stores.mesh.repair.statements import SET_ASIDE, WITHDRAWN, keyed
from idadmin.stores.mesh.schema.tables import PAYLOAD
from idadmin.stores.mesh.undo.later_writes import Since, query, read_since
from idadmin.stores.postgres.catalog import Table
from idadmin.stores.postgres.connection import Transaction
from idadmin.stores.postgres.queries import joined
from idadmin.stores.types.journal import Entry
from idadmin.stores.types.nodes import Row
from idadmin.stores.types.plans import Plan, Step, Summary
from idadmin.text.phrases import counted, write_key

Numbered = tuple[str, str, int]


def plan(tx: Transaction, entry: Entry, keep_later: bool) -> Plan:
    since = read_since(tx, entry)
    seen, later = since.seen, since.later_writes()
    if later and not keep_later:
        raise LaterWrites(f"Since {entry.id}, {'; '.join(later)}. An exact undo would lose that.")
    if reason := refusal(seen, seen.live.values()):
        raise Refused(reason)
    reversal = Reversal(tx, since, exact=not later)
    decisions = [reversal.exact, reversal.fate, reversal.returning, since.deleted]
    summary = Summary(
        sentence=reversal.sentence(),
        warnings=(*reversal.warnings(later), *wording.surprises(since.site)),
        follow_up=(wording.recycle(entry.address, "hubs ignore a lower version, and keep the key that they read"),),
        before=tuple(seen.row(key, shown=True) for key in sorted(seen.live)),
        after=tuple(reversal.after()),
    )
    fingerprint = digest_id("mesh", sorted(seen.live), decisions, wording.surprises(since.site))
    return Plan("undo", entry.targets, tuple(reversal.steps()), reversal.rows, fingerprint, summary)


class Reversal:
    def __init__(self, tx: Transaction, since: Since, exact: bool) -> None:
        self.since, self.exact, self.target = since, exact, since.target
        self.table, self.histories, self.live = since.site.table, since.site.histories, since.seen.live
        survivor = since.undo_data["survivor"]
        self.home = (survivor[0], survivor[1]) if survivor else since.target
        self.fate = self._fate()
        # A delete goes by path, so it would have taken the removed rows too.
        self.returning = [
            key for key in sorted(since.former) if key not in (self.home, *self.live) and not since.deleted
        ]
        self.restored = [*([self.home] if self.fate == "revert" else ()), *self.returning]
        self.copies: list[Numbered] = [(*key, int(since.former[key].version or 0)) for key in self.restored]
        self.own: list[Numbered] = [
            (*self.target, new) for *key, new in since.undo_data["added"] if tuple(key) in self.restored
        ]
        if self.fate in ("revert", "remove"):
            self.own.append((*self.target, since.undo_data["version"]))
        self.present: dict[str, set[Numbered]] = {}
        self.moved: dict[str, tuple[int, int]] = {}
        for history in self.histories:
            self._count(tx, history)

    def _fate(self) -> str:
        """What becomes of the repaired row."""
        if self.since.deleted or (self.home != self.target and self.home in self.live):
            return "stay"
        if self.since.untouched:
            return "revert" if self.since.undo_data["survivor"] else "remove"
        return "stay" if self.home == self.target else "rekey"

    def _count(self, tx: Transaction, history: Table) -> None:
        """Retention may have pruned any version, so the counts come from what is there now."""
        wanted = rows.select(history, keyed([*self.own, *self.copies]), "namespace, id, version")
        moved = [query("count_moved", **self._runs(history))] if self.since.undo_data["histories"] else []
        present, *counts = tx.each(wanted, *moved)
        self.present[str(history)] = set(map(tuple, present))
        self.moved[str(history)] = counts[0][0] if counts else (0, 0)

    @property
    def versions(self) -> int:
        return sum(map(sum, self.moved.values())) + sum(map(self._set_aside, self.histories))

    @property
    def rows(self) -> int:
        withdrawn = sum(len(present.intersection(self.own)) for present in self.present.values())
        return self.versions + withdrawn + len(self.returning) + (self.fate != "stay")

    def steps(self) -> Iterator[Step]:
        """Live rows go first, so that what the trigger copies can be told from history and removed before it moves."""
        yield statements.all_locked(self.live)
        yield from self._repaired_row()
        if self.returning:
            columns = self.since.saved.columns(self.table, BEFORE)
            inserting = rows.insert(self.table, rows.as_they_are(columns), self._former(), keyed(self.returning))
            yield step("Put the removed rows back", inserting, len(self.returning))
        for history in self.histories:
            yield from self._history(history)
        yield from self._checking()

    def _repaired_row(self) -> Iterator[Step]:
        table, where = self.table, keyed([self.target])
        if self.fate != "stay":
            yield step("Save the live row in the journal", images.save(table, where, BEFORE), 1)
        if self.fate == "revert":
            key = statements.key_columns(table, self.home)
            columns = [
                c for c in self.since.saved.columns(table, BEFORE) if c not in key and not table.columns[c].identity
            ]
            copies = [rows.copied(rows.as_they_are(columns), self._former(), keyed([self.home]))] if columns else []
            yield step("Give the row its former key and values", rows.update(table, where, key, *copies), 1)
        elif self.fate == "rekey":
            yield from map(self._following, self.histories)
            yield step(
                "Give the row its former key",
                rows.update(table, where, statements.key_columns(table, self.home)),
                1,
            )
        elif self.fate == "remove" and len(self.live) > 1:
            yield from statements.quiet_removal(self.since.site, [self.target])
        elif self.fate == "remove":
            yield step("Delete the restored row", rows.delete(table, where), 1)

    def _following(self, history: Table) -> Step:
        own = [new for *key, new in self.since.undo_data["added"] if tuple(key) == self.home]
        free = self._unless_taken(history, *self.home, sql.SQL("t.version"))
        where = query(
            "later", key=keyed([self.target]), version=self.since.undo_data["version"], others=own, unless_taken=free
        )
        return step(
            "Move the later versions along",
            rows.update(history, where, statements.key_columns(history, self.home)),
            None,
        )

    def _history(self, history: Table) -> Iterator[Step]:
        present = self.present[str(history)]
        if copies := [key for key in self.copies if key not in present]:
            deleting = rows.delete(history, keyed(copies))
            yield step("Delete what the trigger has just copied", deleting, None)
        if own := [key for key in self.own if key in present]:
            yield step(
                "Remove the versions that the repair wrote", images.delete(history, keyed(own), WITHDRAWN), len(own)
            )
        old = map(sql.SQL, ("run.namespace", "run.id", "t.version - run.shift"))
        free = sql.SQL("") if self.exact else sql.SQL("\n") + self._unless_taken(history, *old)
        # Those that kept their numbers go first, as they may hold the old numbers of the others.
        for count, test, which in zip(self.moved[str(history)], ("=", "<>"), ("kept their", "got new"), strict=True):
            if count:
                moving = query("move_back", test=sql.SQL(test), unless_taken=free, **self._runs(history))
                yield step(f"Move back the versions that {which} numbers", moving, count if self.exact else None)
        if count := self._set_aside(history):
            columns = self.since.saved.columns(history, SET_ASIDE)
            saved = self.since.saved.select(history, SET_ASIDE)
            inserting = rows.insert(history, rows.as_they_are(columns), saved)
            yield step("Put back the versions that were set aside", inserting, count if self.exact else None)

    def _checking(self) -> Iterator[Step]:
        for key in self.restored:
            columns = [name for name in self.since.saved.columns(self.table, BEFORE) if name in (*PAYLOAD, "version")]
            where = joined([keyed([key]), statements.same_as(columns, self._former(), keyed([key]))], " AND ")
            yield step(f"Check the content under {write_key(key)}", rows.select(self.table, where), 1)
        at_path = keyed(keys_of(self.since.entry.address))
        yield step("Check how many rows the path has", rows.select(self.table, at_path), len(self.after()))

    def after(self) -> list[Row]:
        live = {key: self.since.seen.row(key, shown=True) for key in self.live}
        if self.fate != "stay":
            repaired = live.pop(self.target)
            if self.fate == "rekey":
                live[self.home] = replace(repaired, key=self.home)
        live |= {key: self.since.former[key] for key in self.restored}
        return [live[key] for key in sorted(live)]

    def sentence(self) -> str:
        entry = self.since.entry
        row = {
            "revert": f"give the row under {write_key(self.home)} its former values",
            "rekey": f"move the row back to {write_key(self.home)}, with what was written since",
            "remove": "delete the restored row",
            "stay": "leave the later writes as they are",
        }[self.fate]
        parts = [row, *(f"put back the row under {write_key(key)}" for key in self.returning)]
        if self.versions:
            parts.append(f"return {counted(self.versions, 'version')} of history to the old key and number")
        return f"Undo the {entry.action} of {entry.address}: {'; '.join(parts)}."

    def warnings(self, later: list[str]) -> Iterator[str]:
        if later:
            yield f"This undo is not exact. It keeps what happened since: {'; '.join(later)}."
        if later and self.versions:
            yield "A version whose old key and number a later write has taken stays where the repair put it."
        left = [key for key in sorted(self.since.former) if key not in (self.home, *self.returning)]
        for key in sorted(self.since.former) if self.since.deleted else left:
            why = "the path was deleted since" if self.since.deleted else "a later write has that key"
            yield f"The former row under {write_key(key)} stays in the journal, because {why}."

    def _former(self) -> sql.SQL:
        return self.since.saved.select(self.table, BEFORE)

    def _set_aside(self, history: Table) -> int:
        return self.since.saved.count(history, SET_ASIDE)

    def _runs(self, history: Table) -> dict[str, sql.Composable]:
        recorded = next(each for each in self.histories if each.schema == self.since.undo_data["histories"][0])
        moved = query("moved")
        return {"history": history.sql, "runs": statements.runs(recorded, self.since.entry.id), "moved": moved}

    @staticmethod
    def _unless_taken(history: Table, namespace: object, id_: object, version: object) -> sql.SQL:
        return query("unless_taken", history=history.sql, namespace=namespace, id=id_, version=version)
