"""Compares two contents, with one row for each JSON path."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from types import EllipsisType
from typing import Literal, NamedTuple, TypeAlias

from idadmin.content.masking import Masker
from idadmin.content.tokens import Token, token_of
from idadmin.content.values import Content, Masked, Name, Value, parse

# Equal rows have an allowance of their own, so that they never crowd out a difference.
MOST_ROWS = 2000
MOST_CHARACTERS = 500_000
LONGEST_VALUE = 2000
_LONGEST_STEP = 200
_LEAD_IN = 200

Change = Literal["equal", "added", "removed", "changed"]
_ABSENT = ...  # Nothing is at the path. None would mean JSON's null.
_Operand: TypeAlias = "Value | EllipsisType"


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

    @property
    def changes(self) -> int:
        return sum(run.size for run in self.runs if not run.equal)


def diff(left: Content, right: Content, reveal: bool = False) -> Diff:
    masker = Masker(left, right)
    one, other = parse(left.text), parse(right.text)
    if not reveal:
        one, other = masker.mask(one), masker.mask(other)
    runs: list[DiffRun] = []
    rows_left = dict.fromkeys((True, False), MOST_ROWS)
    room = dict.fromkeys((True, False), MOST_CHARACTERS)
    cut = False
    for row in _rows("$", one, other):
        equal = row.change == "equal"
        # Once the differences are cut, only they are counted, in one last run.
        if runs and runs[-1].omitted and not runs[-1].equal and equal:
            continue
        if not runs or runs[-1].equal != equal:
            runs.append(DiffRun(equal))
        if rows_left[equal] <= 0 or room[equal] <= 0:
            runs[-1].omitted += 1
            cut = True
            continue
        shown = _excerpt(row)
        runs[-1].rows.append(shown)
        cut = cut or shown != row
        rows_left[equal] -= 1
        room[equal] -= len(shown.path) + sum(len(side.text) for side in (shown.left, shown.right) if side)
    return Diff(runs, masker.count > 0, cut)


def _rows(path: str, left: _Operand, right: _Operand) -> Iterator[DiffRow]:
    if isinstance(left, Masked) or isinstance(right, Masked):
        yield _masked_row(path, left, right)
    elif children := _children(left, right):
        for step, one, other in children:
            yield from _rows(path + step, one, other)
    elif _has_children(left) or _has_children(right):
        yield from _rows(path, left, _ABSENT)
        yield from _rows(path, _ABSENT, right)
    else:
        yield DiffRow(_change(left, right), path, _token(left), _token(right))


def _has_children(side: _Operand) -> bool:
    return isinstance(side, (dict, list)) and bool(side)


def _children(left: _Operand, right: _Operand) -> list[tuple[str, _Operand, _Operand]]:
    """Pair the children of both sides by path. Sides of different types have none in common."""
    one = type(right)() if left is _ABSENT and isinstance(right, (dict, list)) else left
    other = type(left)() if right is _ABSENT and isinstance(left, (dict, list)) else right
    if isinstance(one, dict) and isinstance(other, dict):
        return [(_step(name), one.get(name, _ABSENT), other.get(name, _ABSENT)) for name in one | other]
    if isinstance(one, list) and isinstance(other, list):
        return [(f"[{index}]", *pair) for index, pair in enumerate(zip_longest(one, other, fillvalue=_ABSENT))]
    return []


def _step(name: Name) -> str:
    if isinstance(name, str) and name.isascii() and name.isidentifier() and len(name) <= _LONGEST_STEP:
        return f".{name}"
    text = token_of(name).text
    return f"[{text}]" if len(text) <= _LONGEST_STEP else f"[{text[:_LONGEST_STEP]}…]"


def _masked_row(path: str, left: _Operand, right: _Operand) -> DiffRow:
    if left == right:
        return DiffRow("equal", path, _token(left), _token(right))
    one, other = (None if side is _ABSENT else token_of(Masked(None)) for side in (left, right))
    return DiffRow(_change(_stored(left), _stored(right)), path, one, other)


def _stored(side: _Operand) -> object:
    if isinstance(side, dict):
        return {_stored(name): _stored(member) for name, member in side.items()}
    if isinstance(side, list):
        return [_stored(item) for item in side]
    return side.stored if isinstance(side, Masked) else side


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
    differences = (at for at, (one, other) in enumerate(zip_longest(texts[0], texts[-1])) if one != other)
    start = max(0, next(differences, 0) - _LEAD_IN) if row.change == "changed" else 0
    end = start + LONGEST_VALUE
    left, right = (
        side and Token(side.kind, "…" * (start > 0) + side.text[start:end] + "…" * (len(side.text) > end))
        for side in (row.left, row.right)
    )
    return row._replace(left=left, right=right)
