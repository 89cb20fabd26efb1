"""Passes over the items of a JSON list or object without building them, a window of text at a time."""

import re
from collections import deque
from itertools import accumulate, compress
from typing import NamedTuple

from idadmin.content.values import TOO_DEEP

_QUOTED = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_STRING = re.compile(_QUOTED)
_WHOLE_STRINGS = re.compile(rf'[^"]*+(?:{_QUOTED}[^"]*+)*+')
_MARK = re.compile(rf"{_QUOTED}|[\[\]{{}},]")
_STEP = {"[": 1, "{": 1, "]": -1, "}": -1}
_STEPS = bytes.maketrans(b"[{]},", b"\x01\x01\xff\xff\x00")
_IS_COMMA = bytes.maketrans(b"\x00\x01\xff", b"\x01\x00\x00")
_OTHERS = bytes(set(range(256)) - set(b"[]{},"))
_FIRST_WINDOW, _WIDEST_WINDOW = 64, 8192


class Skipped(NamedTuple):
    end: int  # at the closing bracket, or at a comma
    items: int


def skip(text: str, at: int, levels: int, stop: int) -> Skipped:
    """Skip from an item to its container's end or, if `stop` comes first, to a comma at least one item before that."""
    depth, items, width = 0, 0, _FIRST_WINDOW
    with_commas: deque[tuple[int, int, int]] = deque(maxlen=2)
    start = at
    while at < stop:
        window = _WHOLE_STRINGS.match(text, at, min(at + width, stop))
        if not window or not window[0]:
            at = _end_of_string(text, at)
            continue
        steps = _STRING.sub("", window[0]).encode("ascii", "ignore").translate(_STEPS, _OTHERS)
        depths = list(accumulate(memoryview(steps).cast("b"), initial=depth))
        if min(depths) < 0:
            return _walk(text, at, depth, items, levels, to_comma=False)
        if max(depths) > levels:
            raise ValueError(TOO_DEEP)
        if commas := list(compress(depths, steps.translate(_IS_COMMA))).count(0):
            with_commas.append((at, depth, items))
        at, depth, items, width = window.end(), depths[-1], items + commas, min(2 * width, _WIDEST_WINDOW)
    if stop == len(text):
        raise ValueError("is not valid JSON")
    return _walk(text, *with_commas[0], levels, to_comma=True) if len(with_commas) == 2 else Skipped(start, 0)


def _end_of_string(text: str, at: int) -> int:
    if string := _STRING.match(text, at):
        return string.end()
    raise ValueError("is not valid JSON")


def _walk(text: str, at: int, depth: int, items: int, levels: int, to_comma: bool) -> Skipped:
    for mark in _MARK.finditer(text, at):
        depth += _STEP.get(mark[0], 0)
        is_comma = depth == 0 and mark[0] == ","
        if depth > levels:
            raise ValueError(TOO_DEEP)
        if depth < 0 or (is_comma and to_comma):
            return Skipped(mark.start(), items + 1)
        items += is_comma
    raise ValueError("is not valid JSON")
