"""Reads the events of one label, with as much of each as the rules need."""

import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from idadmin.content.texts import masked
from idadmin.identity.graph import PLACEHOLDER, IdCheck, check_id, compared_inputs
from idadmin.stores import ADDRESS_LENGTH, UNSTORABLE
from idadmin.stores.graph.schema.bolt.cypher import load_statements, quoted
from idadmin.stores.graph.schema.tables import Label

CYPHER = load_statements(__file__)
ELEMENT = "element:"
BATCH_SIZE = 5000
ALL, ORPHANS = "true", "NOT EXISTS { (n)--() }"  # The filters of a page.
UP_TO = "n.id <= $id AND (n.id < $id OR elementId(n) <= $element)"

# An id and an element id. A label is ordered by text ids first, and then by the element ids of the other events.
SortKey = tuple[str | None, str]
START: SortKey = ("", "")


class Event(NamedTuple):
    """One node without its content, so that an audit can keep a whole label in memory."""

    id: str | None  # None if it is missing or not text.
    element: str
    address: str
    volk: str
    connected: bool
    check: IdCheck
    id_type: str  # The type of an id that is not text.

    @property
    def target(self) -> str | None:
        """The id that the event should have, if that can be an address."""
        right_id = self.check.right_id
        return right_id if right_id and _can_be_address(right_id) else None


class EventReader:
    def __init__(self, label: Label, inputs: bool = True) -> None:
        """Without `inputs`, reads are lighter and `Event.check` means nothing."""
        self._label = label
        names = (name for recipe in label.recipes for name in (recipe.volk, *(recipe.inputs if inputs else ())))
        self._projection = "n {" + ", ".join(f".{quoted(name)}" for name in dict.fromkeys(names)) + "}"

    def page(self, after: SortKey, limit: int, where: str = ALL) -> list[Event]:
        if after[0] is None:
            return self._read("other_ids", after, limit, where)
        events = self._read("text_ids", after, limit, where)
        return events + self._read("other_ids", START, limit - len(events), where) if len(events) < limit else events

    def page_back(self, last: SortKey, limit: int) -> list[Event]:
        """Return events in reverse order, starting with the one at this key."""
        if last[0] is not None:
            return self._read("text_ids_back", last, limit, UP_TO)
        events = self._read("other_ids_back", last, limit)
        return events + self._read("text_ids_back", last, limit - len(events)) if len(events) < limit else events

    def starting_with(self, prefix: str, limit: int) -> list[Event]:
        return self._read("text_ids", (prefix, ""), limit, "n.id STARTS WITH $id")

    def at(self, addresses: Collection[str]) -> list[Event]:
        ids = [*addresses, *(int(address) for address in addresses if _is_integer(address))]
        found = self._read_all("with_ids", ids=ids) if ids else ()
        elements = [address.removeprefix(ELEMENT) for address in addresses if address.startswith(ELEMENT)]
        return unique([event for event in found if event.address in addresses] + self.at_elements(elements))

    def at_elements(self, elements: Sequence[str]) -> list[Event]:
        return self._read("at_elements", START, len(elements), elements=elements) if elements else []

    def with_targets(self, addresses: Collection[str]) -> list[Event]:
        """Find the events without a digest id that should have one of these ids. Cypher has no SHA1 to filter by."""
        recipes = self._label.recipes
        wanted = {address for address in addresses if any(recipe.digest_span(address) for recipe in recipes)}
        if not wanted:
            return []
        forms = "|".join(f"(?:{recipe.form.pattern})" for recipe in recipes)
        return [event for event in self._read_all("without_digest", forms=forms) if event.target in wanted]

    def with_duplicates(self, events: Sequence[Event]) -> list[Event]:
        """Return these events and all others with the same inputs. The server scans the label for those."""
        identities = {event.element: event.check.identity for event in events if event.check.identity}
        contents = list(self.properties(list(identities), self._projection).values())
        if not contents:
            return list(events)
        shared = set.intersection(*(set(compared_inputs(content, self._label.recipes)) for content in contents))
        # Cypher and Python agree on the equality of text only. The identities decide for the other inputs.
        names = sorted(name for name in shared if all(isinstance(content[name], str) for content in contents))
        values = {f"values{n}": list({content[name] for content in contents}) for n, name in enumerate(names)}
        where = " AND ".join(f"n.{quoted(name)} IN ${key}" for name, key in zip(names, values, strict=True))
        candidates, wanted = self._read_all("with_inputs", where=where or ALL, **values), set(identities.values())
        return unique([*events, *(event for event in candidates if event.check.identity in wanted)])

    def properties(self, elements: Sequence[str], projection: str = "properties(n)") -> dict[str, dict[str, Any]]:
        """Return the properties of these events, by element id."""
        records = self._label.read(CYPHER["at_elements"], dict, {"properties": projection}, elements=elements)
        return {record["element"]: record["properties"] for record in records}

    def _read_all(self, name: str, **arguments: Any) -> Iterator[Event]:
        return chain.from_iterable(batches(partial(self._read, name, **arguments)))

    def _read(self, name: str, after: SortKey, limit: int, where: str = ALL, **parameters: Any) -> list[Event]:
        slots = {"properties": self._projection, "filter": where}
        parameters |= {"id": after[0], "element": after[1], "limit": limit}
        return self._label.read(CYPHER[name], self._event, slots, **parameters)

    def _event(self, record: Any) -> Event:
        stored_id, element, properties, connected = record
        check = check_id(stored_id, properties, self._label.recipes)
        if check.right_id not in (None, stored_id) and _shows_secret(check.recipe.pattern, properties):
            check = check._replace(right_id=None)
        volk = properties.get(check.recipe.volk)
        is_text = isinstance(stored_id, str)
        return Event(
            stored_id if is_text else None,
            element,
            address_of(stored_id, element),
            sys.intern(masked(volk, check.recipe.volk)) if isinstance(volk, str) and _can_be_address(volk) else "",
            connected,
            check,
            "" if is_text or stored_id is None else type(stored_id).__name__,
        )


def batches(read: Callable[[SortKey, int], list[Event]]) -> Iterator[list[Event]]:
    """Page through all that `read(after, limit)` finds, in short transactions."""
    yield (events := read(START, BATCH_SIZE))
    while len(events) == BATCH_SIZE:
        yield (events := read((events[-1].id, events[-1].element), BATCH_SIZE))


def unique(events: Iterable[Event]) -> list[Event]:
    return list({event.element: event for event in events}.values())


def address_of(stored_id: object, element: str) -> str:
    """Return the id as text, or the element id if the id cannot be typed or linked to."""
    if type(stored_id) is int or (isinstance(stored_id, str) and _can_be_address(stored_id)):
        return str(stored_id)
    return ELEMENT + element


def _shows_secret(pattern: str, properties: dict[str, Any]) -> bool:
    """Whether an id of this pattern would spell out a masked property."""
    texts = {name: str(properties[name]) for name in PLACEHOLDER.findall(pattern) if name in properties}
    return any(masked(text, name) != text for name, text in texts.items())


def _can_be_address(text: str) -> bool:
    return 0 < len(text) <= ADDRESS_LENGTH and not UNSTORABLE.search(text)


def _is_integer(address: str) -> bool:
    return bool(re.fullmatch(r"-?[0-9]{1,19}", address)) and -(2**63) <= int(address) < 2**63
