"""Sums up what a batch would change. It is read from the store each time, because idadmin's state keeps no content."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from time import monotonic
from typing import NamedTuple

from idadmin.batching import batched
from idadmin.content import Diff, diff
from idadmin.content.partial import common_length
from idadmin.repairs import service
from idadmin.repairs.batch.item import check
from idadmin.repairs.models import Batch, Item
from idadmin.stores import PAGE_SIZE, Refused, Store, StoreError, TimedOut
from idadmin.stores.types import Plan, Row
from idadmin.text.phrases import counted

MOST_ITEMS = 5000
MOST_FIELDS = 20
MOST_VALUES = 3  # Lines for one field.
LONGEST_VALUE = 80
ABSENT = "absent"
POSITION = re.compile(r"\[\d+(→\d+|…)?\]")

COMES_BACK = "Deleted now, and brought back"
STAYS = "The current content stays as it is"
NOT_TAKEN = "Another key has different content, which is not taken"
PARTLY = "Too large to compare in full"
WARNED = "The plan has a warning"
TOO_SLOW = "Took too long to compare"

Values = tuple[str, str]  # Before and after, masked.


class Change(NamedTuple):
    field: str
    before: str
    after: str
    nodes: int
    example: Item
    varies: bool = False  # The values are only those of the example.

    def __str__(self) -> str:
        values, nodes = f"{self.before} → {self.after}", counted(self.nodes, "node")
        return (
            f"{self.field}: various values in {nodes}, such as {values}"
            if self.varies
            else f"{self.field}: {values} in {nodes}"
        )


class Note(NamedTuple):
    text: str
    nodes: int
    example: Item

    def __str__(self) -> str:
        return f"{self.text}: {counted(self.nodes, 'node')}"


@dataclass(frozen=True)
class Changes:
    total: int  # Items that are still to run.
    compared: int
    fields: list[Change] = field(default_factory=list)  # Those of the most nodes first.
    more_fields: int = 0
    notes: list[Note] = field(default_factory=list)
    problem: str = ""  # Why the store could not be read to the end.

    @property
    def is_complete(self) -> bool:
        return self.compared == self.total

    @property
    def extent(self) -> str:
        if self.is_complete:
            return f"Compared {'its one node' if self.total == 1 else f'all {self.total:,} nodes'}."
        return (
            f"Compared {self.compared:,} of {counted(self.total, 'node')}, picked at random. "
            "The counts are of those alone, and the others may change in other ways."
        )


def summarize(store: Store, batch: Batch, seconds: float) -> Changes:
    """Plan items for about this long. They come in a shuffled order, so that a part can stand for the whole."""
    ids, deadline = list(batch.unfinished().values_list("id", flat=True)), monotonic() + seconds
    tally, problem = _Tally(), ""
    sample = random.Random(batch.id).sample(ids, min(len(ids), MOST_ITEMS))
    try:
        for item in _items(sample):
            tally.add(store, item, batch.follow_writes)
            if monotonic() > deadline:
                break
    except StoreError as error:
        problem = str(error)
    return tally.changes(len(ids), problem)


def _items(ids: list[int]) -> Iterator[Item]:
    for part in batched(ids, PAGE_SIZE):
        yield from map(Item.objects.in_bulk(part).__getitem__, part)


class _Tally:
    def __init__(self) -> None:
        self._compared = 0
        self._fields: dict[str, dict[Values, list[Item]]] = defaultdict(lambda: defaultdict(list))
        self._notes: dict[str, list[Item]] = defaultdict(list)

    def add(self, store: Store, item: Item, follow_writes: bool) -> None:
        try:
            plan = service.preview_item(store, item.request)
            check(store, item, follow_writes, plan)
        except Refused as refusal:
            # Without its address, one refusal is the same for many.
            notes = [f"Would be skipped ({str(refusal).replace(item.address, 'the node').removesuffix('.')})"]
        except TimedOut:
            notes = [TOO_SLOW]
        else:
            changed, notes = _compare(plan)
            for name, values in changed:
                self._fields[name][values].append(item)
        for note in notes:
            self._notes[note].append(item)
        self._compared += 1

    def changes(self, total: int, problem: str) -> Changes:
        nodes = Counter({name: _distinct(*values.values()) for name, values in sorted(self._fields.items())})
        fields = [line for name, _ in nodes.most_common(MOST_FIELDS) for line in _lines(name, self._fields[name])]
        notes = sorted((Note(text, len(items), items[0]) for text, items in self._notes.items()), key=_most_nodes)
        if rest := notes[MOST_FIELDS:]:
            notes[MOST_FIELDS:] = [
                Note("Other remarks", _distinct(*(self._notes[n.text] for n in rest)), rest[0].example)
            ]
        return Changes(total, self._compared, fields, max(0, len(nodes) - MOST_FIELDS), notes, problem)


def _compare(plan: Plan) -> tuple[set[tuple[str, Values]], list[str]]:
    """Compare what a reader of the kept key gets now, or else of the newest key, with what they get afterwards."""
    summary = plan.summary
    live = [row for row in summary.before if not row.deleted]
    live.sort(key=lambda row: (row.key == plan.key(), row.written.timestamp() if row.written else 0))
    after = next((row for row in summary.after if row.key == plan.key()), None)
    notes = [WARNED] if summary.warnings else []
    if not (live and after):
        return set(), [*notes, COMES_BACK] if after and not after.deleted else notes
    *others, before = live
    content, columns = _diff(before, after), before.columns.diff(after.columns)
    changed = {*_rows(content), *((f"{name} (column)", values) for name, values in _rows(columns))}
    for each in summary.differences:
        values = dict(each.values)
        if before.key in values and values[before.key] != values[each.kept]:
            changed.add((f"{each.column} (column)", (values[before.key] or ABSENT, values[each.kept] or ABSENT)))
    if content is None or content.cut:
        notes.append(PARTLY)
    elif not content.changes:
        notes.append(STAYS)
    if any((other := _diff(row, after)) and other.changes for row in others):
        notes.append(NOT_TAKEN)
    return changed, notes


def _diff(before: Row, after: Row) -> Diff | None:
    return diff(before.content, after.content, root="") if before.content and after.content else None


def _rows(found: Diff | None) -> Iterator[tuple[str, Values]]:
    for row in (row for run in (found.runs if found else ()) if not run.equal for row in run.rows):
        if row.change != "unread":
            before, after = (side.text if side else ABSENT for side in (row.left, row.right))
            yield POSITION.sub("[…]", row.path) or "the whole content", (before, after)


def _lines(name: str, by_values: dict[Values, list[Item]]) -> list[Change]:
    """The commonest values get a line each, and the rest share one."""
    ranked = sorted(by_values.items(), key=lambda each: (-len(each[1]), each[0]))
    own = ranked if len(ranked) <= MOST_VALUES else [each for each in ranked[: MOST_VALUES - 1] if len(each[1]) > 1]
    lines = [Change(name, *_shortened(values), len(items), items[0]) for values, items in own]
    if rest := ranked[len(own) :]:
        (values, items), nodes = rest[0], _distinct(*(items for _, items in rest))
        lines.append(Change(name, *_shortened(values), nodes, items[0], varies=True))
    return lines


def _shortened(values: Values) -> Values:
    """Cut long values to where they start to differ."""
    is_long = max(map(len, values)) > LONGEST_VALUE
    start = max(0, common_length(*values) - LONGEST_VALUE // 4) if is_long else 0
    end = start + LONGEST_VALUE
    before, after = ("…" * (start > 0) + text[start:end] + "…" * (len(text) > end) for text in values)
    return before, after


def _distinct(*groups: list[Item]) -> int:
    return len({item.id for items in groups for item in items})


def _most_nodes(note: Note) -> tuple[int, str]:
    return -note.nodes, note.text
