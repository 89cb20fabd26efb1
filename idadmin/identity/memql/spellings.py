"""The ways in which a concept's ids are misspelled, so that every spelling of one id can be looked up by index."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from idadmin.identity.memql.ids import canonical_id

_STAND_IN = "x"


class Shape(NamedTuple):
    """What stands around the part of an id that its canonical form keeps, such as a tenant's name and the concept."""

    head: str
    tail: str


class Speller:
    """Writes a canonical id in each of the given shapes that leads back to it."""

    def __init__(self, concept: str, shapes: Iterable[Shape]) -> None:
        self._by_start: dict[str, list[Shape]] = defaultdict(list)
        for shape in shapes:
            example = shape.head + _STAND_IN + shape.tail
            if (target := canonical_id(concept, example)) != example:
                self._by_start[target.removesuffix(_STAND_IN)].append(shape)
        self._lengths = sorted({len(start) for start in self._by_start})

    def spell(self, canonical: str) -> list[str]:
        return [
            head + canonical[length:] + tail
            for length in self._lengths
            for head, tail in self._by_start.get(canonical[:length], ())
        ]
