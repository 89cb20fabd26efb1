"""Parses stored JSON without loss."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

MASK = "••••••"
DEEPEST = 200
TOO_DEEP = f"is nested more than {DEEPEST} levels deep"


@dataclass(frozen=True, slots=True)
class Content:
    """A JSON value from a store, with what is known about its secrets."""

    text: str | None = field(repr=False)  # as the store gave it; None is SQL NULL
    schema: str | None = None  # a JSON Schema's text, already resolved
    secret: bool = False  # mask every value
    fields: frozenset[str] = frozenset()  # further names that the store knows to be secret


class Number(NamedTuple):
    text: str


@dataclass(frozen=True, slots=True)
class Masked:
    stored: "Value" = field(repr=False)
    shown: str = MASK  # a string keeps the parts that are no secret


@dataclass(frozen=True, slots=True)
class Unparsed:
    """Content that can only be shown as the store gave it."""

    text: str = field(repr=False)
    reason: str  # completes the sentence "This content …"


@dataclass(frozen=True, slots=True)
class SqlNull:
    pass


@dataclass(frozen=True, slots=True)
class Long:
    """A string of which only the start may be shown."""

    stored: str = field(repr=False)
    start: str | Masked = field(repr=False, compare=False)


@dataclass(frozen=True, slots=True)
class Unread:
    """Neighbouring items that were not parsed. In an object, it is both the name and the value of one member."""

    text: str = field(repr=False)
    items: int


Name: TypeAlias = str | Masked | Long | Unread
Value: TypeAlias = "dict[Name, Value] | list[Value] | Name | Number | bool | Unparsed | SqlNull | None"


def parse(text: str | None) -> Value:
    if text is None:
        return SqlNull()
    try:
        value: Value = DECODER.decode(text)
    except json.JSONDecodeError:
        return Unparsed(text, "is not valid JSON")
    except ValueError as error:
        return Unparsed(text, str(error))
    except RecursionError:
        return Unparsed(text, TOO_DEEP)
    return Unparsed(text, TOO_DEEP) if _is_too_deep(value) else value


def members(pairs: Sequence[tuple[Name, Value]]) -> dict[Name, Value]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise ValueError("repeats a key within one object")
    return found


def _is_too_deep(value: Value) -> bool:
    level = [value]
    for _ in range(DEEPEST + 1):
        groups = [each.values() if isinstance(each, dict) else each for each in level if isinstance(each, (dict, list))]
        if not groups:
            return False
        level = [child for group in groups for child in group]
    return True


DECODER = json.JSONDecoder(parse_float=Number, parse_int=Number, parse_constant=Number, object_pairs_hook=members)
