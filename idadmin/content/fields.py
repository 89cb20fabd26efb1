"""Fields of a masked value: reading one by its path, and testing it. A masked part passes no test."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from idadmin.content.tokens import token_of
from idadmin.content.values import MASK, Masked, Number, SqlNull, Value

FieldPath = tuple[str, ...]
LITERALS = ("true", "false", "null")
# A JSON number, within what PostgreSQL's numeric type can hold.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]{1,3})?")


class FieldTest(NamedTuple):
    """A field equals a value, or contains a text in any case. Of a list, one item is enough."""

    path: FieldPath
    text: str
    contains: bool = False

    @property
    def is_number(self) -> bool:
        return bool(_NUMBER.fullmatch(self.text))

    def holds(self, shown: Value) -> bool:
        values = values_at(shown, self.path)
        if self.contains:
            return any(shows(text, self.text) for value in values for text in _texts(value))
        return any(self._equals(item) for value in values for item in _items(value))

    def _equals(self, value: Value) -> bool:
        if isinstance(value, Number):
            return self.is_number and Decimal(value.text) == Decimal(self.text)
        if value is None or isinstance(value, bool):
            return token_of(value).text == self.text
        return value == self.text


def shows(text: str, part: str) -> bool:
    """Tell whether a masked text has this part, in any case, outside its masks."""
    return any(part.lower() in piece for piece in text.lower().split(MASK))


def values_at(shown: Value, path: FieldPath) -> list[Value]:
    """Return the values at a path, which leads into each item of a list on its way, and ends at a mask."""
    values = [shown]
    for name in path:
        items = [item for value in values for item in _items(value)]
        values = [item[name] for item in items if isinstance(item, dict) and name in item]
        values += [Masked(item) for item in items if isinstance(item, Masked) and item.shown == MASK]
    return values


def field_of(shown: Value, path: FieldPath) -> Value:
    """Return the value at a path: a list if there are several, and SqlNull if there is none."""
    values = values_at(shown, path)
    return values[0] if len(values) == 1 else values or SqlNull()


def _items(value: Value) -> list[Value]:
    return value if isinstance(value, list) else [value]


def _texts(value: Value) -> Iterator[str]:
    if isinstance(value, (dict, list)):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _texts(child)
    elif isinstance(value, (str, Masked)):
        yield value if isinstance(value, str) else value.shown
    elif isinstance(value, (Number, bool)):
        yield token_of(value).text
