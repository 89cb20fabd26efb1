"""The two checks of each label: one for the id rules, and one for orphans."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

from idadmin.batching import batched
from idadmin.stores import AUDIT_SECONDS, StoreError, retrying
from idadmin.stores.graph.judge.judge import Judge
from idadmin.stores.graph.judge.recipe_check import suspect_recipes
from idadmin.stores.graph.judge.stored import ALL, BATCH_SIZE, ORPHANS, Event, EventReader, batches
from idadmin.stores.graph.rules import ORPHAN_EVENT, RULES
from idadmin.stores.graph.schema.tables import Label, Layout
from idadmin.stores.types import Check, Fault, Piece

ID_RULES = frozenset(rule.name for rule in RULES if rule is not ORPHAN_EVENT)
ORPHAN_WEIGHT = 0.2


def make_checks(layout: Layout, rules: Collection[str]) -> list[Check]:
    others = layout.labels_without_recipe()
    work = ((ID_RULES, _check_ids, 1), (frozenset([ORPHAN_EVENT.name]), _check_orphans, ORPHAN_WEIGHT))
    return [
        Check(label.name, selected, partial(run, replace(label, seconds=AUDIT_SECONDS), others), weight)
        for label in layout.labels.values()
        for offered, run, weight in work
        if (selected := offered.intersection(rules))
    ]


def _check_ids(label: Label, other_labels: Collection[str]) -> Iterator[Piece[Fault]]:
    """Yield the faults last, because only the whole label shows the duplicates and whether the recipes are right."""
    # An event whose id changes between two batches can be read twice, and is no duplicate of itself.
    events: dict[str, Event] = {}
    for batch, progress in _read(label, other_labels, ALL):
        events.update((event.element, event) for event in batch)
        yield Piece((), progress)
    if suspect := suspect_recipes(events.values()):
        raise StoreError(" ".join(suspect.values()))
    for faults in batched((fault for _, fault in Judge(label).id_faults(events.values())), BATCH_SIZE):
        yield Piece(faults, progress)
    yield Piece((), 1)


def _check_orphans(label: Label, other_labels: Collection[str]) -> Iterator[Piece[Fault]]:
    for batch, progress in _read(label, other_labels, ORPHANS):
        yield Piece(list(map(Judge(label).orphan_fault, batch)), progress)
    yield Piece((), 1)


def _read(label: Label, other_labels: Collection[str], where: str) -> Iterator[tuple[list[Event], float]]:
    """Yield batches of events with the progress. A label in the wrong case has none, and must not pass as clean."""
    total, done = label.count(), 0
    alike = [name for name in other_labels if name.casefold() == label.name.casefold()]
    if alike and not total:
        raise StoreError(f"No node has the label {label.name}, but the graph has {alike[0]}. Correct the recipe.")
    reader = EventReader(label, inputs=where != ORPHANS)
    for batch in batches(lambda after, limit: retrying(partial(reader.page, after, limit, where))):
        done += len(batch)
        yield batch, min(done / (total + 1), 0.99)
