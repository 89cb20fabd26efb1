"""The misspellings in use in a concept, so that every spelling of one id can be looked up by index."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from idadmin.identity.memql.ids import canonical_id

_PLACEHOLDER = "x"


class Affixes(NamedTuple):
    """The text before and after the part of an id that its canonical form keeps, such as a tenant and the concept."""

    head: str
    tail: str


class Speller:
    """Spells a canonical id with each pair of affixes that leads back to it."""

    def __init__(self, concept: str, affix_pairs: Iterable[Affixes]) -> None:
        self._by_start: dict[str, list[Affixes]] = defaultdict(list)
        for affixes in affix_pairs:
            example = affixes.head + _PLACEHOLDER + affixes.tail
            if (target := canonical_id(concept, example)) != example:
                self._by_start[target.removesuffix(_PLACEHOLDER)].append(affixes)
        self._lengths = sorted({len(start) for start in self._by_start})

    def spell(self, canonical: str) -> list[str]:
        return [
            head + canonical[length:] + tail
            for length in self._lengths
            for head, tail in self._by_start.get(canonical[:length], ())
        ]
