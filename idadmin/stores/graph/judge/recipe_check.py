"""Tells a wrong recipe from edited events."""

from collections import Counter
from collections.abc import Iterable

from idadmin.identity.graph import IdStatus, Recipe, contains_digest
from idadmin.stores.graph.judge.stored import Event

# A recipe is suspect when it meets at least this many digests, and reproduces less than this share of them.
FEWEST_DIGESTS = 10
LEAST_SHARE = 0.05


def suspect_recipes(events: Iterable[Event]) -> dict[Recipe, str]:
    """Return the recipes that are probably wrong for these events, each with its message."""
    met: Counter[Recipe] = Counter()
    reproduced: Counter[Recipe] = Counter()
    for event in events:
        is_right = event.check.status is IdStatus.RIGHT
        if is_right or contains_digest(event.id or ""):
            met[event.check.recipe] += 1
            reproduced[event.check.recipe] += is_right
    return {
        recipe: f"The recipe {recipe.pattern} for {recipe.label} is probably wrong: it reproduces "
        f"{reproduced[recipe]:,} of the {count:,} digests that it meets. Compare its pattern, its inputs "
        f"({', '.join(recipe.inputs)}) and its list separator ({recipe.separator!r}) with the writer's, "
        "and correct them in the file that IDADMIN_STORE_<NAME>_RECIPES names."
        for recipe, count in met.items()
        if count >= FEWEST_DIGESTS and reproduced[recipe] < count * LEAST_SHARE
    }
