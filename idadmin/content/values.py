"""Parses stored JSON without loss."""

import json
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


Name: TypeAlias = str | Masked
Value: TypeAlias = "dict[Name, Value] | list[Value] | str | Number | bool | Masked | Unparsed | SqlNull | None"


def parse(text: str | None) -> Value:
    if text is None:
        return SqlNull()
    try:
        value: Value = _DECODER.decode(text)
    except json.JSONDecodeError:
        return Unparsed(text, "is not valid JSON")
    except ValueError as error:
        return Unparsed(text, str(error))
    except RecursionError:
        return Unparsed(text, TOO_DEEP)
    return Unparsed(text, TOO_DEEP) if _is_too_deep(value) else value


def _members(pairs: list[tuple[str, Value]]) -> dict[str, Value]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("repeats a key within one object")
    return members


def _is_too_deep(value: Value) -> bool:
    level = [value]
    for _ in range(DEEPEST + 1):
        groups = [each.values() if isinstance(each, dict) else each for each in level if isinstance(each, (dict, list))]
        if not groups:
            return False
        level = [child for group in groups for child in group]
    return True


_DECODER = json.JSONDecoder(parse_float=Number, parse_int=Number, parse_constant=Number, object_pairs_hook=_members)
