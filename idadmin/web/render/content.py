"""Rendered content as HTML. A payload can have 50,000 lines, too many for a template loop."""

import re
from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple

from django.utils.safestring import SafeString

from idadmin.content import MASK, Diff, DiffRow, DiffRun, Rendered, Token
from idadmin.content.tokens import token_of
from idadmin.content.word_diff import Fold, Passage
from idadmin.text.phrases import counted
from idadmin.web.render.references import NamedAddress

_ESCAPE = re.compile(r"\\.")
_LINE_END = '<span class="line-end">\\n</span>\n'


def content_lines(
    rendered: Rendered, named: Sequence[NamedAddress] = (), buttons: Mapping[int, str] | None = None
) -> SafeString:
    links = {token_of(each.address): _link(each) for each in named}
    draw = (lambda token: links.get(token) or _token(token)) if links else _token
    lines = [line.indent + "".join(map(draw, line.tokens)) for line in rendered.lines]
    for number, button in (buttons or {}).items():
        lines[number] += button
    return SafeString("\n".join(lines))


class Comparison(NamedTuple):
    """The diff of two contents and, if they are versions of a node, of their other columns."""

    content: Diff
    columns: Diff | None = None

    @property
    def sections(self) -> list[tuple[str, Diff]]:
        return [("Columns", self.columns), ("Content", self.content)] if self.columns else [("", self.content)]

    @property
    def changes(self) -> int:
        return sum(diff.changes for _, diff in self.sections)

    @property
    def is_partial(self) -> bool:
        return any(diff.unread for _, diff in self.sections)


def diff_rows(run: DiffRun) -> SafeString:
    return SafeString("".join(map(_row, run.rows)))


def _row(row: DiffRow) -> str:
    """A text takes a line for each of its passages, so that both sides of an edit stand side by side."""
    lines = [_passage(each, is_whole=len(row.passages) == 1) for each in row.passages]
    lines = lines or [_side("left", row.left) + _side("right", row.right)]
    lines += [f'<td class="note" colspan="2">{escape(note)}</td>' for note in row.notes]
    lines[0] = f'<th scope="row" rowspan="{len(lines)}">{_path(row.path)}</th>{lines[0]}'
    return "".join(f'<tr class="{row.change}">{line}</tr>' for line in lines)


def _passage(passage: Passage, is_whole: bool) -> str:
    if isinstance(passage, Fold):
        label = counted(passage.words, "unchanged word")
        if not passage.text:
            return f'<td class="note" colspan="2">{label}</td>'
        text = f"<bdi>{_text(passage.text)}</bdi>"
        return f'<td class="fold" colspan="2"><details><summary>{label}</summary>{text}</details></td>'
    cells, quote = [], '"' * is_whole
    for side, tag in (("left", "del"), ("right", "ins")):
        parts = [(_text(getattr(piece, side)), piece.is_edit and len(passage.pieces) > 1) for piece in passage.pieces]
        marked = "".join(f"<{tag}>{text}</{tag}>" if is_edit and text else text for text, is_edit in parts)
        cells.append(f'<td class="{side}"><bdi>{quote}{marked}{quote}</bdi></td>')
    return "".join(cells)


def _text(escaped: str) -> str:
    """Break the line where the text does, and colour its masks."""
    text = _ESCAPE.sub(lambda found: _LINE_END if found[0] == r"\n" else found[0], escape(escaped, quote=False))
    return text.replace(MASK, f'<span class="t-masked">{MASK}</span>')


def _link(named: NamedAddress) -> str:
    """The style sheet draws the mark, so that it is not copied with the content."""
    mark = named.mark
    marked = f' class="{mark.style}" data-mark="{mark.label}" title="{mark.meaning}"' if mark else ""
    return f'<a href="{escape(named.url)}"{marked}>{_token(token_of(named.address))}</a>'


def _path(path: str) -> str:
    return escape(path).replace(".", "<wbr>.").replace("$<wbr>", "$")


def _side(side: str, token: Token | None) -> str:
    return f'<td class="{side}">{_token(token)}</td>' if token else '<td class="absent">absent</td>'


def _token(token: Token) -> str:
    text = escape(token.text, quote=False)
    return text if token.kind == "punctuation" else f'<bdi class="t-{token.kind}">{text}</bdi>'
