"""Run a query on a graph, label by label in the order of ids. An event's author is its volk."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from idadmin.stores import AUDIT_SECONDS, PAGE_SIZE, BadInput, pack, retrying
from idadmin.stores.graph.browse.content import content_of
from idadmin.stores.graph.browse.folder import judged_rows, make_row, read_cursor
from idadmin.stores.graph.judge.recipe_check import suspect_recipes
from idadmin.stores.graph.judge.stored import START, EventReader, SortKey, address_of
from idadmin.stores.graph.schema.bolt.cypher import load_statements, quoted
from idadmin.stores.graph.schema.tables import Label, Layout
from idadmin.stores.pace import Pace
from idadmin.stores.types import Candidates, Fault, NodeQuery, Position, Row, Writes

CYPHER = load_statements(__file__)
FIRST_PIECE = 20 * PAGE_SIZE
LARGEST_PIECE = 50_000
_SLOT = re.compile(r"<(\w+)>")


class GraphFinder:
    def __init__(self, layout: Layout, wanted: NodeQuery, background: bool) -> None:
        for term, given in (("after:", wanted.after), ("before:", wanted.before), ("is:deleted", wanted.deleted)):
            if given:
                raise BadInput(f"“{term}” does not apply to a graph, which keeps neither times nor deleted events.")
        self._wanted, self._background = wanted, background
        names = {name.rstrip("/").lower() for name in (*wanted.under, *wanted.types)} - {""}
        labels = (replace(label, seconds=AUDIT_SECONDS) if background else label for label in layout.labels.values())
        self._all = {label.name: label for label in labels}
        self._labels = [label for label in self._all.values() if names <= {label.name.lower()}]
        if not self._labels and (others := [each for each in layout.labels_without_recipe() if each.lower() in names]):
            raise BadInput(f"The label {others[0]} has no recipe, so idadmin does not read its nodes.")
        self._keys: dict[str, SortKey] = {}  # Of the latest piece, by element id.

    def candidates(self, after: str) -> Iterator[Candidates]:
        first, start = read_cursor(after, self._labels) if after else (None, START)
        for label in self._labels[self._labels.index(first) if first else 0 :]:
            yield from self._walk(label, start if label is first else START)
        names = ", ".join(label.name for label in self._labels)
        covered = f"Looked at every event of {names}." if names else "No label with a recipe has that name."
        yield Candidates((), Position("", covered, 1))

    def position(self, row: Row) -> Position:
        return self._position(self._all[row.place], self._keys[row.ref], row.address)

    def folder(self, row: Row) -> str:
        return row.place

    def complete(self, rows: Sequence[Row]) -> list[Row]:
        completed = []
        for label, elements in self._by_label(rows):
            reader, authors = EventReader(label), {name.lower() for name in self._wanted.authors}
            events = {event.element: event for event in reader.at_elements(elements) if authors <= {event.volk.lower()}}
            found = [make_row(label, events[element], ()) for element in elements if element in events]
            if self._wanted.needs_content:
                stored = reader.properties(list(events))
                found = [replace(row, content=content_of(stored[row.ref])) for row in found if row.ref in stored]
            completed += found
        return completed

    def judged(self, rows: Sequence[Row]) -> tuple[list[Row], Sequence[str]]:
        faults: dict[tuple[str, str], tuple[Fault, ...]] = {}
        notes: list[str] = []
        for label, elements in self._by_label(rows):
            reader = EventReader(label)
            events = reader.at_elements(elements)
            if self._wanted.faulty:
                notes += suspect_recipes(events).values()
                events = reader.with_duplicates(events)
            faults |= {(label.name, row.ref): row.faults for row in judged_rows(label, events)}
        return [replace(row, faults=faults.get((row.place, row.ref), ())) for row in rows], notes

    def writes(self, rows: Sequence[Row]) -> list[Writes]:
        return [Writes(row.author, None, 0, 1) for row in rows]

    def statements(self) -> Iterator[str]:
        for label in self._labels:
            yield _filled("whole", label=quoted(label.name), filter=self._filter(label))

    def _walk(self, label: Label, after: SortKey) -> Iterator[Candidates]:
        pace = Pace(FIRST_PIECE, LARGEST_PIECE)
        while True:
            limit, is_text = pace.size, after[0] is not None
            with pace.timing():
                size, last, found = self._piece(label, after, limit)
            self._keys = {element: (id if is_text else None, element) for id, element in found}
            rows = [Row(label.name, address_of(id, element), (), element) for id, element in found]
            if size == limit:
                after = (last[0] if is_text else None, last[1])
                yield Candidates(rows, self._position(label, after, address_of(*last)))
                continue
            yield Candidates(rows, None)
            if not is_text:
                return
            after = (None, "")

    def _piece(self, label: Label, after: SortKey, limit: int) -> Any:
        statement, slots = CYPHER["other_ids" if after[0] is None else "text_ids"], {"filter": self._filter(label)}

        def read() -> Any:
            return label.read(statement, tuple, slots, id=after[0], element=after[1], limit=limit)[0]

        return retrying(read) if self._background else read()

    def _position(self, label: Label, after: SortKey, address: str) -> Position:
        done = self._labels.index(label)
        earlier = f"every event of {', '.join(each.name for each in self._labels[:done])}, and at " if done else ""
        covered = f"Looked at {earlier}{label.name} up to {address}."
        return Position(pack(label.name, *after), covered, done / len(self._labels))

    def _filter(self, label: Label) -> str:
        wanted, volks = self._wanted, dict.fromkeys(recipe.volk for recipe in label.recipes)
        # An event whose id is not text goes by another address.
        tests = [f"(n.id IS NULL OR {_contains('id', word)})" for word in wanted.words]
        tests += [f"({' OR '.join(_contains(volk, author) for volk in volks)})" for author in wanted.authors]
        tests += [_filled("names", text=_literal(address)) for address in wanted.refers]
        for test in wanted.tests:
            name = test.path[0]
            equals = _filled("text_test", property=_property(name), test=f"{_property(name)} = {_literal(test.text)}")
            tests.append(_contains(name, test.text) if test.contains else equals)
        return "\n  AND ".join(tests) or "true"

    def _by_label(self, rows: Sequence[Row]) -> Iterator[tuple[Label, list[str]]]:
        return ((self._all[name], [row.ref for row in own]) for name, own in groupby(rows, lambda row: row.place))


def _contains(name: str, part: str) -> str:
    test = f"toLower({_property(name)}) CONTAINS toLower({_literal(part)})"
    return _filled("text_test", property=_property(name), test=test)


def _filled(name: str, /, **slots: str) -> str:
    return _SLOT.sub(lambda slot: slots[slot[1]], CYPHER[name])


def _property(name: str) -> str:
    return f"n[{_literal(name)}]"


def _literal(text: str) -> str:
    """Write a string for Cypher, which resolves `\\uXXXX` before it parses. So no `u` may follow a backslash."""
    parts = (json.dumps(part, ensure_ascii=False) for part in re.split(r"(?<=\\)(?=[uU])", text))
    return f"({' + '.join(parts)})" if "\\u" in text.lower() else next(parts)
