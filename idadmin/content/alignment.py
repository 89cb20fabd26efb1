"""Finds the items that two sequences share, in time that stays near linear whatever they hold.

A few edits are found exactly, by Myers' search. Where there are many, patience diff splits the sequences at what occurs
once in each. What the budget leaves unmatched counts as replaced, which is coarse but still true.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import eq
from typing import NamedTuple

from patiencediff import unique_lcs

_EDITS_AT_ONCE = 40
_MOST_SPLITS = 3
_MOST_IN_PLACE = 50_000
_ITEMS_PER_STEP = 64  # Slices are compared that much faster than the search moves.
# A run of items can be unique where no single one is, and is less often so by chance.
_ANCHOR_WIDTHS = (8, 1, 24)

Items = Sequence[Hashable]


class Stretch(NamedTuple):
    """The positions of neighbouring items that are equal on both sides, or that replace each other."""

    equal: bool
    left: range
    right: range


class _Match(NamedTuple):
    left: int
    right: int
    size: int


@dataclass
class Budget:
    """The steps of exact search that are left. The texts of one diff share a budget, and so do its lists."""

    steps: int = 200_000


def align(left: Items, right: Items, budget: Budget) -> list[Stretch]:
    """Cover both sequences, in order, with stretches that are equal and unequal in turn."""
    matches = list(_Search(left, right, budget).matches(range(len(left)), range(len(right)), _MOST_SPLITS))
    # Among repeated items, a change in place would otherwise come out as an insertion here and a deletion there.
    is_same_size = len(left) == len(right) <= _MOST_IN_PLACE
    if is_same_size and sum(map(eq, left, right)) >= sum(match.size for match in matches):
        matches = [_Match(at, at, 1) for at, same in enumerate(map(eq, left, right)) if same]
    stretches: list[Stretch] = []
    x = y = 0
    for next_x, next_y, size in [*(match for match in matches if match.size), _Match(len(left), len(right), 0)]:
        if (x, y) != (next_x, next_y):
            stretches.append(Stretch(False, range(x, next_x), range(y, next_y)))
        x, y = next_x + size, next_y + size
        if size:
            size += len(stretches.pop().left) if stretches and stretches[-1].equal else 0
            stretches.append(Stretch(True, range(x - size, x), range(y - size, y)))
    return stretches


class _Search:
    def __init__(self, left: Items, right: Items, budget: Budget) -> None:
        self._left, self._right, self._budget = left, right, budget

    def matches(self, one: range, other: range, splits: int) -> Iterator[_Match]:
        start = self._run(one, other)
        yield _Match(one.start, other.start, start)
        one, other = one[start:], other[start:]
        end = 0
        while end < min(len(one), len(other)) and self._left[one[~end]] == self._right[other[~end]]:
            end += 1
        yield from self._between(one[: len(one) - end], other[: len(other) - end], splits)
        yield _Match(one.stop - end, other.stop - end, end)

    def _between(self, one: range, other: range, splits: int) -> Iterator[_Match]:
        while one and other and (splits or self._budget.steps > 0):
            path, x, y = self._furthest_path(one, other)
            if splits and x < len(one) and y < len(other) and (parts := self._split(one, other)):
                for part in parts:
                    yield from self.matches(*part, splits - 1)
                return
            yield from path
            one, other, splits = one[x:], other[y:], 0

    def _run(self, one: range, other: range) -> int:
        """Count the items that are equal at the start of both ranges."""
        size, step, most = 0, 1, min(len(one), len(other))
        while step := min(step, most - size):
            x, y = one.start + size, other.start + size
            if self._left[x : x + step] == self._right[y : y + step]:
                size, step = size + step, step * 2
            else:
                most, step = size + step - 1, step // 2
        return size

    def _furthest_path(self, one: range, other: range) -> tuple[list[_Match], int, int]:
        """Return the matches on the way that leads furthest with a few edits, and how far that is on each side."""
        ends: dict[int, tuple[int, tuple[_Match, ...]]] = {0: (0, ())}  # By diagonal, which is x - y.
        for _ in range(_EDITS_AT_ONCE if self._budget.steps > 0 else 0):
            moved: dict[int, tuple[int, tuple[_Match, ...]]] = {}
            for diagonal, (x, path) in ends.items():
                y = x - diagonal
                if x < len(one) and y < len(other) and self._left[one[x]] == self._right[other[y]]:
                    size = self._run(one[x:], other[y:])
                    path, x, y = (*path, _Match(one[x], other[y], size)), x + size, y + size
                    self._budget.steps -= 2 + size // _ITEMS_PER_STEP
                if (x, y) == (len(one), len(other)):
                    return list(path), x, y
                for to, to_x, is_open in ((diagonal + 1, x + 1, x < len(one)), (diagonal - 1, x, y < len(other))):
                    if is_open and (to not in moved or moved[to][0] < to_x):
                        moved[to] = to_x, path
            ends = moved
            self._budget.steps -= len(ends)
        # Of ways that lead equally far, the one that heads for the end of both sides.
        goal = len(one) - len(other)
        diagonal = max(ends, key=lambda each: 2 * ends[each][0] - each - abs(goal - each))
        x, path = ends[diagonal]
        return list(path), x, x - diagonal

    def _split(self, one: range, other: range) -> list[tuple[range, range]]:
        """Cut both ranges before each run of anchors."""
        left, right = self._left[one.start : one.stop], self._right[other.start : other.stop]
        for width in () if set(left).isdisjoint(right) else _ANCHOR_WIDTHS:
            if anchors := unique_lcs(_windows(left, width), _windows(right, width)):
                known = set(anchors)
                cuts = [(0, 0), *((x, y) for x, y in anchors if (x - 1, y - 1) not in known), (len(one), len(other))]
                return [(one[x:to_x], other[y:to_y]) for (x, y), (to_x, to_y) in pairwise(cuts)]
        return []


def _windows(items: Items, width: int) -> list[int]:
    return list(map(hash, zip(*(items[at:] for at in range(width)), strict=False)))
