"""Compares two contents, with one row for each JSON path."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from types import EllipsisType
from typing import Literal, NamedTuple, TypeAlias, cast

from idadmin.content.masking import Masker
from idadmin.content.partial import common_length, parse_pair
from idadmin.content.tokens import Token, token_of
from idadmin.content.values import Content, Long, Masked, Name, Unread, Value

# Equal rows have an allowance of their own, so that they never crowd out a difference.
MOST_ROWS = 2000
MOST_CHARACTERS = 500_000
LONGEST_VALUE = 2000
_LONGEST_STEP = 200
_LEAD_IN = 200

Change = Literal["equal", "added", "removed", "changed", "unread"]
_NOT_COMPARED = Token("note", "too large to compare")
_DIFFERS_LATER = Token("note", "differs past the part that can be shown")
_ABSENT = ...  # Nothing is at the path. None would mean JSON's null.
_Operand: TypeAlias = "Value | EllipsisType"
_Child: TypeAlias = tuple[str, _Operand, _Operand]


class DiffRow(NamedTuple):
    change: Change
    path: str  # such as $.tags[0] or $["odd key"]
    left: Token | None  # None where that side has nothing at the path
    right: Token | None


@dataclass(slots=True)
class DiffRun:
    """Neighbouring rows that are all equal, to be folded, or that all differ."""

    equal: bool
    rows: list[DiffRow] = field(default_factory=list)
    omitted: int = 0  # further rows, past the limit

    @property
    def size(self) -> int:
        return len(self.rows) + self.omitted


@dataclass(frozen=True, slots=True)
class Diff:
    runs: list[DiffRun]
    masked: bool
    cut: bool  # rows were omitted, or a long value was shortened to an excerpt between … marks
    unread: int = 0  # rows that stand for a part which was not compared, and may or may not differ

    @property
    def changes(self) -> int:
        return sum(run.size for run in self.runs if not run.equal) - self.unread


def diff(left: Content, right: Content, reveal: bool = False) -> Diff:
    masker = Masker(left, right)
    one, other = parse_pair(left.text, right.text)
    if not reveal:
        one, other = masker.mask(one), masker.mask(other)
    runs: list[DiffRun] = []
    rows_left = dict.fromkeys((True, False), MOST_ROWS)
    room = dict.fromkeys((True, False), MOST_CHARACTERS)
    cut, unread = False, 0
    for found in _rows("$", one, other):
        equal = isinstance(found, Unread) or found.change == "equal"
        # Once the differences are cut, only they are counted, in one last run.
        if runs and runs[-1].omitted and not runs[-1].equal and equal:
            continue
        if not runs or runs[-1].equal != equal:
            runs.append(DiffRun(equal))
        if isinstance(found, Unread):
            runs[-1].omitted += found.items
            cut = True
            continue
        unread += found.change == "unread"
        if rows_left[equal] <= 0 or room[equal] <= 0:
            runs[-1].omitted += 1
            cut = True
            continue
        shown = _excerpt(found)
        runs[-1].rows.append(shown)
        cut = cut or shown != found or _DIFFERS_LATER in found
        rows_left[equal] -= 1
        room[equal] -= len(shown.path) + sum(len(side.text) for side in (shown.left, shown.right) if side)
    return Diff(runs, masker.count > 0, cut or unread > 0, unread)


def _rows(path: str, left: _Operand, right: _Operand) -> Iterator[DiffRow | Unread]:
    """An `Unread` stands for items that are stored alike on both sides."""
    if isinstance(left, Unread) or isinstance(right, Unread):
        is_alike = isinstance(left, Unread) and left == right
        yield cast(Unread, left) if is_alike else DiffRow("unread", path, _NOT_COMPARED, _NOT_COMPARED)
    elif _is_masked(left) or _is_masked(right):
        yield _masked_row(path, left, right)
    elif children := _children(left, right):
        for step, one, other in children:
            yield from _rows(path + step, one, other)
    elif _has_children(left) or _has_children(right):
        yield from _rows(path, left, _ABSENT)
        yield from _rows(path, _ABSENT, right)
    elif isinstance(left, Long) or isinstance(right, Long):
        yield _long_row(path, left, right)
    else:
        yield DiffRow(_change(left, right), path, _token(left), _token(right))


def _is_masked(side: _Operand) -> bool:
    return isinstance(side.start if isinstance(side, Long) else side, Masked)


def _has_children(side: _Operand) -> bool:
    return isinstance(side, (dict, list)) and bool(side)


def _children(left: _Operand, right: _Operand) -> list[_Child]:
    """Pair the children of both sides by path. Sides of different types have none in common."""
    one = type(right)() if left is _ABSENT and isinstance(right, (dict, list)) else left
    other = type(left)() if right is _ABSENT and isinstance(left, (dict, list)) else right
    if isinstance(one, dict) and isinstance(other, dict):
        return _members(one, other)
    if isinstance(one, list) and isinstance(other, list):
        return list(_items(one, other))
    return []


def _members(one: dict[Name, Value], other: dict[Name, Value]) -> list[_Child]:
    unread = [name for name in one.keys() ^ other.keys() if isinstance(name, Unread)]
    if unread:  # A member that one side lacks may be in its unread part.
        return [*((_step(name), one[name], other[name]) for name in one if name in other), ("[…]", unread[0], _ABSENT)]
    return [(_step(name), one.get(name, _ABSENT), other.get(name, _ABSENT)) for name in one | other]


def _items(one: list[Value], other: list[Value]) -> Iterator[_Child]:
    index = 0
    for left, right in zip_longest(one, other, fillvalue=_ABSENT):
        if not isinstance(left, Unread) and not isinstance(right, Unread):
            yield f"[{index}]", left, right
            index += 1
            continue
        yield f"[{index}…]", left, right
        if not isinstance(left, Unread) or left != right:
            return
        index += left.items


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


def _long_row(path: str, left: _Operand, right: _Operand) -> DiffRow:
    row = DiffRow(_change(_stored(left), _stored(right)), path, _token(left), _token(right))
    if row.change == "changed" and row.left and row.right:
        one, other = sorted((row.left.text, row.right.text), key=len)
        if one.endswith("…") and other.startswith(one[:-1]):
            return row._replace(left=_DIFFERS_LATER, right=_DIFFERS_LATER)
    return row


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


def _excerpt(row: DiffRow) -> DiffRow:
    """Shorten long values to the part where they start to differ."""
    texts = [side.text for side in (row.left, row.right) if side]
    if max(map(len, texts)) <= LONGEST_VALUE:
        return row
    start = max(0, common_length(texts[0], texts[-1]) - _LEAD_IN) if row.change == "changed" else 0
    end = start + LONGEST_VALUE
    left, right = (
        side and Token(side.kind, "…" * (start > 0) + side.text[start:end] + "…" * (len(side.text) > end))
        for side in (row.left, row.right)
    )
    return row._replace(left=left, right=right)
