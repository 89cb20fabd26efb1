"""Versions as a picture: one lane per key on one time axis, newest first, drawn row by row."""

from collections.abc import Iterable, Sequence
from typing import Literal

from django.utils.safestring import SafeString

from idadmin.stores.types import Key

Dot = Literal["plain", "collides", "aside"]

_GAP = 20
_COLOURS = 5
_JOIN_HEIGHT = 44


class Lanes:
    """The lanes for rows with these keys, from the top down. The `leading` keys get the first lanes."""

    def __init__(self, rows: Sequence[Key], leading: Iterable[Key] = ()) -> None:
        self.keys = list(dict.fromkeys([*leading, *rows]))
        self._rows = rows
        self._lane = {key: lane for lane, key in enumerate(self.keys)}
        self._last = {key: at for at, key in enumerate(rows)}
        self._first = {key: at for at, key in reversed(list(enumerate(rows)))}
        self._width = _GAP * (len(self.keys) + 1)

    def colour(self, key: Key) -> str:
        return f"lane-{self._lane[key] % _COLOURS}"

    def row(self, at: int, dot: Dot = "plain", joined: bool = False) -> SafeString:
        """Draw one row's slice. With `joined`, every lane goes on upwards, to the join."""
        shapes = [
            f'<rect class="guide {self.colour(key)}" x="{self._x(key) - 1}" width="2" height="100%"/>'
            for key in (self.keys if len(self.keys) > 1 and not joined else ())
        ]
        for key, last in self._last.items():
            first = -1 if joined else self._first[key]
            if first <= at <= last and first < last:
                top, bottom = "50%" if at == first else "0", "50%" if at == last else "100%"
                x = self._x(key)
                shapes.append(f'<line class="{self.colour(key)}" x1="{x}" x2="{x}" y1="{top}" y2="{bottom}"/>')
        own = self._rows[at]
        if dot == "collides":
            shapes.append(f'<circle class="ring" cx="{self._x(own)}" cy="50%" r="8"/>')
        shapes.append(f'<circle class="{self.colour(own)} {dot}" cx="{self._x(own)}" cy="50%" r="4"/>')
        return self._picture(shapes)

    def join(self) -> SafeString:
        """Draw the row above all others, in which the lanes become the first one."""
        middle, bottom = _JOIN_HEIGHT // 2, _JOIN_HEIGHT
        curves = [
            f'<path class="{self.colour(key)}" d="M{_GAP} {middle}Q{self._x(key)} {middle} {self._x(key)} {bottom}"/>'
            for key in self._last
        ]
        stretched = f'viewBox="0 0 {self._width} {bottom}" preserveAspectRatio="none" width="100%" height="100%"'
        head = f'<circle class="lane-0" cx="{_GAP}" cy="50%" r="6"/>'
        return self._picture([f"<svg {stretched}>", *curves, "</svg>", head])

    def _x(self, key: Key) -> int:
        return _GAP * (self._lane[key] + 1)

    def _picture(self, shapes: list[str]) -> SafeString:
        # The empty picture gives the cell its width; the other one stretches to the height of the row.
        size = f'width="{self._width}" aria-hidden="true"'
        return SafeString(f'<svg {size} height="1"></svg><svg class="slice" {size}>{"".join(shapes)}</svg>')
