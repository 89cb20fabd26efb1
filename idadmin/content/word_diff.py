"""Compares two texts by word. It is given only what may be shown, so no secret can shape the result."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from idadmin.content.alignment import Budget, align
from idadmin.content.values import MASK
from idadmin.text.escape import quoted

_CONTEXT = 60
_SHORTEST_FOLD = 80
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # These scripts have no spaces, so each character is a word.
_WORD = re.compile(rf"[^\W{_UNSPACED}]+(?:[.,]\d+|['’-]\w+)*+|{MASK}|.", re.DOTALL)


class Piece(NamedTuple):
    """A part of the text that is the same on both sides, or one edit."""

    left: str
    right: str

    @property
    def is_edit(self) -> bool:
        return self.left != self.right


class Hunk(NamedTuple):
    """Edits that lie close together, with the words around them, escaped as in a JSON string."""

    pieces: tuple[Piece, ...]

    @property
    def sides(self) -> Piece:
        return Piece("".join(piece.left for piece in self.pieces), "".join(piece.right for piece in self.pieces))


class Fold(NamedTuple):
    """Unchanged text between hunks."""

    text: str  # Escaped. Empty if there was no room for it.
    words: int


Passage = Hunk | Fold


def edits(left: str, right: str, budget: Budget) -> list[Piece]:
    """Split both texts into unchanged parts and edits, in turn."""
    one, other = _WORD.findall(left), _WORD.findall(right)
    groups: list[list[Piece]] = []
    for _, here, there in align(one, other, budget):
        piece = _hiding(Piece("".join(one[here.start : here.stop]), "".join(other[there.start : there.stop])))
        if piece.is_edit and len(groups) > 1 and groups[-1] == [Piece(" ", " ")] and groups[-2][0].is_edit:
            space = groups.pop()  # Neighbouring words make one edit.
            groups[-1] += [*space, piece]
        else:
            groups.append([piece])
    return [Hunk(tuple(group)).sides for group in groups]


def _hiding(piece: Piece) -> Piece:
    """Mask what stands in the place of a secret: it may be that secret, with its telling name edited away."""
    if not (piece.left and piece.right) or (MASK in piece.left) == (MASK in piece.right):
        return piece
    return piece._replace(right=MASK) if MASK in piece.left else piece._replace(left=MASK)


def passages(pieces: list[Piece]) -> Iterator[Passage]:
    """Group the edits into hunks, and fold the text that is far from any."""
    hunk: list[Piece] = []
    for at, piece in enumerate(pieces):
        text = piece.left
        start = _word_boundary(text, _CONTEXT) if at else 0
        end = _word_boundary(text, len(text) - _CONTEXT) if at < len(pieces) - 1 else len(text)
        if piece.is_edit or end - start < _SHORTEST_FOLD:
            hunk.append(piece)
            continue
        if hunk:
            yield _escaped([*hunk, Piece(text[:start], text[:start])])
        yield Fold(quoted(text[start:end])[1:-1], len(text[start:end].split()))
        hunk = [Piece(text[end:], text[end:])] if end < len(text) else []
    if hunk:
        yield _escaped(hunk)


def _word_boundary(text: str, near: int) -> int:
    return text.find(" ", max(near, 0), near + 20) + 1 or near


def _escaped(pieces: list[Piece]) -> Hunk:
    return Hunk(tuple(Piece(quoted(left)[1:-1], quoted(right)[1:-1]) for left, right in pieces))
