"""The checks of one label: a census of its ids, and a search for its orphans."""

from collections.abc import Collection, Iterator
from functools import partial

from idadmin.batching import batched
from idadmin.stores.errors import StoreError
from idadmin.stores.graph.judge.judge import faults_by_element, id_faults, orphan_fault
from idadmin.stores.graph.judge.recipe_check import doubted_recipes
from idadmin.stores.graph.judge.stored import Event
from idadmin.stores.graph.rules import ORPHAN_EVENT, RULES
from idadmin.stores.graph.schema.tables import PIECE, Label, Position, unique
from idadmin.stores.types.faults import Check, Fault, Piece

ID_RULES = frozenset(rule.name for rule in RULES if rule is not ORPHAN_EVENT)
ORPHAN_WEIGHT = 0.2
SAMPLE = 1000


def checks(label: Label, rules: Collection[str], unaudited: Collection[str]) -> list[Check]:
    """`unaudited` are the graph's labels that have no recipe."""
    work = ((ID_RULES, _census, 1), (frozenset([ORPHAN_EVENT.name]), _orphans, ORPHAN_WEIGHT))
    return [
        Check(label.name, asked, partial(run, label, unaudited), weight)
        for offered, run, weight in work
        if (asked := offered.intersection(rules))
    ]


def examine(label: Label, addresses: Collection[str]) -> list[Fault]:
    """The faults at these addresses. A recipe that is probably wrong can neither confirm one nor call it gone."""
    found = label.around(addresses)
    faults = faults_by_element(label.name, label.with_twins(found))
    has_id_fault = any(fault.rule is not ORPHAN_EVENT for event in found for fault in faults[event.element])
    doubted = doubted_recipes(unique(found + label.page(Position(), SAMPLE))) if has_id_fault else {}
    if doubts := {doubted[event.reading.recipe] for event in found if event.reading.recipe in doubted}:
        raise StoreError(" ".join(sorted(doubts)))
    # By identity, because the fault of a large duplicate is slow to hash.
    return list({id(fault): fault for event in found for fault in faults[event.element]}.values())


def _census(label: Label, unaudited: Collection[str]) -> Iterator[Piece[Fault]]:
    """Faults come last, because only the whole label shows the duplicates and whether the recipes are right."""
    total = _size(label, unaudited)
    # An event whose id changes between two pieces can be read twice, and is no duplicate of itself.
    events: dict[str, Event] = {}
    for piece in label.pieces():
        events.update((event.element, event) for event in piece)
        yield Piece((), _share(len(events), total))
    if doubts := doubted_recipes(events.values()):
        raise StoreError(" ".join(doubts.values()))
    faults = (fault for _, fault in id_faults(label.name, events.values()))
    for found in batched(faults, PIECE):
        yield Piece(found, _share(len(events), total))
    yield Piece((), 1)


def _orphans(label: Label, unaudited: Collection[str]) -> Iterator[Piece[Fault]]:
    total, seen = _size(label, unaudited), 0
    for piece in label.pieces("has_no_edge", inputs=False):
        seen += len(piece)
        yield Piece([orphan_fault(label.name, event) for event in piece], _share(seen, total))
    yield Piece((), 1)


def _size(label: Label, unaudited: Collection[str]) -> int:
    """The number of events. A label in the wrong case has none, and must not pass for a clean one."""
    total = label.count()
    alike = [name for name in unaudited if name.casefold() == label.name.casefold()]
    if alike and not total:
        raise StoreError(f"No node has the label {label.name}, but the graph has {alike[0]}. Correct the recipe.")
    return total


def _share(done: int, total: int) -> float:
    return min(done / (total + 1), 0.99)
