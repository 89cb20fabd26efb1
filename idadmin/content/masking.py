"""Replaces the secrets in a value. A masked list or object is one mask, which tells nothing of its size."""

import re
from functools import cache

from idadmin.content.partial import parse_start
from idadmin.content.secrets.after_names import is_secret_flag, is_user_flag
from idadmin.content.secrets.by_name import squashed, suggests_identifier, suggests_secret
from idadmin.content.secrets.by_schema import Marks
from idadmin.content.secrets.in_strings import scrub
from idadmin.content.tokens import one_line
from idadmin.content.values import DEEPEST, Content, Long, Masked, Name, Number, SqlNull, Unparsed, Unread, Value, parse

_PAIR_NAMES = frozenset({"name", "key", "header", "field", "variable", "param", "parameter", "setting", "label"})
_PAIR_VALUE = re.compile(".*values?|val|default|data|content", re.IGNORECASE)
# These names are mostly harmless, so the value decides.
_MAYBE_KEYS = frozenset({"key", "primarykey", "primary_key"})
_KEY_VALUE = re.compile(r"(?=[A-Za-z]*\d)[A-Za-z0-9]{20,200}")
_JSON_START = re.compile(r'\s*[{\["]')
_LONGEST_NAME = 1000
_NO_MARKS = Marks([])


class Masker:
    """Masks whatever any of the given contents calls secret, so that both sides of a diff hide the same."""

    def __init__(self, *contents: Content) -> None:
        self.count = 0
        self._marks = Marks.of(content.schema for content in contents)
        self._everything = any(content.secret for content in contents)
        self._fields = {squashed(name) for content in contents for name in content.fields}
        # Lists of objects repeat their names.
        self._name = cache(self._masked_name)
        self._is_secret = cache(self._is_secret_name)

    def mask(self, value: Value) -> Value:
        if isinstance(value, SqlNull):
            return value
        if not self._everything or self._marks.secret:
            return self._walk(value, self._marks, 0)
        if isinstance(value, dict):
            return {
                self._name(name): member if isinstance(member, Unread) else self._hide(member)
                for name, member in value.items()
            }
        return self._hide(value)

    def _hide(self, value: Value) -> Masked:
        self.count += 1
        return Masked(value)

    def _walk(self, value: Value, marks: Marks, depth: int, in_list: bool = False, is_id: bool = False) -> Value:
        if marks.secret or depth > DEEPEST or isinstance(value, Unparsed):
            return self._hide(value)
        if isinstance(value, str):
            return self._string(value, depth, is_id)
        if isinstance(value, Long):
            return self._long(value, depth, is_id)
        if isinstance(value, dict):
            return self._object(value, marks, depth + 1)
        if not isinstance(value, list):
            return value
        if in_list and len(value) == 2 and self._is_secret_member(_text(value[0]), value[1]):
            return [self._walk(value[0], marks.child(0), depth + 1), self._hide(value[1])]
        return self._list(value, marks, depth + 1, is_id)

    def _list(self, items: list[Value], marks: Marks, depth: int, is_id: bool) -> Value:
        shown: list[Value] = []
        index = 0
        before: Value = None
        for item in items:
            if isinstance(item, Unread):
                shown.append(item)
                index += item.items - 1
            elif self._is_secret_argument(before, item):
                shown.append(self._hide(item))
            else:
                shown.append(self._walk(item, marks.child(index), depth, True, is_id))
            index, before = index + 1, item
        return shown

    def _is_secret_argument(self, before: Value, item: Value) -> bool:
        """Decide by the item before, as in ["--password", "X"]. One that was not read may be such a flag."""
        if not isinstance(before, str) or not before.startswith("-"):
            return isinstance(before, Unread)
        if is_user_flag(before):
            return ":" in _text(item)
        return is_secret_flag(before, self._is_secret) and not _text(item).startswith("--")

    def _object(self, members: dict[Name, Value], marks: Marks, depth: int) -> Value:
        labels = [member for name, member in members.items() if isinstance(name, str) and name.lower() in _PAIR_NAMES]
        is_secret_pair = any(self._is_secret(_text(label)) for label in labels)
        may_be_secret_pair = is_secret_pair or Unread in map(type, members)
        shown: dict[Name, Value] = {}
        for key, member in members.items():
            name = _text(key)
            if isinstance(key, Unread):
                shown[key] = member
            elif self._is_secret_member(name, member) or (may_be_secret_pair and _PAIR_VALUE.fullmatch(name)):
                shown[self._name(key)] = self._hide(member)
            else:
                shown[self._name(key)] = self._walk(member, marks.child(name), depth, is_id=suggests_identifier(name))
        return shown

    def _masked_name(self, name: Name) -> Name:
        if isinstance(name, Long):
            return self._scrubbed_start(name, False)
        return self._changed(name, scrub(name, self._is_secret)) if isinstance(name, str) else name

    def _is_secret_name(self, name: str) -> bool:
        return suggests_secret(name) or (bool(self._fields) and squashed(name[-_LONGEST_NAME:]) in self._fields)

    def _is_secret_member(self, name: str, value: Value) -> bool:
        """Decide by name, except that `hasPassword: true`, `apiKey: null` and `tokens: 12` give nothing away."""
        if value is None or isinstance(value, bool):
            return False
        if not self._is_secret(name):
            return name.lower() in _MAYBE_KEYS and bool(_KEY_VALUE.fullmatch(_text(value)))
        return not (isinstance(value, Number) and "tokens" in name.lower())

    def _string(self, text: str, depth: int, is_id: bool) -> str | Masked:
        if not _JSON_START.match(text) or isinstance(inner := parse(text), Unparsed):
            return self._changed(text, scrub(text, self._is_secret, is_id=is_id))
        before = self.count
        shown = self._walk(inner, _NO_MARKS, depth + 1)
        return Masked(text, one_line(shown)) if self.count > before else text

    def _long(self, value: Long, depth: int, is_id: bool) -> Long:
        """Mask the start of a string as the whole string would be masked."""
        text, start = value.stored, _text(value.start)
        if not _JSON_START.match(text) or isinstance(inner := parse_start(text, len(start)), Unparsed):
            return self._scrubbed_start(value, is_id)
        before = self.count
        shown = one_line(self._walk(inner, _NO_MARKS, depth + 1))
        return Long(text, Masked(start, shown) if self.count > before else shown)

    def _scrubbed_start(self, value: Long, is_id: bool) -> Long:
        start = _text(value.start)
        shown = scrub(value.stored, self._is_secret, length=len(start), is_id=is_id)
        return Long(value.stored, self._changed(start, shown))

    def _changed(self, text: str, shown: str) -> str | Masked:
        if shown == text:
            return text
        self.count += 1
        return Masked(text, shown)


def _text(value: Value) -> str:
    if isinstance(value, Long):
        return value.stored
    return value if isinstance(value, str) else ""
