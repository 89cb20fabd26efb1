"""Plans the undo of a mesh repair: exactly, or around the writes that came later."""

from collections.abc import Iterator
from dataclasses import replace

from psycopg import sql

from idadmin.identity.digest import digest_id
from idadmin.identity.mesh import keys_of
from idadmin.stores.engine import images
from idadmin.stores.engine.steps import step
from idadmin.stores.errors import LaterWrites, Refused
from idadmin.stores.mesh.judge.key_rules import refusal
from idadmin.stores.mesh.repair import side_effects, statements, wording
from idadmin.stores.mesh.repair.statements import BEFORE, MIRROR, SET_ASIDE, WITHDRAWN, keyed
from idadmin.stores.mesh.schema.tables import PAYLOAD
from idadmin.stores.mesh.undo.later_writes import Since, query, read_since
from idadmin.stores.postgres.catalog import Table
from idadmin.stores.postgres.connection import Transaction
from idadmin.stores.postgres.queries import joined
from idadmin.stores.types.journal import Entry
from idadmin.stores.types.nodes import Row
from idadmin.stores.types.plans import Plan, Step
from idadmin.text.phrases import counted, write_key

Numbered = tuple[str, str, int]


def plan(tx: Transaction, entry: Entry, keep_later: bool) -> Plan:
    since = read_since(tx, entry)
    seen, later = since.seen, since.later_writes()
    if later and not keep_later:
        raise LaterWrites(
            f"Since {entry.id}, {'; '.join(later)}. An exact undo would lose that. "
            "Keeping later writes (--keep-later) puts back only what the repair moved or removed."
        )
    if reason := refusal(seen, seen.live.values(), lift=entry.action == "lift"):
        raise Refused(reason)
    reversal = Reversal(tx, since, exact=not later)
    before: list[Step] = []
    after: list[Step] = []
    if reversal.fate == "revert":
        before, after = side_effects.permission_guard(tx, since.site, seen.live[since.target])
    planned = (*before, *reversal.steps(), *reversal.mirror_steps(tx), *after)
    decisions = [reversal.exact, reversal.fate, reversal.returning, since.deleted]
    return Plan(
        action="undo",
        place=entry.place,
        address=entry.address,
        addresses=(entry.address,),
        fingerprint=digest_id("mesh", sorted(seen.live), decisions, wording.surprises(since.site)),
        sentence=reversal.sentence(),
        steps=planned,
        rows=reversal.rows,
        before=tuple(seen.row(key, shown=True) for key in sorted(seen.live)),
        after=tuple(reversal.after()),
        warnings=(
            *reversal.warnings(later),
            *([side_effects.REBUILD] if after else ()),
            *wording.surprises(since.site),
        ),
        aftercare=(wording.recycle(entry.address, "hubs ignore a lower version, and keep the key that they read"),),
    )


class Reversal:
    def __init__(self, tx: Transaction, since: Since, exact: bool) -> None:
        self.since, self.exact, self.target = since, exact, since.target
        self.table, self.histories, self.live = since.site.table, since.site.histories, since.seen.live
        survivor = since.memo["survivor"]
        self.home = (survivor[0], survivor[1]) if survivor else since.target
        self.fate = self._fate()
        # A delete goes by path, so it would have taken the removed rows too.
        self.returning = [
            key for key in sorted(since.former) if key not in (self.home, *self.live) and not since.deleted
        ]
        self.restored = [*([self.home] if self.fate == "revert" else ()), *self.returning]
        self.copies: list[Numbered] = [(*key, int(since.former[key].version or 0)) for key in self.restored]
        self.own: list[Numbered] = [
            (*self.target, new) for *key, new in since.memo["added"] if tuple(key) in self.restored
        ]
        if self.fate in ("revert", "remove"):
            self.own.append((*self.target, since.memo["version"]))
        self.present: dict[str, set[Numbered]] = {}
        self.moved: dict[str, tuple[int, int]] = {}
        for history in self.histories:
            self._count(tx, history)

    def _fate(self) -> str:
        """What becomes of the repaired row."""
        if self.since.deleted or (self.home != self.target and self.home in self.live):
            return "stay"
        if self.since.untouched:
            return "revert" if self.since.memo["survivor"] else "remove"
        return "stay" if self.home == self.target else "rekey"

    def _count(self, tx: Transaction, history: Table) -> None:
        """Retention may have pruned any version, so the counts come from what is there now."""
        wanted = statements.select(history, keyed([*self.own, *self.copies]), "namespace, id, version")
        moved = [query("count_moved", **self._runs(history))] if self.since.memo["histories"] else []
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
            columns = self.since.columns(self.table, BEFORE)
            inserting = statements.insert(
                self.table, statements.as_they_are(columns), self._former(), keyed(self.returning)
            )
            yield step("Put the removed rows back", inserting, len(self.returning))
        for history in self.histories:
            yield from self._history(history)
        yield from self._checking()

    def mirror_steps(self, tx: Transaction) -> Iterator[Step]:
        since, memo = self.since, self.since.memo
        if "mirror" in memo and self.fate == "revert" and (mirror := statements.read_mirror_site(tx)):
            former, columns = [version for *_, version in self.copies], []
            if memo["mirror"] is not None:
                former.append(memo["mirror"])
                columns = since.columns(mirror.table, MIRROR)
            yield from side_effects.restoring_mirror(
                tx, mirror, since.entry.id, self.target, columns, lifted=memo["version"], former=former
            )

    def _repaired_row(self) -> Iterator[Step]:
        table, where = self.table, keyed([self.target])
        if self.fate != "stay":
            yield step("Save the live row in the journal", images.save(table, where, BEFORE), 1)
        if self.fate == "revert":
            key = statements.key_columns(table, self.home)
            columns = [c for c in self.since.columns(table, BEFORE) if c not in key and not table.columns[c].identity]
            copies = (
                [statements.copied(statements.as_they_are(columns), self._former(), keyed([self.home]))]
                if columns
                else []
            )
            yield step("Give the row its former key and values", statements.update(table, where, key, *copies), 1)
        elif self.fate == "rekey":
            yield from map(self._following, self.histories)
            yield step(
                "Give the row its former key",
                statements.update(table, where, statements.key_columns(table, self.home)),
                1,
            )
        elif self.fate == "remove" and len(self.live) > 1:
            yield from statements.quiet_removal(self.since.site, [self.target])
        elif self.fate == "remove":
            yield step("Delete the restored row", statements.query("delete", table=table.sql, where=where), 1)

    def _following(self, history: Table) -> Step:
        own = [new for *key, new in self.since.memo["added"] if tuple(key) == self.home]
        free = self._unless_taken(history, *self.home, sql.SQL("t.version"))
        where = query(
            "later", key=keyed([self.target]), version=self.since.memo["version"], others=own, unless_taken=free
        )
        return step(
            "Move the later versions along",
            statements.update(history, where, statements.key_columns(history, self.home)),
            None,
        )

    def _history(self, history: Table) -> Iterator[Step]:
        present = self.present[str(history)]
        if copies := [key for key in self.copies if key not in present]:
            deleting = statements.query("delete", table=history.sql, where=keyed(copies))
            yield step("Delete what the trigger has just copied", deleting, None)
        if own := [key for key in self.own if key in present]:
            yield step(
                "Remove the versions that the repair wrote", images.delete(history, keyed(own), WITHDRAWN), len(own)
            )
        old = map(sql.SQL, ("run.namespace", "run.id", "t.version - run.shift"))
        free = sql.SQL("") if self.exact else sql.SQL("\n") + self._unless_taken(history, *old)
        # Those that kept their numbers go first, as they may hold the old numbers of the others.
        for rows, test, which in zip(self.moved[str(history)], ("=", "<>"), ("kept their", "got new"), strict=True):
            if rows:
                moving = query("move_back", test=sql.SQL(test), unless_taken=free, **self._runs(history))
                yield step(f"Move back the versions that {which} numbers", moving, rows if self.exact else None)
        if rows := self._set_aside(history):
            columns = self.since.columns(history, SET_ASIDE)
            saved = images.saved(history, self.since.entry.id, SET_ASIDE, columns)
            inserting = statements.insert(history, statements.as_they_are(columns), saved)
            yield step("Put back the versions that were set aside", inserting, rows if self.exact else None)

    def _checking(self) -> Iterator[Step]:
        for key in self.restored:
            columns = [name for name in self.since.columns(self.table, BEFORE) if name in (*PAYLOAD, "version")]
            where = joined([keyed([key]), statements.same_as(columns, self._former(), keyed([key]))], " AND ")
            yield step(f"Check the content under {write_key(key)}", statements.select(self.table, where), 1)
        at_path = keyed(keys_of(self.since.entry.address))
        yield step("Check how many rows the path has", statements.select(self.table, at_path), len(self.after()))

    def after(self) -> list[Row]:
        rows = {key: self.since.seen.row(key, shown=True) for key in self.live}
        if self.fate != "stay":
            repaired = rows.pop(self.target)
            if self.fate == "rekey":
                rows[self.home] = replace(repaired, key=self.home)
        rows |= {key: self.since.former[key] for key in self.restored}
        return [rows[key] for key in sorted(rows)]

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
        return images.saved(self.table, self.since.entry.id, BEFORE, self.since.columns(self.table, BEFORE))

    def _set_aside(self, history: Table) -> int:
        return self.since.saved.get((str(history), SET_ASIDE), (0, []))[0]

    def _runs(self, history: Table) -> dict[str, sql.Composable]:
        recorded = next(each for each in self.histories if each.schema == self.since.memo["histories"][0])
        moved = query("moved")
        return {"history": history.sql, "runs": statements.runs(recorded, self.since.entry.id), "moved": moved}

    @staticmethod
    def _unless_taken(history: Table, namespace: object, id_: object, version: object) -> sql.SQL:
        return query("unless_taken", history=history.sql, namespace=namespace, id=id_, version=version)
