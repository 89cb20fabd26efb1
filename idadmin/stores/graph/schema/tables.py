"""Reads the events of one label."""

import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from idadmin.identity.graph import Recipe, Verdict, compared_inputs, read_event
from idadmin.stores.graph.judge.stored import ELEMENT, Event, address_of, can_be_address, ids_at
from idadmin.stores.graph.schema.bolt.cypher import cypher, quoted
from idadmin.stores.limits import AUDIT_SECONDS, PAGE_SECONDS
from idadmin.stores.retries import retrying

if TYPE_CHECKING:
    from idadmin.stores.graph.schema.bolt.connection import Graph

T = TypeVar("T")
PIECE = 5000


class Position(NamedTuple):
    """A place in the order of a label: text ids first, then the other events by element id."""

    id: str | None = ""
    element: str = ""


class Label:
    def __init__(self, graph: "Graph", recipes: Sequence[Recipe], seconds: float = PAGE_SECONDS) -> None:
        self.name = recipes[0].label
        self.recipes = recipes
        self._graph = graph
        self._seconds = seconds
        self._volks = list(dict.fromkeys(recipe.volk for recipe in recipes))
        self._inputs = list(dict.fromkeys(name for recipe in recipes for name in recipe.inputs))

    def for_audit(self) -> "Label":
        return Label(self._graph, self.recipes, AUDIT_SECONDS)

    def count(self) -> int:
        return sum(self._read("count", lambda record: int(record["events"])))

    def page(self, after: Position, limit: int, condition: str = "anything", inputs: bool = True) -> list[Event]:
        """The next events that meet a named condition. Without `inputs`, their readings mean nothing."""
        read = partial(self._read, convert=self._event, columns=self._columns(inputs))
        events: list[Event] = []
        if after.id is not None:
            events = read("by_id", condition=cypher(condition), id=after.id, element=after.element, limit=limit)
        if len(events) < limit:
            odd = cypher("has_odd_id", condition=cypher(condition))
            element = after.element if after.id is None else ""
            events += read("by_element", condition=odd, element=element, limit=limit - len(events))
        return events

    def pieces(self, condition: str = "anything", inputs: bool = True) -> Iterator[list[Event]]:
        """Every event that meets a named condition, in short reads."""
        after = Position()
        while True:
            events = retrying(partial(self.page, after, PIECE, condition, inputs))
            yield events
            if len(events) < PIECE:
                return
            after = Position(events[-1].id, events[-1].element)

    def at(self, addresses: Collection[str]) -> list[Event]:
        """The events stored at these addresses."""
        ids = [stored_id for address in addresses for stored_id in ids_at(address)]
        found = self._where(cypher("has_id"), ids=ids) if ids else ()
        elements = [address.removeprefix(ELEMENT) for address in addresses if address.startswith(ELEMENT)]
        return unique([event for event in found if event.address in addresses] + self.at_elements(elements))

    def at_elements(self, elements: Sequence[str]) -> list[Event]:
        return self._read("at_elements", self._event, columns=self._columns(), elements=elements) if elements else []

    def starting_with(self, prefix: str, limit: int) -> list[Event]:
        return self._read(
            "by_id",
            self._event,
            columns=self._columns(),
            condition=cypher("has_prefix"),
            prefix=prefix,
            id=prefix,
            element="",
            limit=limit,
        )

    def meant_for(self, addresses: Collection[str]) -> list[Event]:
        """The events without a digest id that should have one of these ids. Cypher has no SHA1 to pick them by."""
        wanted = {address for address in addresses if any(recipe.digest_span(address) for recipe in self.recipes)}
        if not wanted:
            return []
        forms = "|".join(f"(?:{recipe.form.pattern})" for recipe in self.recipes)
        return [event for event in self._where(cypher("has_no_digest"), forms=forms) if event.target in wanted]

    def with_twins(self, events: Sequence[Event]) -> list[Event]:
        """These events, and all that have the same inputs as one of them. The server scans the label for those."""
        complete = [event for event in events if event.reading.identity]
        contents = list(self.properties([event.element for event in complete], only_inputs=True).values())
        if not contents:
            return list(events)
        shared = set.intersection(*(set(compared_inputs(content, self.recipes)) for content in contents))
        # Text is equal in Cypher just when it is in Python. The identities settle the other inputs.
        names = sorted(name for name in shared if all(isinstance(content[name], str) for content in contents))
        values = {f"values{n}": list({content[name] for content in contents}) for n, name in enumerate(names)}
        tests = [cypher("has_input", name=quoted(name), values=key) for name, key in zip(names, values, strict=True)]
        identities = {event.reading.identity for event in complete}
        candidates = self._where(" AND ".join(tests) or cypher("anything"), **values)
        return unique([*events, *(event for event in candidates if event.reading.identity in identities)])

    def around(self, addresses: Collection[str]) -> list[Event]:
        """The events whose stored or right id is one of these."""
        stored = self.at(addresses)
        settled = {event.address for event in stored if event.reading.verdict is Verdict.RIGHT}
        return unique(stored + self.meant_for(set(addresses) - settled))

    def properties(self, elements: Sequence[str], only_inputs: bool = False) -> dict[str, dict[str, Any]]:
        columns = self._columns() if only_inputs else cypher("columns", properties="properties(n)")
        pairs = self._read(
            "at_elements", lambda record: (record["element"], record["properties"]), columns=columns, elements=elements
        )
        return dict(pairs)

    def edges(self, elements: Sequence[str], limit: int) -> list[dict[str, Any]]:
        return self._read("edges", dict, elements=elements, limit=limit)

    def _where(self, condition: str, **parameters: Any) -> Iterator[Event]:
        read = partial(self._read, "by_element", self._event, self._columns(), condition, limit=PIECE, **parameters)
        element = ""
        while True:
            events = read(element=element)
            yield from events
            if len(events) < PIECE:
                return
            element = events[-1].element

    def _read(
        self, query: str, convert: Callable[[Any], T], columns: str = "", condition: str = "", **parameters: Any
    ) -> list[T]:
        text = cypher(query, label=quoted(self.name), columns=columns, condition=condition)
        return self._graph.read(text, self._seconds, convert, **parameters)

    def _columns(self, inputs: bool = True) -> str:
        names = dict.fromkeys(self._volks + self._inputs if inputs else self._volks)
        return cypher("columns", properties="n {" + ", ".join(f".{quoted(name)}" for name in names) + "}")

    def _event(self, record: Any) -> Event:
        stored_id, element, properties, connected = record
        reading = read_event(stored_id, properties, self.recipes)
        volk = properties.get(reading.recipe.volk)
        is_text = isinstance(stored_id, str)
        return Event(
            stored_id if is_text else None,
            element,
            address_of(stored_id, element),
            sys.intern(volk) if isinstance(volk, str) and can_be_address(volk) else "",
            connected,
            reading,
            "" if is_text or stored_id is None else type(stored_id).__name__,
        )


def unique(events: Sequence[Event]) -> list[Event]:
    return list({event.element: event for event in events}.values())
