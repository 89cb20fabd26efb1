"""The geometry of the overview's chart: one stacked bar for each audit."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from idadmin.text.phrases import counted

SLOTS = 30
HEIGHT = 100
STEP = 10


class Bar(NamedTuple):
    at: datetime
    errors: int
    warnings: int
    x: int
    error_height: int
    warning_height: int

    @property
    def summary(self) -> str:
        return f"{self.at:%F %R} UTC: {counted(self.errors, 'error')}, {counted(self.warnings, 'warning')}"


def bars(audits: Sequence[tuple[datetime, int, int]]) -> list[Bar]:
    """Lay out the bars, the newest at the right edge. Any count above zero is high enough to see."""
    top = max((errors + warnings for _, errors, warnings in audits), default=0)

    def height(count: int) -> int:
        return count and max(2, round(count / top * (HEIGHT - 4)))

    return [
        Bar(at, errors, warnings, slot * STEP, height(errors), height(warnings))
        for slot, (at, errors, warnings) in enumerate(audits, SLOTS - len(audits))
    ]
