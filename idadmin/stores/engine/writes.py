"""Plans made of row writes. Each write has an inverse, so such a plan needs no undo of its own."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from psycopg import sql

from idadmin.content import Content
from idadmin.identity.digest import digest_id
from idadmin.stores import BadInput, LaterWrites, Refused
from idadmin.stores.engine import images, rows, step
from idadmin.stores.engine.rows import BEFORE, RESULT, RowKey, SavedImages, matching
from idadmin.stores.postgres import Table, Transaction, compose, describe, joined
from idadmin.stores.types import TO, Choice, Entry, Key, Option, Plan, Repair, Row, Snapshot, Step, Summary, Target
from idadmin.text.phrases import counted, instant, write_key


@dataclass(frozen=True)
class Write:
    """An insert has no `old` key, and a delete no `new` one. An update has both, and rekeys the row if they differ."""

    table: Table
    old: RowKey | None
    new: RowKey | None
    values: Mapping[str, object] = field(default_factory=dict)  # Texts, numbers, or SQL on the row `t` of `source`.
    source: sql.Composable | None = None  # A SELECT of one row. By default the old row.
    only_copy: bool = True  # The old row has values that exist nowhere else afterwards, so pruning spares its image.

    def before(self, column: str) -> sql.Composable:
        """Return the SQL of a column's value before the write."""
        if self.old is None or column not in self.table.columns:
            return sql.SQL("NULL")
        return compose("(SELECT {} FROM {} t WHERE {})", sql.Identifier(column), self.table.sql, matching(self.old))

    def after(self, column: str) -> sql.Composable:
        """Return the SQL of its value afterwards."""
        if self.new is None or column not in self._typed:
            return self.before(column) if self.new else sql.SQL("NULL")
        return compose("(SELECT {} FROM ({}) t)", self._typed[column], self._source)

    def statement(self) -> sql.SQL:
        if self.old is None:
            return rows.insert(self.table, self._typed, self._source)
        if self.new is None:
            return rows.delete(self.table, matching(self.old))
        return rows.update(self.table, matching(self.old), {}, rows.copied(self._typed, self._source))

    @property
    def _source(self) -> sql.Composable:
        return self.source or (rows.select(self.table, matching(self.old), "*") if self.old else sql.SQL("SELECT"))

    @cached_property
    def _typed(self) -> dict[str, sql.Composable]:
        """An update sets only those parts of the key that change."""
        old, key, columns = self.old or {}, self.new or {}, self.table.columns
        values = {**self.values, **key}
        changing = [name for name in values if name not in old or old[name] != key.get(name)]
        return {name: compose("({})::{}", values[name], sql.SQL(columns[name].type)) for name in changing}


class Effects(NamedTuple):
    steps: Sequence[Step]
    warnings: Sequence[str] = ()
    follow_up: Sequence[str] = ()


class Writer(Protocol):
    """How a kind of store writes rows, given what its triggers and its application do."""

    shown: dict[str, str]  # The columns that hold a Row's `type`, `version`, `written`, `author` and `content`.

    def locate(self, table: Table, key: RowKey) -> tuple[Target, Key]: ...

    def lock(self, table: Table, key: RowKey) -> sql.Composable: ...

    def perform(self, tx: Transaction, writes: Sequence[Write], undoing: Entry | None) -> Effects:
        """Return the steps of these writes. For an undo, they also remove what the triggers added."""


class Shown(NamedTuple):
    """The rows for a plan's summary."""

    before: tuple[Row, ...]
    after: tuple[Row, ...]
    reverted: tuple[Snapshot, Snapshot] | None = None

    @classmethod
    def of(cls, before: Row, after: Row, now: Snapshot, then: Snapshot) -> "Shown":
        """Show a row that goes back from one version to another."""
        before = replace(before, content=now.content, columns=now.columns)
        return cls((before,), (replace(after, content=then.content, columns=then.columns),), (now, then))


def plan(
    tx: Transaction,
    writer: Writer,
    repair: Repair,
    action: str,
    sentence: str,
    writes: Sequence[Write],
    shown: Shown | None = None,
    fingerprint: str = "",
) -> Plan:
    """The first write says where the node is afterwards. The plan goes stale when any of its rows changes.

    An action that has read the rows anyway saves those reads by giving what is `shown`, and its own `fingerprint`.
    """
    key = writer.locate(writes[0].table, writes[0].new or writes[0].old or {})[1]
    if repair.key(TO) not in (None, key):
        raise BadInput(f"This {action} leaves the node under {write_key(key)}, and cannot give it another key.")
    recorded = [{"table": [w.table.schema, w.table.name], "old": w.old, "new": w.new} for w in writes]
    if not fingerprint:
        digests = tx.each(*(rows.select(w.table, matching(w.old), "md5(ROW(t.*)::text)") for w in writes if w.old))
        fingerprint = digest_id("rows", recorded, digests, [write.statement().as_string() for write in writes])
    saving = [
        step("Save the result in the journal", images.save(write.table, matching(write.new), RESULT), 1)
        for write in writes
        if write.new
    ]
    effects = writer.perform(tx, writes, None)
    keys = [(write.table, each) for write in writes for each in (write.new, write.old) if each]
    return Plan(
        action=action,
        targets=tuple(dict.fromkeys(writer.locate(*each)[0] for each in keys)),
        steps=(*_lock_and_save(writer, writes), *effects.steps, *saving),
        rows=len(writes),
        fingerprint=fingerprint,
        summary=_summary(sentence, effects, shown or _read_shown(tx, writer, writes, repair.shown)),
        choices=(Choice(TO, key, (Option(key, ("It is the node's key afterwards.",)),)),),
        undo_data={"writes": recorded},
    )


def plan_undo(tx: Transaction, writer: Writer, entry: Entry, recorded: Sequence[Any], keep_later: bool) -> Plan:
    """Replay the inverses, last first. With `keep_later`, a row that was written since stays as it is."""
    tables, saved = describe(tx, [tuple(each["table"]) for each in recorded]), SavedImages(tx, entry.id)
    inverses, checks, later = [], [], []
    for each in reversed(recorded):
        if (table := tables.get(tuple(each["table"]))) is None:
            raise Refused(f"The table {'.'.join(each['table'])} is gone, so {entry.id} cannot be undone.")
        inverse = _inverse(table, each["old"], each["new"], saved)
        if change := _later_write(tx, writer, entry, inverse):
            later.append(change)
            continue
        if later and inverse.new is None:  # This inserted row may be all that is left of what a kept write replaced.
            continue
        inverses.append(inverse)
        if inverse.old:
            unchanged = rows.changed_since(entry.id, table, inverse.old)
            checks.append(step("Check that the row is as the repair left it", unchanged, 0))
    if later and not keep_later:
        raise LaterWrites(f"Since {entry.id}, {'; '.join(later)}. An exact undo would lose that.")
    what = f"put {counted(len(inverses), 'row')} back" if inverses else "leave the later writes as they are"
    sentence = f"Undo the {entry.action} of {entry.address}: {what}."
    kept = [f"This undo is not exact. It keeps what happened since: {'; '.join(later)}."] if later else []
    effects = writer.perform(tx, inverses, entry)
    steps = (*_lock_and_save(writer, inverses, checks), *effects.steps)
    fingerprint = digest_id("rows", [(each.old, each.new) for each in inverses], effects.warnings)
    effects = effects._replace(warnings=[*kept, *effects.warnings])
    summary = _summary(sentence, effects, _read_shown(tx, writer, inverses, shown=True))
    return Plan("undo", entry.targets, steps, len(inverses), fingerprint, summary)


def _lock_and_save(writer: Writer, writes: Sequence[Write], checks: Sequence[Step] = ()) -> Iterator[Step]:
    existing = [(write, write.old) for write in writes if write.old]
    for write, key in existing:
        yield step("Lock the row", writer.lock(write.table, key), 1)
    yield from checks
    for write, key in existing:
        yield step("Save the row in the journal", images.save(write.table, matching(key), BEFORE, write.only_copy), 1)


def _summary(sentence: str, effects: Effects, shown: Shown) -> Summary:
    return Summary(sentence, tuple(effects.warnings), tuple(effects.follow_up), **shown._asdict())


def _read_shown(tx: Transaction, writer: Writer, writes: Sequence[Write], shown: bool) -> Shown:
    before = [_row(tx, writer, write.table, write.old, write.before, shown) for write in writes if write.old]
    after = [_row(tx, writer, write.table, write.new, write.after, shown) for write in writes if write.new]
    return Shown(tuple(before), tuple(after))


def _inverse(table: Table, old: RowKey | None, new: RowKey | None, saved: SavedImages) -> Write:
    if old is None:
        return Write(table, new, None, only_copy=False)
    columns = [name for name in saved.columns(table, BEFORE) if not (new and table.columns[name].identity)]
    image = compose("SELECT * FROM ({}) t WHERE {}", saved.select(table, BEFORE), matching(old))
    return Write(table, new, old, rows.as_they_are(columns), image, only_copy=False)


def _later_write(tx: Transaction, writer: Writer, entry: Entry, inverse: Write) -> str:
    """Return what keeps this inverse from being exact, if anything does."""
    table, left, former = inverse.table, inverse.old, inverse.new
    if former and former != left and tx.rows(rows.select(table, matching(former))):
        return f"{write_key(writer.locate(table, former)[1])} was written again in {table}"
    if left is None:
        return ""
    key = write_key(writer.locate(table, left)[1])
    present, changed = tx.each(rows.select(table, matching(left)), rows.changed_since(entry.id, table, left))
    if not (present and changed):
        return "" if present else f"the row under {key} was deleted"
    row = _row(tx, writer, table, left, inverse.before, shown=False)
    facts = [row.version and f"version {row.version}", row.author and f"by {row.author}", instant(row.written)]
    columns = ", ".join(each.name for each in changed)
    return f"the row under {key} was changed in {columns} ({', '.join(filter(None, facts))})"


def _row(
    tx: Transaction, writer: Writer, table: Table, key: RowKey, value: Callable[[str], sql.Composable], shown: bool
) -> Row:
    columns = {name: column for name, column in writer.shown.items() if shown or name != "content"}
    types = {name: sql.SQL("timestamptz" if name == "written" else "text") for name in columns}
    selected = (compose("{}::{} AS {}", value(columns[name]), types[name], sql.Identifier(name)) for name in columns)
    [found] = tx.rows(compose("SELECT {}", joined(selected)))
    fields = {name: each for name, each in zip(columns, found, strict=True) if each is not None}
    content = Content(fields.pop("content", None)) if "content" in columns else None
    target, parts = writer.locate(table, key)
    return Row(*target, parts, content=content, **fields)
