"""The page of one event: its content, digests and edges, beside those of its duplicates."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from idadmin.stores.errors import TimedOut
from idadmin.stores.graph.browse.content import content_of
from idadmin.stores.graph.browse.folder import row
from idadmin.stores.graph.judge.judge import faults_by_element, stored_digest
from idadmin.stores.graph.judge.stored import Event, address_of
from idadmin.stores.graph.schema.tables import Label
from idadmin.stores.limits import PAGE_SIZE
from idadmin.stores.types.nodes import Fact, Link, Node

Edge = Mapping[str, Any]


def node(label: Label, address: str, found: Sequence[Event], places: Sequence[str], linkable: Collection[str]) -> Node:
    """`found` are the events at the address, and `linkable` the labels whose nodes have a page."""
    events, notes = _with_duplicates(label, found)
    faults = faults_by_element(label.name, events)
    shown = sorted(events, key=lambda event: (event.address != address, event.reading.verdict, event.address))
    if len(shown) > PAGE_SIZE:
        notes.append(f"Only {PAGE_SIZE} of the {len(shown):,} nodes are shown.")
    elements = [event.element for event in shown[:PAGE_SIZE]]
    properties, edges = label.properties(elements), label.edges(elements, PAGE_SIZE + 1)
    rows = tuple(
        replace(
            row(label, event, faults[event.element]),
            content=content_of(properties[event.element]),
            facts=(*_id_facts(event, properties[event.element]), *_edge_facts(event, edges)),
        )
        for event in shown
        if event.element in properties
    )
    links = (Link(_sentence(edge), _other(edge)) for edge in edges if set(edge["labels"]).intersection(linkable))
    return Node(
        address,
        label.name,
        tuple(places),
        label.name,
        rows,
        faults=tuple(dict.fromkeys(fault for each in rows for fault in each.faults)),
        links=tuple(dict.fromkeys(links)),
        notes=tuple(notes),
    )


def _with_duplicates(label: Label, found: Sequence[Event]) -> tuple[list[Event], list[str]]:
    try:
        return label.with_twins(found), []
    except TimedOut:
        return list(found), ["The search for duplicates ran out of time. An index on one of the inputs speeds it up."]


def _id_facts(event: Event, properties: Mapping[str, object]) -> Iterator[Fact]:
    recipe, span = event.reading.recipe, stored_digest(event)
    yield Fact("Digest in its id", (event.id or "")[slice(*span)] if span else "none")
    if lacks := recipe.lacks(properties):
        yield Fact("Digest of its content", f"none: it lacks {', '.join(lacks)}")
    else:
        yield Fact("Digest of its content", recipe.digest(properties))
    if event.target and event.target != event.address:
        yield Fact("Id that it should have", event.target)
    yield Fact("Recipe", f"{recipe.pattern} over {', '.join(recipe.inputs)}")
    yield Fact("Element id", event.element)


def _edge_facts(event: Event, edges: Sequence[Edge]) -> list[Fact]:
    own = sorted(_sentence(edge) for edge in edges if edge["element"] == event.element)
    facts = [Fact("Edge", sentence) for sentence in own[:PAGE_SIZE]]
    if len(own) > PAGE_SIZE:
        facts.append(Fact("Edges", f"more than these {PAGE_SIZE}"))
    return facts or [Fact("Edges", "none")]


def _sentence(edge: Edge) -> str:
    return " ".join([edge["type"], "to" if edge["outgoing"] else "from", *sorted(edge["labels"]), _other(edge)])


def _other(edge: Edge) -> str:
    return address_of(edge["id"], edge["other_element"])
