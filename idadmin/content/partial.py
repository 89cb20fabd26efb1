"""Parses only as much of a large content as a page can show. The rest stays text, as `Unread` and `Long` values."""

import json
import re

from idadmin.content.skipping import skip
from idadmin.content.values import DECODER, DEEPEST, TOO_DEEP, Long, Name, Unparsed, Unread, Value, members, parse

MOST_READ = 1024 * 1024
MOST_VALUES = 50_000
_CHEAPEST = MOST_READ // MOST_VALUES
_SHORT_STRING = 2000
# An object is read a little past the limit, since a later member can say that an earlier one is a secret.
_SPARE_MEMBERS = 100
_SPACE = re.compile(r"[ \t\r\n]*")
_BLOCK = 4096


def parse_start(text: str | None, room: int = MOST_READ) -> Value:
    return parse(text) if text is None or len(text) <= room else _Reader(text, room).read()


def parse_pair(left: str | None, right: str | None) -> tuple[Value, Value]:
    """Parse the start of both contents, and as much again from where they first differ."""
    if left is None or right is None or max(len(left), len(right)) <= MOST_READ:
        return parse_start(left), parse_start(right)
    focus = 0 if left == right else common_length(left, right)
    return _Reader(left, MOST_READ, focus).read(), _Reader(right, MOST_READ, focus).read()


def common_length(one: str, other: str) -> int:
    at, end = 0, min(len(one), len(other))
    for step in (_BLOCK, 1):
        while at < end and one[at : at + step] == other[at : at + step]:
            at += step
    return min(at, end)


class _Reader:
    def __init__(self, text: str, room: int, focus: int = 0) -> None:
        self._text, self._room, self._focus, self._at = text, room, focus, 0

    def read(self) -> Value:
        try:
            value = self._value(0)
            self._expect("")
        except json.JSONDecodeError:
            return Unparsed(self._text, "is not valid JSON")
        except ValueError as error:
            return Unparsed(self._text, str(error))
        return value

    def _peek(self) -> str:
        space = _SPACE.match(self._text, self._at)
        self._at = space.end() if space else self._at
        return self._text[self._at : self._at + 1]

    def _expect(self, mark: str) -> None:
        if self._peek() != mark:
            raise ValueError("is not valid JSON")
        self._at += 1

    def _spend(self, size: int) -> None:
        if 0 < self._focus <= self._at:
            self._focus, self._room = 0, MOST_READ
        self._room -= size

    def _value(self, depth: int) -> Value:
        if self._peek() in ("[", "{"):
            return self._container(depth + 1)
        start = self._at
        value: Value
        value, self._at = DECODER.raw_decode(self._text, start)
        self._spend(0)
        if isinstance(value, str) and len(value) > (length := max(self._room, _SHORT_STRING)):
            value = Long(value, value[:length])
        self._spend(max(self._at - start, _CHEAPEST))
        return value

    def _container(self, depth: int) -> Value:
        if depth > DEEPEST:
            raise ValueError(TOO_DEEP)
        is_object = self._peek() == "{"
        closing = "}" if is_object else "]"
        spare = _SPARE_MEMBERS if is_object and self._room > 0 else 0
        self._at += 1
        self._spend(_CHEAPEST)
        names: list[Name] = []
        values: list[Value] = []
        is_near_focus = False
        while self._peek() != closing:
            if values:
                self._expect(",")
                self._peek()
            if self._room <= 0 and not (is_near_focus and self._focus) and (spare := spare - 1) < 0:
                unread = self._unread(depth)
                if self._peek() != closing:
                    is_near_focus, spare = True, _SPARE_MEMBERS * is_object
                if unread:
                    names.append(unread)
                    values.append(unread)
                    continue
            if is_object:
                names.append(self._name(depth))
            values.append(self._value(depth))
        self._at += 1
        return members(list(zip(names, values, strict=True))) if is_object else values

    def _name(self, depth: int) -> Name:
        name = self._value(depth)
        if not isinstance(name, (str, Long)):
            raise ValueError("is not valid JSON")
        self._expect(":")
        return name

    def _unread(self, depth: int) -> Unread | None:
        """Skip to the container's end, or to near the focus if that is inside it and many items away."""
        self._spend(0)
        stop = self._focus if self._at < self._focus < len(self._text) else len(self._text)
        end, items = skip(self._text, self._at, DEEPEST - depth, stop)
        if not items or (self._text[end] == "," and items < _SPARE_MEMBERS):
            return None
        start, self._at = self._at, end
        return Unread(self._text[start:end], items)
