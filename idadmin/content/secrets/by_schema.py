"""Follows JSON Schemas down a value to their `x-secret` and `x-pii` marks. What cannot be followed counts as marked."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import unquote

_MARKED = {"x-secret": True}
_LONGEST = 80
_SAME_VALUE = ("allOf", "anyOf", "oneOf", "if", "then", "else")
_ANY_ITEM = ("items", "additionalItems", "unevaluatedItems", "contains")


class Marks:
    """Every subschema that may describe one value, each with the document that its `$ref`s point into."""

    def __init__(self, schemas: Iterable[tuple[Any, Any]]) -> None:
        self._schemas: list[tuple[dict[str, Any], Any]] = []
        self._children: dict[str | int, Marks] = {}
        waiting, seen = list(schemas), set()
        while waiting:
            schema, root = waiting.pop()
            if isinstance(schema, dict) and id(schema) not in seen:
                seen.add(id(schema))
                self._schemas.append((schema, root))
                waiting += [(other, root) for other in _for_same_value(schema, root)]
        self._positions = max((len(_by_position(schema)) for schema, _ in self._schemas), default=0)
        self.secret = any(schema.get("x-secret") or schema.get("x-pii") for schema, _ in self._schemas)

    @classmethod
    def of(cls, texts: Iterable[str | None]) -> "Marks":
        return cls((root, root) for root in map(_load, set(filter(None, texts))))

    def child(self, step: str | int) -> "Marks":
        """Return the marks of an object's member, by name, or of a list's item, by index."""
        if not self._schemas:
            return self
        if isinstance(step, int):
            step = min(step, self._positions)  # Past the items that are described by position, all are alike.
        if step not in self._children:
            self._children[step] = Marks(
                (child, root)
                for schema, root in self._schemas
                for child in (_for_item(schema, step) if isinstance(step, int) else _for_member(schema, step))
            )
        return self._children[step]


def _load(text: str) -> Any:
    try:
        return json.loads(text, parse_int=float)
    except (ValueError, RecursionError):
        return _MARKED


def _for_same_value(schema: dict[str, Any], root: Any) -> Iterator[Any]:
    for keyword in schema.keys() & _SAME_VALUE:
        yield from schema[keyword] if isinstance(schema[keyword], list) else [schema[keyword]]
    yield from _mapping(schema, "dependentSchemas").values()
    if isinstance(reference := schema.get("$ref"), str):
        yield _resolve(reference, root)


def _resolve(reference: str, root: Any) -> Any:
    document, *steps = unquote(reference).split("/")
    if document != "#":
        return _MARKED
    try:
        for step in steps:
            root = root[int(step) if isinstance(root, list) else step.replace("~1", "/").replace("~0", "~")]
    except (LookupError, TypeError, ValueError):
        return _MARKED
    return root


def _for_member(schema: dict[str, Any], name: str) -> Iterator[Any]:
    properties = _mapping(schema, "properties")
    described = name in properties
    yield properties.get(name)
    for pattern, child in _mapping(schema, "patternProperties").items():
        matches = _matches(pattern, name)
        described = described or bool(matches)
        if matches is not False:
            yield child
    if not described:
        yield schema.get("additionalProperties")
        yield schema.get("unevaluatedProperties")


def _matches(pattern: str, name: str) -> bool | None:
    """Return None if Python cannot read the pattern's dialect, or if the pattern could backtrack for ever."""
    repeats = len(re.findall("[*+?{]", pattern))
    if "[[" in pattern or re.search(r"\)[*+{]", pattern) or repeats > 2 or max(len(pattern), len(name)) > _LONGEST:
        return None
    try:
        return bool(re.search(pattern, name))
    except (re.error, OverflowError, RecursionError):
        return None


def _by_position(schema: dict[str, Any]) -> list[Any]:
    found = schema.get("prefixItems", schema.get("items"))
    return found if isinstance(found, list) else []


def _for_item(schema: dict[str, Any], index: int) -> list[Any]:
    by_position = _by_position(schema)
    if index < len(by_position):
        return [by_position[index], schema.get("contains")]
    return [schema.get(keyword) for keyword in _ANY_ITEM]


def _mapping(schema: dict[str, Any], keyword: str) -> dict[str, Any]:
    found = schema.get(keyword)
    return found if isinstance(found, dict) else {}
