"""Compares two contents, and keeps as much of the result as a page can show."""

from dataclasses import dataclass, field

from idadmin.content.alignment import Budget
from idadmin.content.diff_rows import LONGEST_VALUE, DiffRow, TextChange, compare
from idadmin.content.list_diff import ItemMatcher
from idadmin.content.masking import Masker
from idadmin.content.partial import common_length, parse_pair
from idadmin.content.tokens import Token
from idadmin.content.values import Content, Unread
from idadmin.content.word_diff import Fold, Hunk, Passage, Piece, edits, passages
from idadmin.text.phrases import counted

# Equal rows have an allowance of their own, so that they never crowd out a difference.
MOST_ROWS = 2000
MOST_CHARACTERS = 500_000
_LONGEST_EDIT = 50_000
_COST_OF_MARKING = 20  # In characters, so that a page of tiny edits stays small too.
_LEAD_IN = 200
_DIFFERS_LATER = Token("note", "differs past the part that can be shown")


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


def diff(left: Content, right: Content, reveal: bool = False, root: str = "$") -> Diff:
    """Compare by path, list item and word. With an empty `root`, paths start at the members' names."""
    masker = Masker(left, right)
    one, other = parse_pair(left.text, right.text)
    if not reveal:
        one, other = masker.mask(one), masker.mask(other)
    page = _Page()
    for found in compare(root, one, other, ItemMatcher(Budget())):
        page.add(found)
    return Diff(page.runs, masker.count > 0, page.cut or page.unread > 0, page.unread)


class _Page:
    """Collects rows while there is room, and counts the rest."""

    def __init__(self) -> None:
        self.runs: list[DiffRun] = []
        self.cut, self.unread = False, 0
        self._budget = Budget()
        self._rows_left = dict.fromkeys((True, False), MOST_ROWS)
        self._room = dict.fromkeys((True, False), MOST_CHARACTERS)

    def add(self, found: DiffRow | TextChange | Unread) -> None:
        row, runs = found.row if isinstance(found, TextChange) else found, self.runs
        equal = isinstance(row, Unread) or row.change == "equal"
        # Once the differences are cut, only they are counted, in one last run.
        if runs and runs[-1].omitted and not runs[-1].equal and equal:
            return
        if not runs or runs[-1].equal != equal:
            runs.append(DiffRun(equal))
        self.unread += isinstance(row, DiffRow) and row.change == "unread"
        if isinstance(row, Unread) or self._rows_left[equal] <= 0 or self._room[equal] <= 0:
            runs[-1].omitted += row.items if isinstance(row, Unread) else 1
            self.cut = True
            return
        shown = _excerpt(row)
        if isinstance(found, TextChange):
            shown = self._by_word(shown, found)
        else:
            self.cut |= shown != row
            self._room[equal] -= sum(len(side.text) for side in (shown.left, shown.right) if side)
        runs[-1].rows.append(shown._replace(path=row.path.removeprefix(".")))
        self._rows_left[equal] -= 1
        self._room[equal] -= len(row.path)

    def _by_word(self, row: DiffRow, text: TextChange) -> DiffRow:
        pieces, notes = edits(text.left, text.right, self._budget), []
        if text.is_start:
            self.cut = True
            notes.append("The rest of this text is too large to compare.")
            if len(pieces) > 1 and pieces[-1].is_edit:  # The two sides were cut at different words.
                pieces.pop()
        if not any(piece.is_edit for piece in pieces):
            if text.is_start:
                return row._replace(left=_DIFFERS_LATER, right=_DIFFERS_LATER)
            notes.append("Only a masked part differs.")
        elif text.is_masked:
            notes.append("Its masked parts may differ too.")
        kept = self._fitting(pieces)
        if omitted := sum(piece.is_edit for piece in pieces[len(kept) :]):
            notes.insert(0, f"{counted(omitted, 'more edit')} not shown.")
        return row._replace(passages=tuple(map(self._emptied, passages(kept))), notes=tuple(notes))

    def _fitting(self, pieces: list[Piece]) -> list[Piece]:
        kept: list[Piece] = []
        for piece in pieces:
            if not piece.is_edit:
                self._room[False] -= 2 * min(len(piece.left), _LEAD_IN)
            elif self._room[False] <= 0 and len(kept) > 1:
                self.cut = True
                break
            else:
                self.cut |= max(map(len, piece)) > _LONGEST_EDIT
                piece = Piece(*(side[:_LONGEST_EDIT] + "…" * (len(side) > _LONGEST_EDIT) for side in piece))
                self._room[False] -= len(piece.left) + len(piece.right) + _COST_OF_MARKING
            kept.append(piece)
        return kept

    def _emptied(self, passage: Passage) -> Passage:
        """Drop the text of a fold for which there is no room."""
        if isinstance(passage, Hunk):
            return passage
        if len(passage.text) > self._room[True]:
            self.cut = True
            return Fold("", passage.words)
        self._room[True] -= len(passage.text)
        return passage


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
