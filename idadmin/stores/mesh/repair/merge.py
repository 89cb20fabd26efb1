"""The steps of a merge. A rekey is a merge of one key, and a restore is one without a live row."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from psycopg import sql

from idadmin.identity.mesh import Key, keys_of
from idadmin.stores.engine import images, journal, rows, step
from idadmin.stores.engine.rows import BEFORE, RESULT
from idadmin.stores.mesh.judge.columns import ColumnDiff
from idadmin.stores.mesh.judge.stored import KeyHistory, KeyState, StoredNode
from idadmin.stores.mesh.repair import statements
from idadmin.stores.mesh.repair.version_collisions import Numbering, VersionRange
from idadmin.stores.mesh.schema.tables import BOOKKEEPING, PAYLOAD, keyed
from idadmin.stores.postgres import Queries, Table, joined
from idadmin.stores.types import Step
from idadmin.text.phrases import write_key

query = Queries(__file__, "merge.sql")

# A hub that missed the notification increments its old version, and must not reach the new one soon.
HEADROOM = 1000
CREATION = ("created_date", "created_by")
SET_BY_THE_MERGE = frozenset({"namespace", "id", "path", "version", "last_modified", "last_modified_by", *CREATION})
ONLY_COPIES = query("only_copies", marked=journal.MARKED, bookkeeping=list(BOOKKEEPING), payload=list(PAYLOAD))


@dataclass(frozen=True)
class Merge:
    action: str
    described: statements.DescribedPlace
    node: StoredNode
    target: Key
    winner: KeyState  # The row or version whose content becomes current.
    numbering: Numbering
    columns: Sequence[ColumnDiff] = ()  # The columns in which the rows differ.

    @cached_property
    def version(self) -> int:
        numbers = [state.version for state in self.node.states]
        return max(*numbers, *(span.new_last or 0 for span in self.numbering.ranges), 0) + HEADROOM

    @property
    def survivor(self) -> Key | None:
        """The live row that stays."""
        return next((key for key in (self.target, self.winner.key, *self.node.live) if key in self.node.live), None)

    @cached_property
    def kept(self) -> dict[str, Key]:
        """For each column that differs, the key whose value stays."""
        return {column.name: column.kept(self.node, self.winner, self.survivor) for column in self.columns}

    @property
    def losers(self) -> list[Key]:
        return sorted(key for key in self.node.live if key != self.survivor)

    @property
    def histories(self) -> list[Table]:
        return self.described.histories if self.node.keeps_history else []

    @property
    def added(self) -> list[VersionRange]:
        return [span for span in self.numbering.ranges if span.live and not span.set_aside]

    @property
    def unsaved(self) -> list[Key]:
        """The live rows whose content only the journal will have."""
        return [key for key in sorted(self.node.live) if self.replaces(key) and not self._stays_in_history(key)]

    def _stays_in_history(self, key: Key) -> bool:
        live = self.node.live[key]
        if not live.in_history:
            return any(span.key == key for span in self.added)
        aside = (span for span in self.numbering.ranges if span.set_aside and span.key == key)
        return self.node.keeps_history and not any(span.first <= live.version <= span.last for span in aside)

    def replaces(self, key: Key) -> bool:
        """Tell whether the content of this live row differs from the kept content."""
        winner = self.node.live.get(self.winner.key)
        return winner is None or winner.digest != self.node.live[key].digest

    def moves(self, span: VersionRange) -> bool:
        return not (span.live or span.set_aside) and (span.key != self.target or span.renumbered)

    def count(self, test: Callable[[VersionRange], bool], history: Table | None = None) -> int:
        """Count the rows, of one history table or of all, in the version ranges that pass the test."""
        return sum(
            span.versions
            for span in filter(test, self.numbering.ranges)
            for table in span.tables
            if history is None or table.schema == history.schema
        )

    @property
    def rows(self) -> int:
        history = self.count(lambda span: span.set_aside or self.moves(span))
        return history + len(self.added) + max(len(self.node.live), 1)

    @property
    def undo_data(self) -> statements.UndoData:
        return statements.UndoData(
            version=self.version,
            survivor=list(self.survivor) if self.survivor else None,
            added=[[*span.key, span.new_first] for span in self.added],
            histories=[history.schema for history in self.histories],
        )

    def steps(self) -> list[Step]:
        """Move history before writing any live row, or the trigger's copies would take its primary keys."""
        return [
            statements.all_locked(self.node.live),
            *self._saving(),
            *self._moving_history(),
            *statements.delete_silently(self.described, self.losers),
            self._writing(),
            step("Save the result in the journal", images.save(self.described.table, keyed([self.target]), RESULT), 1),
            *self._checking(),
        ]

    def _saving(self) -> Iterator[Step]:
        table, live = self.described.table, sorted(self.node.live)
        if live:
            saving = images.save(table, keyed(live), BEFORE, only_copy=keyed(self.unsaved))
            yield step("Save the live rows in the journal", saving, len(live))
        if isinstance(self.winner, KeyHistory):
            version = keyed([(*self.winner.key, self.winner.version)])
            saving = images.save(self.described.catalog(self.winner.table), version, statements.SOURCE)
            yield step("Save the version that becomes current in the journal", saving, 1)
        if moves := [(key, self.target) for key in live if key != self.target]:
            yield step("Record the old keys", images.save_moves(table, statements.pairs(moves)), len(moves))

    def _moving_history(self) -> Iterator[Step]:
        if self.numbering.runs and self.count(lambda span: span.set_aside or self.moves(span)):
            recording = images.save_moves(self.histories[0], self.numbering.runs)
            yield step("Record the old and new version numbers", recording, None)
            for history in self.histories:
                yield from self._moving(history, statements.runs(self.histories[0], images.THIS_ENTRY))
        for span in self.added:
            table, history = self.described.table, self.histories[0]
            values = statements.copied_to(history, table)
            values |= {**statements.key_columns(history, self.target), "version": span.new_first}
            row = rows.select(table, keyed([span.key]), "*")
            yield step("Copy a live row to history, which lacks it", rows.insert(history, values, row), 1)

    def _moving(self, history: Table, runs: sql.Composable) -> Iterator[Step]:
        if count := self.count(lambda span: span.set_aside, history):
            deleting = images.delete(history, query("set_aside", runs=runs), statements.SET_ASIDE, only_copy=True)
            yield step("Set the colliding versions aside in the journal", deleting, count)
        common = {"history": history.sql, "namespace": self.target[0], "id": self.target[1], "runs": runs}
        # Move renumbered versions first, as the others may take the numbers that they free.
        if count := self.count(lambda span: span.renumbered, history):
            yield step("Move the versions that get new numbers", query("move", test=sql.SQL("<>"), **common), count)
        if count := self.count(lambda span: self.moves(span) and not span.renumbered, history):
            yield step("Move the versions that keep their numbers", query("move", test=sql.SQL("="), **common), count)

    def _writing(self) -> Step:
        table = self.described.table
        values = statements.key_columns(table, self.target) | statements.stamps(table, self.version)
        if self.survivor is None:
            return step("Insert the node", rows.insert(table, {**values, **self.carried}, *self._source), 1)
        copies = [rows.copied(self.carried, *self._source)] if self.carried and self.winner.key != self.survivor else []
        if self.losers and "created_date" in table.written:
            columns = [name for name in CREATION if name in table.written]
            saved = images.saved(table, images.THIS_ENTRY, BEFORE, ["namespace", "id", *columns])
            earliest = query("earliest", columns=rows.names(columns))
            copies.append(rows.copied(rows.as_they_are(columns), saved, earliest))
        copies += [
            rows.copied(rows.as_they_are(columns), *source)
            for key, columns, source in self._contributions()
            if key != self.survivor
        ]
        return step("Update the kept row in one write", rows.update(table, keyed([self.survivor]), values, *copies), 1)

    def _checking(self) -> Iterator[Step]:
        table, kept = self.described.table, keyed([self.target])
        others = keyed(key for key in keys_of(self.node.path) if key != self.target)
        content = statements.same_as([name for name in PAYLOAD if name in self.carried], *self._source)
        yield step("Check the current content", rows.select(table, joined([kept, content], " AND ")), 1)
        for key, columns, source in self._contributions():
            where = joined([kept, statements.same_as(columns, *source)], " AND ")
            yield step(f"Check the values that come from {write_key(key)}", rows.select(table, where), 1)
        yield step("Check that no other key has a live row", rows.select(table, others), 0)
        for history in self.histories:
            strays = query("strays", history=history.sql, others=others, kept=kept, version=self.version)
            yield step("Check that history has one key, and nothing above the live row", strays, 0)

    def _contributions(self) -> Iterator[tuple[Key, list[str], tuple[sql.Composable, sql.Composable]]]:
        """Yield each other live row with values to keep: its key, those columns, and its image like `_source`."""
        for key in sorted(set(self.kept.values()) - {self.winner.key}):
            columns = [name for name, kept in self.kept.items() if kept == key]
            saved = images.saved(self.described.table, images.THIS_ENTRY, BEFORE, ["namespace", "id", *columns])
            yield key, columns, (saved, keyed([key]))

    @cached_property
    def carried(self) -> dict[str, sql.Composable]:
        """The columns that come with the kept content, known or not."""
        table, origin = self.described.table, self._origin
        columns = [name for name in table.written if name not in SET_BY_THE_MERGE and not table.columns[name].identity]
        columns = [name for name in columns if self.kept.get(name, self.winner.key) == self.winner.key]
        return rows.as_they_are(name for name in columns if name in origin.written)

    @property
    def _origin(self) -> Table:
        described = self.described
        return described.catalog(self.winner.table) if isinstance(self.winner, KeyHistory) else described.table

    @cached_property
    def _source(self) -> tuple[sql.Composable, sql.Composable]:
        """The journal's images, and the condition for the one with the kept content. Its row may be gone by then."""
        label = statements.SOURCE if isinstance(self.winner, KeyHistory) else BEFORE
        return images.saved(self._origin, images.THIS_ENTRY, label, self._origin.written), keyed([self.winner.key])
