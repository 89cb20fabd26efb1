"""Sums up what a batch would change. It is read from the store each time, because idadmin's state keeps no content."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from time import monotonic
from typing import NamedTuple

from idadmin.batching import batched
from idadmin.content.partial import common_length
from idadmin.repairs import service
from idadmin.repairs.batch.compare import Values, compare
from idadmin.repairs.batch.item import check
from idadmin.repairs.models import Batch, Item
from idadmin.stores import PAGE_SIZE, Refused, Store, StoreError, TimedOut
from idadmin.text.phrases import counted

MOST_ITEMS = 5000
MOST_FIELDS = 20
MOST_VALUES = 3  # Lines for one field.
LONGEST_VALUE = 80
TOO_SLOW = "Took too long to compare"
PARTICULARS = re.compile(r'\[".*?"\]|"(?:[^"\\]|\\.)*"|\S*[/:]\S+|[\d,]+')  # Keys, addresses and numbers.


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
    varies: bool = False  # Its keys and numbers are only those of the example.

    def __str__(self) -> str:
        return f"{counted(self.nodes, 'node')}{' like this' * self.varies}. {self.text}."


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
        self._notes: dict[str, dict[Item, str]] = defaultdict(dict)  # By what is left without their particulars.

    def add(self, store: Store, item: Item, follow_writes: bool) -> None:
        try:
            plan = service.preview_item(store, item.request)
            check(store, item, follow_writes, plan)
        except Refused as refusal:
            notes = [f"Would be skipped: {refusal}"]
        except TimedOut:
            notes = [TOO_SLOW]
        else:
            changed, notes = compare(plan)
            notes += [f"Warning: {warning}" for warning in plan.summary.warnings]
            for name, values in changed:
                self._fields[name][values].append(item)
        for note in notes:
            self._notes[PARTICULARS.sub("", note)][item] = note
        self._compared += TOO_SLOW not in notes

    def changes(self, total: int, problem: str) -> Changes:
        nodes = Counter({name: _distinct(*values.values()) for name, values in sorted(self._fields.items())})
        fields = [line for name, _ in nodes.most_common(MOST_FIELDS) for line in _lines(name, self._fields[name])]
        groups = [each for _, each in sorted(self._notes.items(), key=lambda pair: (-len(pair[1]), pair[0]))]
        notes = [_note(each) for each in groups[:MOST_FIELDS]]
        if rest := groups[MOST_FIELDS:]:
            notes.append(Note("Other remarks", _distinct(*rest), next(iter(rest[0]))))
        return Changes(total, self._compared, fields, max(0, len(nodes) - MOST_FIELDS), notes, problem)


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


def _distinct(*groups: Iterable[Item]) -> int:
    return len({item.id for items in groups for item in items})


def _note(texts: dict[Item, str]) -> Note:
    example, text = next(iter(texts.items()))
    return Note(text.removesuffix("."), len(texts), example, varies=len(set(texts.values())) > 1)
