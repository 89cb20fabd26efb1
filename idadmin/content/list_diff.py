"""Pairs the items of two lists. It goes by what is shown of them, so no secret decides which items belong together."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import zip_longest

from idadmin.content.alignment import Budget, align
from idadmin.content.values import Long, Masked, Value

Pair = tuple[int | None, int | None]  # An item's position on each side. None: that side lacks it.
_MOST_FEATURES = 200


class ItemMatcher:
    """Serves the lists of one diff, and remembers fingerprints so that nested lists are read only once."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._known: dict[int, int] = {}

    def pairs(self, left: Sequence[Value], right: Sequence[Value]) -> Iterator[Pair]:
        """Pair equal items, then the edited ones that resemble each other, and the rest by position."""
        if min(len(left), len(right)) == 0 or len(left) == len(right) == 1:
            yield from zip_longest(range(len(left)), range(len(right)))
            return
        prints = [*map(self._fingerprint, left)], [*map(self._fingerprint, right)]
        for equal, one, other in align(*prints, self._budget):
            if equal or not (one and other) or len(one) == len(other) == 1:
                yield from zip_longest(one, other)
                continue
            origins = self._origins([left[at] for at in one], [right[at] for at in other])
            for _, here, there in align(list(range(len(one))), origins, self._budget):
                yield from zip_longest(one[here.start : here.stop], other[there.start : there.stop])

    def _origins(self, left: list[Value], right: list[Value]) -> list[int | None]:
        """Return for each right item the left one with which it shares the most features that no other item has."""
        owners, heirs = self._owners(left), self._owners(right)
        votes = Counter((owners[each], heirs[each]) for each in heirs if each in owners)
        origins: list[int | None] = [None] * len(right)
        taken = set()
        for (origin, heir), _ in votes.most_common():
            if origin not in taken and origins[heir] is None:
                origins[heir] = origin
                taken.add(origin)
        return origins

    def _owners(self, items: list[Value]) -> dict[Hashable, int]:
        found = [(feature, at) for at, item in enumerate(items) for feature in dict.fromkeys(self._features(item))]
        counts = Counter(feature for feature, _ in found)
        return {feature: at for feature, at in found if counts[feature] == 1}

    def _features(self, item: Value) -> Sequence[Hashable]:
        if isinstance(item, dict):
            return [(self._fingerprint(name), self._fingerprint(member)) for name, member in item.items()]
        if isinstance(item, list):
            return [self._fingerprint(each) for each in item]
        return item.split(maxsplit=_MOST_FEATURES) if isinstance(item, str) else ()

    def _fingerprint(self, value: Value) -> int:
        """A collision is harmless: paired items are compared in full afterwards."""
        if isinstance(value, Long):
            return self._fingerprint(value.start)
        if not isinstance(value, (dict, list)):
            return hash(value.shown if isinstance(value, Masked) else value)
        if id(value) not in self._known:
            features = self._features(value)
            self._known[id(value)] = hash(frozenset(features) if isinstance(value, dict) else tuple(features))
        return self._known[id(value)]
