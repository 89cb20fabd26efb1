"""The doctor's report: what a graph holds, and which indexes it lacks."""

from idadmin.stores import PAGE_SECONDS, Forbidden
from idadmin.stores.graph.schema.bolt.cypher import load_statements, quoted
from idadmin.stores.graph.schema.tables import Layout
from idadmin.stores.types import Diagnosis, Fact

CYPHER = load_statements(__file__)


def diagnose(layout: Layout, recipes_path: str) -> Diagnosis:
    counts = {name: label.count() for name, label in layout.labels.items()}
    facts = [Fact("Server", layout.graph.agent()), Fact("Recipes", recipes_path or "the defaults")]
    for name, label in layout.labels.items():
        patterns = ", ".join(recipe.pattern for recipe in label.recipes)
        facts.append(Fact(f"Label {name}", f"{counts[name]:,} events, with ids {patterns}"))
    problems = []
    if others := layout.labels_without_recipe():
        facts.append(Fact("Labels without a recipe", ", ".join(others)))
        if not any(counts.values()):
            problems.append("No node has a label that a recipe names. Set IDADMIN_STORE_<NAME>_RECIPES to your own.")
    return Diagnosis(tuple(facts), tuple(problems), _index_advice(layout, counts))


def _index_advice(layout: Layout, counts: dict[str, int]) -> tuple[str, ...]:
    try:
        indexes = layout.graph.read(CYPHER["indexes"], PAGE_SECONDS, list)
    except Forbidden:
        return ("The login may not list indexes, so it is unknown whether the ids have one.",)
    return tuple(
        f"{name} has no index on id, so each page reads the whole label. "
        f"To add one: CREATE INDEX FOR (n:{quoted(name)}) ON (n.id)"
        for name, count in counts.items()
        if count and ["RANGE", "NODE", [name], ["id"], "ONLINE"] not in indexes
    )
