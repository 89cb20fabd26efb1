"""What a graph holds, and what would make it quicker to read."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from idadmin.stores.errors import Forbidden
from idadmin.stores.graph.schema.bolt.cypher import cypher, quoted
from idadmin.stores.graph.schema.tables import Label
from idadmin.stores.limits import PAGE_SECONDS
from idadmin.stores.types.nodes import Diagnosis, Fact

if TYPE_CHECKING:
    from idadmin.stores.graph.schema.bolt.connection import Graph


def diagnose(graph: "Graph", labels: Sequence[Label], unaudited: Sequence[str], recipes_path: str) -> Diagnosis:
    counts = {label.name: label.count() for label in labels}
    facts = [Fact("Server", graph.agent()), Fact("Recipes", recipes_path or "the defaults")]
    for label in labels:
        patterns = ", ".join(recipe.pattern for recipe in label.recipes)
        facts.append(Fact(f"Label {label.name}", f"{counts[label.name]:,} events, with ids {patterns}"))
    if unaudited:
        facts.append(Fact("Labels without a recipe", ", ".join(unaudited)))
    problems = []
    if unaudited and not any(counts.values()):
        problems.append("No node has a label that a recipe names. Set IDADMIN_STORE_<NAME>_RECIPES to your own.")
    advice = _index_advice(graph, [name for name, count in counts.items() if count])
    return Diagnosis(tuple(facts), tuple(problems), tuple(advice))


def _index_advice(graph: "Graph", labels: Sequence[str]) -> list[str]:
    try:
        indexes = graph.read(cypher("indexes"), PAGE_SECONDS, list)
    except Forbidden:
        return ["The login may not list indexes, so it is unknown whether the ids have one."]
    return [
        f"{name} has no index on id, so each page reads the whole label. "
        f"To add one: CREATE INDEX FOR (n:{quoted(name)}) ON (n.id)"
        for name in labels
        if ["RANGE", "NODE", [name], ["id"], "ONLINE"] not in indexes
    ]
