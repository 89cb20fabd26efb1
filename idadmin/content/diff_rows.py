"""Walks two masked values side by side, and yields a row for each JSON path."""

from collections.abc import Iterator
from itertools import zip_longest
from types import EllipsisType
from typing import Literal, NamedTuple, TypeAlias, cast

from idadmin.content.list_diff import ItemMatcher
from idadmin.content.tokens import Token, one_line, token_of
from idadmin.content.values import MASK, Long, Masked, Name, Unread, Value
from idadmin.content.word_diff import Passage

LONGEST_VALUE = 2000
_LONGEST_STEP = 200
_SHORT_TEXT = 200  # Up to this length, a text that holds a secret is taken for that secret.

Change = Literal["equal", "added", "removed", "changed", "unread"]
_NOT_COMPARED = Token("note", "too large to compare")
_ABSENT = ...  # Nothing is at the path. None would mean JSON's null.
_Operand: TypeAlias = "Value | EllipsisType"
_Child: TypeAlias = tuple[str, _Operand, _Operand]


class DiffRow(NamedTuple):
    change: Change
    path: str  # such as $.tags[0], $["odd key"], or $.tags[0→1] for an item that has shifted
    left: Token | None  # None where that side has nothing at the path
    right: Token | None
    passages: tuple[Passage, ...] = ()  # A changed text by word, to show in place of the two sides.
    notes: tuple[str, ...] = ()  # What the passages leave out.


class TextChange(NamedTuple):
    """A changed text, as far as it may be shown. Only those for which a page has room are compared by word."""

    row: DiffRow
    left: str
    right: str
    is_start: bool  # Either text goes on.
    is_masked: bool


def compare(
    path: str, left: _Operand, right: _Operand, matcher: ItemMatcher
) -> Iterator[DiffRow | TextChange | Unread]:
    """An `Unread` stands for items that are stored alike on both sides."""
    if isinstance(left, Unread) or isinstance(right, Unread):
        is_alike = isinstance(left, Unread) and left == right
        yield cast(Unread, left) if is_alike else DiffRow("unread", path, _NOT_COMPARED, _NOT_COMPARED)
    elif text_change := _text_change(path, left, right):
        yield text_change
    elif _is_masked(left) or _is_masked(right):
        yield _masked_row(path, left, right)
    elif children := _children(left, right, matcher):
        is_same_list = isinstance(left, list) and isinstance(right, list)
        for step, one, other in children:
            if is_same_list and (row := _whole_item(path + step, one, other)):
                yield row
            else:
                yield from compare(path + step, one, other, matcher)
    elif _has_children(left) or _has_children(right):
        yield from compare(path, left, _ABSENT, matcher)
        yield from compare(path, _ABSENT, right, matcher)
    else:
        yield DiffRow(_change(_stored(left), _stored(right)), path, _token(left), _token(right))


def _text_change(path: str, left: _Operand, right: _Operand) -> TextChange | None:
    one, other = _shown_text(left), _shown_text(right)
    if one is None or other is None or _stored(left) == _stored(right):
        return None
    is_masked = _is_masked(left) or _is_masked(right)
    if is_masked and min(len(one), len(other)) <= _SHORT_TEXT:
        return None
    # The passages decide what shows of a text with a secret in it.
    row = _masked_row(path, left, right) if is_masked else DiffRow("changed", path, _token(left), _token(right))
    return TextChange(row, one, other, isinstance(left, Long) or isinstance(right, Long), is_masked)


def _shown_text(side: _Operand) -> str | None:
    if isinstance(side, Long):
        return _shown_text(side.start)
    if isinstance(side, Masked):
        return None if side.shown == MASK else side.shown
    return side if isinstance(side, str) else None


def _whole_item(path: str, left: _Operand, right: _Operand) -> DiffRow | None:
    """Make one row of a list or object that was put into a list or taken out of it, if it fits."""
    item = right if left is _ABSENT else left if right is _ABSENT else None
    if not isinstance(item, (dict, list)) or _is_partial(item) or len(text := one_line(item)) > LONGEST_VALUE:
        return None
    token = Token("punctuation", text)
    return DiffRow("added", path, None, token) if left is _ABSENT else DiffRow("removed", path, token, None)


def _is_masked(side: _Operand) -> bool:
    return isinstance(side.start if isinstance(side, Long) else side, Masked)


def _has_children(side: _Operand) -> bool:
    return isinstance(side, (dict, list)) and bool(side)


def _children(left: _Operand, right: _Operand, matcher: ItemMatcher) -> list[_Child]:
    """Pair the children of both sides. Sides of different types have none in common."""
    one = type(right)() if left is _ABSENT and isinstance(right, (dict, list)) else left
    other = type(left)() if right is _ABSENT and isinstance(left, (dict, list)) else right
    if isinstance(one, dict) and isinstance(other, dict):
        return _members(one, other)
    if isinstance(one, list) and isinstance(other, list):
        return list(_items(one, other, matcher))
    return []


def _members(one: dict[Name, Value], other: dict[Name, Value]) -> list[_Child]:
    unread = [name for name in one.keys() ^ other.keys() if isinstance(name, Unread)]
    if unread:  # A member that one side lacks may be in its unread part.
        return [*((_step(name), one[name], other[name]) for name in one if name in other), ("[…]", unread[0], _ABSENT)]
    return [(_step(name), one.get(name, _ABSENT), other.get(name, _ABSENT)) for name in one | other]


def _items(one: list[Value], other: list[Value], matcher: ItemMatcher) -> Iterator[_Child]:
    x = y = 0
    for (left, left_rest), (right, right_rest) in zip_longest(_parts(one), _parts(other), fillvalue=([], None)):
        pairs = list(matcher.pairs(left, right))
        while left_rest != right_rest and pairs and None in pairs[-1]:  # Its partner may be in the unread part.
            pairs.pop()
        for here, there in pairs:
            positions = dict.fromkeys(str(start + at) for start, at in ((x, here), (y, there)) if at is not None)
            yield (
                f"[{'→'.join(positions)}]",
                _ABSENT if here is None else left[here],
                _ABSENT if there is None else right[there],
            )
        if left_rest or right_rest:
            yield f"[{x + sum(here is not None for here, _ in pairs)}…]", left_rest or _ABSENT, right_rest or _ABSENT
        if not left_rest or left_rest != right_rest:
            return
        x, y = x + len(left) + left_rest.items, y + len(right) + left_rest.items


def _parts(items: list[Value]) -> Iterator[tuple[list[Value], Unread | None]]:
    """Yield each run of items that were read, with the unread ones that follow it."""
    start = 0
    for at, item in enumerate(items):
        if isinstance(item, Unread):
            yield items[start:at], item
            start = at + 1
    yield items[start:], None


def _step(name: Name) -> str:
    if isinstance(name, str) and name.isascii() and name.isidentifier() and len(name) <= _LONGEST_STEP:
        return f".{name}"
    text = token_of(name).text
    return f"[{text}]" if len(text) <= _LONGEST_STEP else f"[{text[:_LONGEST_STEP]}…]"


def _masked_row(path: str, left: _Operand, right: _Operand) -> DiffRow:
    if left == right and _is_masked(left) and _is_masked(right):
        return DiffRow("equal", path, _token(left), _token(right))
    one, other = (None if side is _ABSENT else token_of(Masked(None)) for side in (left, right))
    change = _change(_stored(left), _stored(right))
    return DiffRow("unread" if change == "changed" and _is_partial([left, right]) else change, path, one, other)


def _is_partial(side: object) -> bool:
    """Two sides that were read to different points can be unequal as values, and yet be stored alike."""
    if isinstance(side, (dict, list)):
        return any(map(_is_partial, side.values() if isinstance(side, dict) else side))
    return _is_partial(side.stored) if isinstance(side, Masked) else isinstance(side, Unread)


def _stored(side: _Operand) -> object:
    if isinstance(side, dict):
        return {_stored(name): _stored(member) for name, member in side.items()}
    if isinstance(side, list):
        return [_stored(item) for item in side]
    return _stored(side.stored) if isinstance(side, (Masked, Long)) else side


def _change(left: object, right: object) -> Change:
    if left is _ABSENT:
        return "added"
    if right is _ABSENT:
        return "removed"
    return "equal" if left == right else "changed"


def _token(side: _Operand) -> Token | None:
    return None if isinstance(side, EllipsisType) else token_of(side)
