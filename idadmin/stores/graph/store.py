"""The `graph` kind of store. A label that has a recipe is a folder, a place and a scope."""

from collections.abc import Collection, Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING

from idadmin.content import Content
from idadmin.identity.graph import PLACEHOLDER
from idadmin.stores.base import Store
from idadmin.stores.config import StoreConfig
from idadmin.stores.errors import NotFound, Unavailable
from idadmin.stores.graph.audit import checks as audit
from idadmin.stores.graph.browse import folder as listing
from idadmin.stores.graph.browse.content import content_of
from idadmin.stores.graph.browse.node import node
from idadmin.stores.graph.judge.stored import Event
from idadmin.stores.graph.rules import RULES
from idadmin.stores.graph.schema import doctor
from idadmin.stores.graph.schema.bolt import urls
from idadmin.stores.graph.schema.bolt.cypher import cypher
from idadmin.stores.graph.schema.recipes import load_recipes
from idadmin.stores.graph.schema.tables import Label, unique
from idadmin.stores.limits import PAGE_SECONDS, PAGE_SIZE, check_text
from idadmin.stores.types.faults import Check, Fault
from idadmin.stores.types.nodes import Browse, Child, Diagnosis, Fact, Link, Listing, Node, Row, Scan

if TYPE_CHECKING:
    from idadmin.stores.graph.schema.bolt.connection import Graph


class GraphStore(Store):
    kind = "graph"
    rules = RULES
    separator = "/"

    def __init__(self, config: StoreConfig) -> None:
        super().__init__(config)
        recipes = load_recipes(config.recipes)
        self._graph = _connect(urls.read_url(config.url))
        self._labels = {name: Label(self._graph, recipes[name]) for name in sorted(recipes)}

    @staticmethod
    def accepts(url: str) -> bool:
        return urls.SCHEME.match(url) is not None

    @staticmethod
    def locate(url: str) -> tuple[str, str]:
        location = urls.read_url(url)
        return location.server, location.database or "neo4j"

    def close(self) -> None:
        self._graph.close()

    def crumbs(self, folder: str) -> list[Link]:
        return [Link(folder, folder)] if folder else []

    def browse(self, request: Browse) -> Listing:
        if not request.path:
            others = self._unaudited()
            notes = (f"These labels have no recipe, and are not shown: {', '.join(others)}.",) if others else ()
            return Listing(tuple(Child(name, name, is_folder=True) for name in self._labels), notes=notes)
        label = self._label(request.path)
        return listing.folder(label, request.after) if request.type in ("", label.name) else Listing(())

    def node(self, address: str, place: str | None = None) -> Node:
        found = self._find(check_text(address))
        name = place or next(iter(found), "")
        if name not in found:
            raise NotFound(f"No event{f' of the label {place}' if place else ''} has the id {address}.")
        return node(self._labels[name], address, found[name], list(found), self._labels)

    def content(self, place: str, ref: str) -> Content:
        found = self._label(place).properties([check_text(ref, "element id")])
        if ref not in found:
            raise NotFound("This event is no longer in the store.")
        return content_of(found[ref])

    def search(self, readings: Sequence[str]) -> list[Row]:
        texts = [check_text(reading, "search") for reading in readings if reading]
        found: list[Row] = []
        for label in self._labels.values():
            exact = sorted(label.at(texts), key=lambda event: _rank(event.address, texts))
            longer = [event for text in texts for event in label.starting_with(text, PAGE_SIZE)]
            found += listing.rows(label, unique(exact + longer)[:PAGE_SIZE])
        return sorted(found, key=lambda row: _rank(row.address, texts))[:PAGE_SIZE]

    def scan(self, readings: Sequence[str], after: str = "") -> Scan:
        texts = [check_text(reading, "search") for reading in readings]
        return listing.scan(list(self._labels.values()), texts, after)

    def parse(self, text: str) -> list[Fact]:
        check_text(text)
        recipes = [recipe for label in self._labels.values() for recipe in label.recipes]
        # An input may hold colons, so a decision's id fits an artifact's pattern too. Fixed text tells more.
        for recipe in sorted(recipes, key=lambda recipe: -len(PLACEHOLDER.sub("", recipe.pattern))):
            if span := recipe.digest_span(text):
                return [Fact("Label", recipe.label), Fact("Form", recipe.pattern), Fact("Digest", text[slice(*span)])]
        return []

    def checks(self, rules: Collection[str]) -> list[Check]:
        others = self._unaudited()
        return [check for label in self._labels.values() for check in audit.checks(label.for_audit(), rules, others)]

    def examine(self, place: str, addresses: Collection[str], primary: bool = False) -> list[Fault]:
        return audit.examine(self._label(place).for_audit(), {check_text(address) for address in addresses})

    def diagnose(self) -> Diagnosis:
        return doctor.diagnose(self._graph, list(self._labels.values()), self._unaudited(), self.config.recipes)

    def _label(self, name: str) -> Label:
        if check_text(name, "label") not in self._labels:
            raise NotFound(f"No recipe has the label {name}. The labels are {', '.join(self._labels)}.")
        return self._labels[name]

    def _unaudited(self) -> list[str]:
        in_use = self._graph.read(cypher("labels"), PAGE_SECONDS, lambda record: str(record["label"]))
        return [name for name in in_use if name not in self._labels]

    def _find(self, address: str) -> dict[str, list[Event]]:
        """By label, the events at an address, or else those that should be there."""
        for look in (Label.at, Label.meant_for):
            if found := {name: events for name, label in self._labels.items() if (events := look(label, [address]))}:
                return found
        return {}


def _rank(address: str, texts: list[str]) -> int:
    return texts.index(address) if address in texts else len(texts)


def _connect(location: urls.Location) -> "Graph":
    if find_spec("neo4j") is None:
        raise Unavailable("A graph store needs the extra idadmin[neo4j]. To add its driver: pip install neo4j")
    from idadmin.stores.graph.schema.bolt.connection import Graph

    graph = Graph(location)
    try:
        graph.read(cypher("ping"), PAGE_SECONDS, list)
    except BaseException:
        graph.close()
        raise
    return graph
