"""Pretty-prints content, as lines of tokens for a page or terminal and as text for a download."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import repeat
from typing import NamedTuple

from idadmin.content.masking import Masker
from idadmin.content.partial import MOST_VALUES, parse_start
from idadmin.content.tokens import Token, token_of
from idadmin.content.values import MASK, Content, Long, Name, SqlNull, Unparsed, Unread, Value, parse
from idadmin.text.escape import quoted

MOST_SHOWN = 1024 * 1024
_CUT = Token("note", f"… cut at 1 MB or {MOST_VALUES:,} values. The download has all of it.")
_PUNCTUATION = {text.strip(): Token("punctuation", text) for text in ("{", "}", "[", "]", ": ")}
_COMMA = (Token("punctuation", ","),)
_Tokens = tuple[Token, ...]


class Line(NamedTuple):
    depth: int
    tokens: tuple[Token, ...]

    @property
    def indent(self) -> str:
        return "  " * self.depth

    @property
    def text(self) -> str:
        return self.indent + "".join([token.text for token in self.tokens])


@dataclass(frozen=True, slots=True)
class Rendered:
    lines: list[Line]
    masked: bool  # in the part that was read, which may go on past the cut
    cut: bool  # the last line then says so
    value: Value = field(repr=False, compare=False)  # what the lines show

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)


def render(content: Content, reveal: bool = False) -> Rendered:
    stored, masker = parse_start(content.text), Masker(content)
    shown = stored if reveal else masker.mask(stored)
    if isinstance(shown, Unparsed):
        shown = Unparsed(shown.text[: MOST_SHOWN + 1], shown.reason)
    lines = [Line(0, (Token("note", _explain(stored)),))] if isinstance(stored, Unparsed) else []
    room = MOST_SHOWN
    for line in _lines(shown):
        size = line.depth
        for _, text in line.tokens:
            size += len(text.encode())
        if size > room or not line.tokens:
            lines += [*_shortened(line, room), Line(0, (_CUT,))]
            return Rendered(lines, masker.count > 0, cut=True, value=shown)
        lines.append(line)
        room -= size
    return Rendered(lines, masker.count > 0, cut=False, value=shown)


def as_json(content: Content, reveal: bool = False) -> str:
    """Return all of the content, uncut. SQL NULL is no JSON value, so it gives the empty text."""
    stored = parse(content.text)
    if isinstance(stored, SqlNull):
        return ""
    if isinstance(stored, Unparsed):
        return stored.text if reveal else quoted(f"{MASK} {_explain(stored)}")
    return "\n".join(line.text for line in _lines(stored if reveal else Masker(content).mask(stored)))


def _explain(stored: Unparsed) -> str:
    return f"This content {stored.reason}, so it can only be revealed whole, as stored."


def _lines(value: Value, depth: int = 0, before: _Tokens = (), after: _Tokens = ()) -> Iterator[Line]:
    """An empty line marks where the content was not read."""
    if isinstance(value, (Long, Unread)):
        if isinstance(value, Long):
            yield Line(depth, (*before, token_of(value)))
        yield Line(depth, ())
        return
    if not value or not isinstance(value, (dict, list)):
        yield Line(depth, (*before, token_of(value), *after))
        return
    opening, closing = ("{", "}") if isinstance(value, dict) else ("[", "]")
    yield Line(depth, (*before, _PUNCTUATION[opening]))
    children = zip(map(_key, value), value.values(), strict=True) if isinstance(value, dict) else zip(repeat(()), value)
    for number, (label, child) in enumerate(children, start=1):
        yield from _lines(child, depth + 1, label, _COMMA if number < len(value) else ())
    yield Line(depth, (_PUNCTUATION[closing], *after))


def _key(name: Name) -> _Tokens:
    return Token("key", quoted(name)) if isinstance(name, str) else token_of(name), _PUNCTUATION[":"]


def _shortened(line: Line, room: int) -> list[Line]:
    tokens = []
    for kind, text in line.tokens:
        if room > 0:
            tokens.append(Token(kind, text.encode()[:room].decode(errors="ignore")))
        room -= len(text.encode())
    return [Line(line.depth, tuple(tokens))] if tokens else []
