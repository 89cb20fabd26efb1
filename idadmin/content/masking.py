"""Replaces the secrets in a value. A masked list or object is one mask, which tells nothing of its size."""

import re
from functools import cache

from idadmin.content.secrets.by_name import squashed, suggests_secret
from idadmin.content.secrets.by_schema import Marks
from idadmin.content.secrets.in_strings import scrub
from idadmin.content.tokens import token_of
from idadmin.content.values import DEEPEST, Content, Masked, Name, Number, SqlNull, Unparsed, Value, parse

_PAIR_NAMES = frozenset({"name", "key", "header", "field", "variable", "param", "parameter", "setting", "label"})
_PAIR_VALUE = re.compile(".*values?|val|default|data|content", re.IGNORECASE)
_NO_MARKS = Marks([])


class Masker:
    """Masks whatever any of the given contents calls secret, so that both sides of a diff hide the same."""

    def __init__(self, *contents: Content) -> None:
        self.count = 0
        self._marks = Marks.of(content.schema for content in contents)
        self._everything = any(content.secret for content in contents)
        self._fields = {squashed(name) for content in contents for name in content.fields}
        # Lists of objects repeat their names.
        self._name = cache(self._scrubbed)
        self._is_secret = cache(self._is_secret_name)

    def mask(self, value: Value) -> Value:
        if isinstance(value, SqlNull):
            return value
        if not self._everything or self._marks.secret:
            return self._walk(value, self._marks, 0)
        if isinstance(value, dict):
            return {self._name(str(name)): self._hide(member) for name, member in value.items()}
        return self._hide(value)

    def _hide(self, value: Value) -> Masked:
        self.count += 1
        return Masked(value)

    def _walk(self, value: Value, marks: Marks, depth: int, in_list: bool = False) -> Value:
        if marks.secret or depth > DEEPEST or isinstance(value, Unparsed):
            return self._hide(value)
        if isinstance(value, str):
            return self._string(value, depth)
        if isinstance(value, dict):
            return self._object(value, marks, depth + 1)
        if not isinstance(value, list):
            return value
        if in_list and len(value) == 2 and self._is_secret_member(value[0], value[1]):
            return [self._walk(value[0], marks.child(0), depth + 1), self._hide(value[1])]
        return [self._walk(item, marks.child(index), depth + 1, True) for index, item in enumerate(value)]

    def _object(self, members: dict[Name, Value], marks: Marks, depth: int) -> Value:
        labels = [member for name, member in members.items() if str(name).lower() in _PAIR_NAMES]
        is_secret_pair = any(isinstance(label, str) and self._is_secret(label) for label in labels)
        shown: dict[Name, Value] = {}
        for key, member in members.items():
            name = str(key)
            if self._is_secret_member(name, member) or (is_secret_pair and _PAIR_VALUE.fullmatch(name)):
                shown[self._name(name)] = self._hide(member)
            else:
                shown[self._name(name)] = self._walk(member, marks.child(name), depth)
        return shown

    def _is_secret_name(self, name: str) -> bool:
        return suggests_secret(name) or (bool(self._fields) and squashed(name) in self._fields)

    def _is_secret_member(self, name: Value, value: Value) -> bool:
        """Decide by name, except that `hasPassword: true`, `apiKey: null` and `tokens: 12` give nothing away."""
        if not isinstance(name, str) or value is None or isinstance(value, bool) or not self._is_secret(name):
            return False
        return not (isinstance(value, Number) and "tokens" in name.lower())

    def _string(self, text: str, depth: int) -> Name:
        if not text.lstrip().startswith(("{", "[", '"')) or isinstance(inner := parse(text), Unparsed):
            return self._scrubbed(text)
        before = self.count
        shown = self._walk(inner, _NO_MARKS, depth + 1)
        return Masked(text, _one_line(shown)) if self.count > before else text

    def _scrubbed(self, text: str) -> Name:
        shown = scrub(text, self._is_secret)
        if shown == text:
            return text
        self.count += 1
        return Masked(text, shown)


def _one_line(value: Value) -> str:
    """Serialize masked JSON, to go back into the string that held it."""
    if isinstance(value, dict):
        return "{" + ", ".join([f"{_one_line(name)}: {_one_line(member)}" for name, member in value.items()]) + "}"
    if isinstance(value, list):
        return "[" + ", ".join([_one_line(item) for item in value]) + "]"
    return token_of(value).text
