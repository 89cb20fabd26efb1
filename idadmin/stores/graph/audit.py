"""The checks of one label: a census of its ids, and a search for its orphans."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import islice

from idadmin.identity.graph import Recipe, Verdict, holds_digest
from idadmin.stores.errors import StoreError
from idadmin.stores.faults import Check, Fault, Piece
from idadmin.stores.graph.events import Event
from idadmin.stores.graph.judge import id_faults, orphan_fault
from idadmin.stores.graph.label import PIECE, Label
from idadmin.stores.graph.rules import ORPHAN_EVENT, RULES

ID_RULES = frozenset(rule.name for rule in RULES if rule is not ORPHAN_EVENT)
# A recipe is in doubt when it meets at least this many digests, and reproduces less than this share of them.
FEWEST_DIGESTS = 10
LEAST_SHARE = 0.05
ORPHAN_WEIGHT = 0.2


def checks(label: Label, rules: Collection[str], unaudited: Collection[str]) -> list[Check]:
    """`unaudited` are the graph's labels that have no recipe."""
    work = ((ID_RULES, _census, 1), (frozenset([ORPHAN_EVENT.name]), _orphans, ORPHAN_WEIGHT))
    return [
        Check(label.name, asked, partial(run, label, unaudited), weight)
        for offered, run, weight in work
        if (asked := offered.intersection(rules))
    ]


def _census(label: Label, unaudited: Collection[str]) -> Iterator[Piece[Fault]]:
    """Faults come last, because only the whole label shows the duplicates and whether the recipes are right."""
    total = _size(label, unaudited)
    # An event whose id changes between two pieces can be read twice, and is no duplicate of itself.
    events: dict[str, Event] = {}
    for piece in label.pieces():
        events.update((event.element, event) for event in piece)
        yield Piece((), _share(len(events), total))
    _check_recipes(events.values())
    faults = (fault for _, fault in id_faults(label.name, events.values()))
    while found := list(islice(faults, PIECE)):
        yield Piece(found, _share(len(events), total))
    yield Piece((), 1)


def _orphans(label: Label, unaudited: Collection[str]) -> Iterator[Piece[Fault]]:
    total, seen = _size(label, unaudited), 0
    for piece in label.pieces("has_no_edge", inputs=False):
        seen += len(piece)
        yield Piece([orphan_fault(label.name, event) for event in piece], _share(seen, total))
    yield Piece((), 1)


def _size(label: Label, unaudited: Collection[str]) -> int:
    """The number of events. A label in the wrong case has none, and must not pass for a clean one."""
    total = label.count()
    alike = [name for name in unaudited if name.casefold() == label.name.casefold()]
    if alike and not total:
        raise StoreError(f"No node has the label {label.name}, but the graph has {alike[0]}. Correct the recipe.")
    return total


def _share(done: int, total: int) -> float:
    return min(done / (total + 1), 0.99)


def _check_recipes(events: Iterable[Event]) -> None:
    met: Counter[Recipe] = Counter()
    reproduced: Counter[Recipe] = Counter()
    for event in events:
        is_right = event.reading.verdict is Verdict.RIGHT
        if is_right or holds_digest(event.id or ""):
            met[event.reading.recipe] += 1
            reproduced[event.reading.recipe] += is_right
    for recipe, count in met.items():
        if count >= FEWEST_DIGESTS and reproduced[recipe] < count * LEAST_SHARE:
            raise StoreError(
                f"The recipe {recipe.pattern} for {recipe.label} is probably wrong: it reproduces "
                f"{reproduced[recipe]:,} of the {count:,} digests that it meets. Compare its pattern, its inputs "
                f"({', '.join(recipe.inputs)}) and its list separator ({recipe.separator!r}) with the writer's, "
                "and correct them in the file that IDADMIN_STORE_<NAME>_RECIPES names."
            )
