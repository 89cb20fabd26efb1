"""The `graph` kind of store. A label that has a recipe is a folder, a place and a scope."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from idadmin.stores import AUDIT_SECONDS, Store, StoreConfig, check_text
from idadmin.stores.graph.audit.checks import make_checks
from idadmin.stores.graph.browse.folder import list_folder
from idadmin.stores.graph.browse.node import read_node
from idadmin.stores.graph.browse.search import parse_id, scan_ids, search_ids
from idadmin.stores.graph.judge.judge import Judge
from idadmin.stores.graph.query.finder import GraphFinder
from idadmin.stores.graph.rules import RULES
from idadmin.stores.graph.schema import doctor
from idadmin.stores.graph.schema.bolt import urls
from idadmin.stores.graph.schema.tables import Layout
from idadmin.stores.types import Browse, Check, Diagnosis, Fact, Fault, Hits, Link, Listing, Node, Scan
from idadmin.stores.types.queries import Finder, NodeQuery


class GraphStore(Store):
    kind = "graph"
    rules = RULES
    separator = "/"
    language = "Cypher"

    def __init__(self, config: StoreConfig) -> None:
        super().__init__(config)
        self._layout = Layout(config)

    @staticmethod
    def accepts(url: str) -> bool:
        return urls.SCHEME.match(url) is not None

    @staticmethod
    def locate(url: str) -> tuple[str, str]:
        location = urls.read_url(url)
        return location.server, location.database or "neo4j"

    def close(self) -> None:
        self._layout.graph.close()

    def crumbs(self, folder: str) -> list[Link]:
        return [Link(folder, folder)] if folder else []

    def browse(self, request: Browse) -> Listing:
        return list_folder(self._layout, request)

    def node(self, address: str, place: str | None = None) -> Node:
        return read_node(self._layout, check_text(address), place)

    def search(self, readings: Sequence[str]) -> Hits:
        return search_ids(self._layout, readings)

    def scan(self, readings: Sequence[str], after: str = "") -> Scan:
        return scan_ids(self._layout, readings, after)

    def parse(self, text: str) -> list[Fact]:
        return parse_id(self._layout, check_text(text))

    def finder(self, wanted: NodeQuery, background: bool = False) -> Finder:
        return GraphFinder(self._layout, wanted, background)

    def checks(self, rules: Collection[str]) -> list[Check]:
        return make_checks(self._layout, rules)

    def examine(self, place: str, addresses: Collection[str], primary: bool = False) -> list[Fault]:
        return Judge(replace(self._layout.label(place), seconds=AUDIT_SECONDS)).examine(set(map(check_text, addresses)))

    def diagnose(self) -> Diagnosis:
        return doctor.diagnose(self._layout, self.config.recipes)
