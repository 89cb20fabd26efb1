"""Pages of events: a label's folder, and the steps of a scan."""

import json
from collections.abc import Sequence
from itertools import groupby

from idadmin.identity.graph import Verdict
from idadmin.stores.cursors import DamagedLink, pack
from idadmin.stores.graph.judge.judge import faults_by_element, stored_digest
from idadmin.stores.graph.judge.recipe_check import doubted_recipes
from idadmin.stores.graph.judge.stored import Event
from idadmin.stores.graph.schema.tables import PIECE, Label, Position, unique
from idadmin.stores.limits import PAGE_SIZE
from idadmin.stores.types.faults import Fault
from idadmin.stores.types.nodes import Child, Listing, Row, Scan


def folder(label: Label, cursor: str) -> Listing:
    events = label.page(_read_cursor(cursor, [label])[1], PAGE_SIZE + 1)
    more = len(events) > PAGE_SIZE
    if more:
        # Nodes that share an id stay on one page, unless they fill it.
        following = events.pop()
        events = [event for event in events if event.id is None or event.id != following.id] or events
    children = tuple(
        Child(address, address, is_folder=False, rows=tuple(group))
        for address, group in groupby(rows(label, events), lambda row: row.address)
    )
    return Listing(
        children, _cursor(label, _position(events[-1])) if more else "", tuple(doubted_recipes(events).values())
    )


def scan(labels: Sequence[Label], readings: Sequence[str], cursor: str) -> Scan:
    """Look through one piece of one label's ids for any of the readings, in any case."""
    label, after = _read_cursor(cursor, labels)
    sought = [reading.casefold() for reading in readings if reading]
    events = label.page(after, PIECE, inputs=False)
    hits = [event for event in events if any(text in event.address.casefold() for text in sought)]
    found = tuple(rows(label, label.at_elements([event.element for event in hits[:PAGE_SIZE]])))
    if len(hits) > PAGE_SIZE or len(events) == PIECE:
        last = hits[PAGE_SIZE - 1] if len(hits) > PAGE_SIZE else events[-1]
        return Scan(found, _cursor(label, _position(last)), f"Looked at the ids of {label.name} up to {last.address}.")
    done = labels.index(label) + 1
    looked = f"Looked at every id of {', '.join(each.name for each in labels[:done])}."
    return Scan(found, _cursor(labels[done], Position()) if done < len(labels) else "", looked)


def rows(label: Label, events: Sequence[Event]) -> list[Row]:
    """Rows with the faults that they show among themselves, and beside the nodes that have their right ids."""
    targets = {event.target for event in events if event.target and event.target != event.address}
    faults = faults_by_element(label.name, unique([*label.at(targets), *events]))
    return [row(label, event, faults[event.element]) for event in events]


def row(label: Label, event: Event, faults: Sequence[Fault]) -> Row:
    return Row(
        label.name,
        event.address,
        (event.address,),
        ref=event.element,
        type=label.name,
        author=event.volk,
        faults=tuple(faults),
        flaw=_flaw(event),
    )


def _flaw(event: Event) -> tuple[int, int] | None:
    if event.reading.verdict is Verdict.RIGHT or event.address != event.id:
        return None
    return stored_digest(event) or (0, len(event.address))


def _position(event: Event) -> Position:
    return Position(event.id, event.element)


def _cursor(label: Label, position: Position) -> str:
    return pack(label.name, *position)


def _read_cursor(cursor: str, labels: Sequence[Label]) -> tuple[Label, Position]:
    """Not by `unpack`: here an id may be missing, or hold a null character."""
    if not cursor:
        return labels[0], Position()
    try:
        name, stored_id, element = json.loads(cursor)
        [label] = [label for label in labels if label.name == name]
        (("" if stored_id is None else stored_id) + element).encode()  # Both are text that Bolt can carry.
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise DamagedLink from None
    return label, Position(stored_id, element)
