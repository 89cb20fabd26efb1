"""Results go to standard output, and messages to standard error. Stored text gets through only as text."""

import sys
from collections.abc import Iterable, Sequence
from enum import StrEnum
from itertools import chain, islice

from idadmin.stores import LaterWrites, NeedsJudgement, TooLarge
from idadmin.text.escape import visible

REFUSED = 1  # Also: errors were found.
COULD_NOT_RUN = 2
MEASURED_ROWS = 1000
# An error says what is wrong, and the command adds its own way forward.
HINTS: dict[type[Exception], str] = {
    NeedsJudgement: "Name the key with --to.",
    TooLarge: "Add --large.",
    LaterWrites: "To put back only what the repair changed, and keep later writes, add --keep-later.",
}


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"
    csv = "csv"


def exit_status(*, complete: bool, clean: bool) -> int:
    """That not everything could be checked outweighs what was found."""
    if not complete:
        return COULD_NOT_RUN
    return 0 if clean else REFUSED


def say(message: str) -> None:
    sys.stdout.flush()
    print(visible(message), file=sys.stderr)


def show(line: str = "", indent: int = 0) -> None:
    print(" " * indent + visible(line))


def section(title: str, lines: Iterable[str]) -> None:
    """A heading and its lines, or nothing if there are none."""
    for number, line in enumerate(lines):
        if number == 0:
            print(f"\n{title}")
        show(line, 2)


def table(header: Sequence[str], rows: Iterable[Sequence[str]], title: str = "") -> None:
    """Columns that are never wrapped or cut, so that an address can be copied and grepped. Prints nothing if empty."""
    cells = ([visible(cell) for cell in row] for row in rows)
    if not (first := list(islice(cells, MEASURED_ROWS))):
        return
    if title:
        print(f"\n{title}")
    widths = [max(map(len, column)) for column in zip(header, *first, strict=True)]
    for row in chain([[name.upper() for name in header]], first, cells):
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        print(f"  {line}" if title else line)
