"""The page of one event: its content, digests and edges, beside those of its duplicates."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from idadmin.content.texts import masked
from idadmin.stores import PAGE_SIZE, NotFound, TimedOut
from idadmin.stores.graph.browse.content import content_of
from idadmin.stores.graph.browse.folder import make_row
from idadmin.stores.graph.judge.judge import Judge
from idadmin.stores.graph.judge.stored import Event, EventReader, address_of
from idadmin.stores.graph.schema.bolt.cypher import load_statements
from idadmin.stores.graph.schema.tables import Layout
from idadmin.stores.types import Fact, Link, Node

CYPHER = load_statements(__file__)
Edge = Mapping[str, Any]


def read_node(layout: Layout, address: str, place: str | None) -> Node:
    found = _find(layout, address)
    name = place or next(iter(found), "")
    if name not in found:
        raise NotFound(f"No event{f' of the label {place}' if place else ''} has the id {address}.")
    label, events, notes, unread = layout.labels[name], found[name], [], []
    try:
        events = EventReader(label).with_duplicates(events)
    except TimedOut:
        unread.append("The search for duplicates ran out of time. An index on one of the inputs speeds it up.")
    if len(events) > PAGE_SIZE:
        notes.append(f"Only {PAGE_SIZE} of the {len(events):,} nodes are shown.")
    faults = Judge(label).faults_by_element(events)
    shown = sorted(events, key=lambda event: (event.address != address, event.check.status, event.address))
    elements = [event.element for event in shown[:PAGE_SIZE]]
    properties = EventReader(label).properties(elements)
    edges = label.read(CYPHER["edges"], dict, {}, elements=elements, limit=PAGE_SIZE + 1)
    rows = tuple(
        replace(
            make_row(label, event, faults[event.element]),
            content=content_of(properties[event.element]),
            facts=(*_id_facts(event, properties[event.element]), *_edge_facts(event, edges)),
        )
        for event in shown
        if event.element in properties
    )
    # Only the nodes of a label with a recipe have a page to link to.
    links = {Link(_describe(edge), _other(edge)): None for edge in edges if layout.labels.keys() & edge["labels"]}
    shown_faults = tuple(dict.fromkeys(fault for row in rows for fault in row.faults))
    return Node(address, name, tuple(found), name, rows, shown_faults, tuple(links), tuple(notes), tuple(unread))


def _find(layout: Layout, address: str) -> dict[str, list[Event]]:
    """Return, by label, the events at an address, or else those that should be there."""
    readers = {name: EventReader(label) for name, label in layout.labels.items()}
    found = {name: events for name, reader in readers.items() if (events := reader.at([address]))}
    return found or {name: events for name, reader in readers.items() if (events := reader.with_targets([address]))}


def _id_facts(event: Event, properties: Mapping[str, object]) -> Iterator[Fact]:
    recipe = event.check.recipe
    match, missing = recipe.form.fullmatch(event.id or ""), ", ".join(recipe.missing(properties))
    yield Fact("Digest in its id", match[1] if match else "none")
    yield Fact("Digest of its content", f"none: it lacks {missing}" if missing else recipe.digest(properties))
    if event.target and event.target != event.address:
        yield Fact("Id that it should have", event.target)
    yield Fact("Recipe", f"{recipe.pattern} over {', '.join(recipe.inputs)}")
    yield Fact("Element id", event.element)


def _edge_facts(event: Event, edges: Sequence[Edge]) -> list[Fact]:
    own = sorted(_describe(edge) for edge in edges if edge["element"] == event.element)
    facts = [Fact("Edge", text) for text in own[:PAGE_SIZE]]
    if len(own) > PAGE_SIZE:
        facts.append(Fact("Edges", f"more than these {PAGE_SIZE}"))
    return facts or [Fact("Edges", "none")]


def _describe(edge: Edge) -> str:
    words = [edge["type"], "to" if edge["outgoing"] else "from", *sorted(edge["labels"]), _other(edge)]
    return " ".join(map(masked, words))


def _other(edge: Edge) -> str:
    return address_of(edge["id"], edge["other_element"])
