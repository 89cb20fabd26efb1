"""The labels of a graph, which play the part of tables."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypeVar

from idadmin.identity.graph import Recipe
from idadmin.stores import PAGE_SECONDS, NotFound, StoreConfig, Unavailable, check_text
from idadmin.stores.graph.schema.bolt.cypher import load_statements, quoted
from idadmin.stores.graph.schema.bolt.urls import read_url
from idadmin.stores.graph.schema.recipes import load_recipes

if TYPE_CHECKING:
    from idadmin.stores.graph.schema.bolt.connection import Graph

T = TypeVar("T")
CYPHER = load_statements(__file__)


@dataclass(frozen=True)
class Label:
    graph: "Graph"
    name: str
    recipes: Sequence[Recipe]
    seconds: float = PAGE_SECONDS  # The time limit of each query.

    def read(self, statement: str, convert: Callable[[Any], T], slots: dict[str, str], **parameters: Any) -> list[T]:
        """Run a statement, with this label in place of `<label>` and the Cypher in `slots` for any other `<slot>`."""
        filled = slots | {"label": quoted(self.name)}
        query = re.sub(r"<(\w+)>", lambda slot: filled[slot[1]], statement)
        return self.graph.read(query, self.seconds, convert, **parameters)

    def count(self) -> int:
        return sum(self.read(CYPHER["count"], lambda record: int(record["events"]), {}))


class Layout:
    """An open graph, and the labels that have recipes, in the order of their names."""

    def __init__(self, config: StoreConfig) -> None:
        recipes, location = load_recipes(config.recipes), read_url(config.url)
        if find_spec("neo4j") is None:
            raise Unavailable("A graph store needs the extra idadmin[neo4j]. To add its driver: pip install neo4j")
        from idadmin.stores.graph.schema.bolt.connection import Graph

        self.graph = Graph(location)
        self.labels = {name: Label(self.graph, name, recipes[name]) for name in sorted(recipes)}
        try:
            self.graph.read(CYPHER["ping"], PAGE_SECONDS, list)
        except BaseException:
            self.graph.close()
            raise

    def label(self, name: str) -> Label:
        if check_text(name, "label") not in self.labels:
            raise NotFound(f"No recipe has the label {name}. The labels are {', '.join(self.labels)}.")
        return self.labels[name]

    def labels_without_recipe(self) -> list[str]:
        in_use = self.graph.read(CYPHER["labels"], PAGE_SECONDS, lambda record: str(record["label"]))
        return [name for name in in_use if name not in self.labels]
