"""Escapes stored text for display: invisible characters get a label, and nothing is taken for a command."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

# Python calls these printable, yet they leave no mark: fillers, variation selectors, the empty Braille cell.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")
_NOT_PRINTABLE_ASCII = re.compile("[^ -~]")
_FORMULA_SIGNS = "=+-@＝＋－＠"
_SEPARATORS = re.compile(rf'([,;|\s][,;|\s"]*)([{re.escape(_FORMULA_SIGNS)}]?)')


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
    """Put an apostrophe wherever a spreadsheet could begin a formula, whichever separator it splits the line at."""
    is_formula = text.startswith(("\t", "\r")) or text.lstrip().startswith(tuple(_FORMULA_SIGNS))
    return "'" * is_formula + _escape_signs(text, lambda sign: f"'{sign}")


def spreadsheet_json(strings: object) -> str:
    """Return nested lists of strings as JSON that holds no formula, and still reads back exactly."""
    return _escape_signs(json.dumps(strings), lambda sign: f"\\u{ord(sign):04x}")


def csv_line(values: Iterable[object]) -> str:
    """Return a line that holds no formula. None is an empty cell, and any other value but a text is JSON."""
    line = io.StringIO()
    cells = ("" if value is None else value for value in values)
    csv.writer(line).writerow(
        spreadsheet_cell(cell) if isinstance(cell, str) else spreadsheet_json(cell) for cell in cells
    )
    return line.getvalue()


def _escape_signs(text: str, escape: Callable[[str], str]) -> str:
    """Quoting the cell does not help: under another separator, its quotes are in the middle of a field."""

    def replace(found: re.Match[str]) -> str:
        separators, sign = found.groups()
        stands_alone = separators == " " and text.startswith(" ", found.end())  # As in "Plan - draft".
        return separators + escape(sign) if sign and not stands_alone else found[0]

    return _SEPARATORS.sub(replace, text)


def _is_plain(text: str) -> bool:
    return text.isprintable() and (text.isascii() or not _BLANK.search(text))
