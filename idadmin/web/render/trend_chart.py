"""The geometry of the overview's chart: one stacked bar for each audit."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

SLOTS = 30
HEIGHT = 100
STEP = 10


class Bar(NamedTuple):
    at: datetime
    errors: int
    warnings: int
    x: int
    error_top: int
    error_height: int
    warning_top: int
    warning_height: int


def bars(audits: Sequence[tuple[datetime, int, int]]) -> list[Bar]:
    """The newest stands at the right edge. Any count above zero is high enough to see."""
    top = max((errors + warnings for _, errors, warnings in audits), default=0)

    def height(count: int) -> int:
        return count and max(2, round(count / top * (HEIGHT - 4)))

    drawn = []
    for slot, (at, errors, warnings) in enumerate(audits, SLOTS - len(audits)):
        low, high = height(errors), height(warnings)
        drawn.append(Bar(at, errors, warnings, slot * STEP, HEIGHT - low, low, HEIGHT - low - high, high))
    return drawn
