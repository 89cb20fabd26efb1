"""Escapes stored text for display: invisible characters get a label, and nothing is taken for a command."""

import json
import re
from typing import NamedTuple

# Python calls these printable, yet they leave no mark: fillers, variation selectors, the empty Braille cell.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")
_NOT_PRINTABLE_ASCII = re.compile("[^ -~]")


class TextPiece(NamedTuple):
    text: str
    label: str | None = None  # such as U+200B, for one invisible or misleading character


def pieces(text: str) -> list[TextPiece]:
    """Split the text into plain runs and single labelled characters, without loss."""
    first, last = len(text) - len(text.lstrip()), len(text.rstrip())
    inner = [] if _is_plain(text) else [at for at in range(first, last) if not _is_plain(text[at])]
    found, done = [], 0
    for at in (*range(first), *inner, *range(max(first, last), len(text))):
        if done < at:
            found.append(TextPiece(text[done:at]))
        found.append(TextPiece(text[at], f"U+{ord(text[at]):04X}"))
        done = at + 1
    return [*found, TextPiece(text[done:])] if done < len(text) else found


def visible(text: str) -> str:
    """Return the text on one line for a terminal or log, with `<U+001B>` in place of each labelled character."""
    if _is_plain(text) and text == text.strip():
        return text
    return "".join(f"<{piece.label}>" if piece.label else piece.text for piece in pieces(text))


def quoted(text: str) -> str:
    """Return the text as a JSON string in which every invisible character is an escape."""
    literal = json.encoder.encode_basestring(text)
    if _is_plain(literal):
        return literal
    return _NOT_PRINTABLE_ASCII.sub(lambda char: char[0] if _is_plain(char[0]) else json.dumps(char[0])[1:-1], literal)


def spreadsheet_cell(text: str) -> str:
    """Escape a CSV cell with an apostrophe, if a spreadsheet would run it as a formula."""
    is_formula = text.startswith(("\t", "\r")) or text.lstrip().startswith(tuple("=+-@＝＋－＠"))
    return f"'{text}" if is_formula else text


def _is_plain(text: str) -> bool:
    return text.isprintable() and (text.isascii() or not _BLANK.search(text))
