"""Folder listings: the labels at the top, and pages of events below each."""

import json
from collections.abc import Sequence
from itertools import groupby

from idadmin.identity.graph import IdStatus
from idadmin.stores import PAGE_SIZE, DamagedLink, pack
from idadmin.stores.graph.judge.judge import Judge
from idadmin.stores.graph.judge.recipe_check import suspect_recipes
from idadmin.stores.graph.judge.stored import START, Event, EventReader, SortKey, unique
from idadmin.stores.graph.schema.tables import Label, Layout
from idadmin.stores.types import Browse, Child, Fault, Listing, Row


def list_folder(layout: Layout, request: Browse) -> Listing:
    if not request.path:
        others = layout.labels_without_recipe()
        notes = (f"These labels have no recipe, and are not shown: {', '.join(others)}.",) if others else ()
        return Listing(tuple(Child(name, name, is_folder=True) for name in layout.labels), notes=notes)
    label = layout.label(request.path)
    if request.type not in ("", label.name):
        return Listing(())
    reader, cursor = EventReader(label), ""
    read = (reader.page_back if request.before else reader.page)(read_cursor(request.cursor, [label])[1], PAGE_SIZE + 1)
    events = read[:PAGE_SIZE]
    if len(read) > PAGE_SIZE:
        # Nodes that share an id stay on one page, unless they fill it.
        events = [event for event in events if event.id is None or event.id != read[-1].id] or events
        edge = read[len(events)] if request.before else events[-1]  # A cursor stands just after its event.
        cursor = pack(label.name, edge.id, edge.element)
    events = events[::-1] if request.before else events
    by_address = groupby(judged_rows(label, events), lambda row: row.address)
    children = tuple(Child(address, address, is_folder=False, rows=tuple(rows)) for address, rows in by_address)
    return request.listing(children, cursor, suspect_recipes(events).values())


def judged_rows(label: Label, events: Sequence[Event]) -> list[Row]:
    """Return rows with their faults. Duplicates are sought only among these events and at their right ids."""
    targets = {event.target for event in events if event.target and event.target != event.address}
    faults = Judge(label).faults_by_element(unique([*EventReader(label).at(targets), *events]))
    return [make_row(label, event, faults[event.element]) for event in events]


def make_row(label: Label, event: Event, faults: Sequence[Fault]) -> Row:
    has_flaw = event.check.status is not IdStatus.RIGHT and event.address == event.id
    return Row(
        label.name,
        event.address,
        (event.address,),
        ref=event.element,
        type=label.name,
        author=event.volk,
        faults=tuple(faults),
        flaw=(event.check.recipe.digest_span(event.address) or (0, len(event.address))) if has_flaw else None,
    )


def read_cursor(cursor: str, labels: Sequence[Label]) -> tuple[Label, SortKey]:
    """Parse a cursor. `cursors.unpack` does not serve, because an id here may be missing or hold a null character."""
    if not cursor:
        return labels[0], START
    try:
        name, stored_id, element = json.loads(cursor)
        [label] = [label for label in labels if label.name == name]
        (("" if stored_id is None else stored_id) + element).encode()  # Both must be text that Bolt can carry.
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise DamagedLink from None
    return label, (stored_id, element)
