"""Matches as jsonl and CSV, for the command and the page alike."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from idadmin.content.tokens import one_line
from idadmin.content.values import Masked, SqlNull, Value
from idadmin.query.matches import Match
from idadmin.query.terms import field_name
from idadmin.stores.types import Finder, NodeQuery, Row
from idadmin.text.escape import csv_line, quoted

COLUMNS = ("place", "address", "key", "type", "name", "version", "author", "written", "deleted")


def record(row: Row) -> dict[str, Any]:
    version = int(row.version) if row.version.removeprefix("-").isdigit() else row.version or None
    written = row.written and row.written.isoformat()
    values = row.place, row.address, row.key, row.type, row.name, version, row.author, written, row.deleted
    return dict(zip(COLUMNS, values, strict=True))


def as_jsonl(wanted: NodeQuery, matches: Iterable[Match]) -> Iterator[str]:
    """The fields are written by our own serializer, which keeps numbers as stored."""
    names = [quoted(field_name(path)) for path in wanted.fields]
    for match in matches:
        values = ("null" if isinstance(value, SqlNull) else one_line(value) for value in match.values)
        fields = "".join(f", {name}: {value}" for name, value in zip(names, values, strict=True))
        yield f"{json.dumps(record(match.row))[:-1]}{fields}}}\n"


def as_csv(wanted: NodeQuery, matches: Iterable[Match]) -> Iterator[str]:
    yield csv_line([*COLUMNS, *map(field_name, wanted.fields)])
    for match in matches:
        yield csv_line([*record(match.row).values(), *map(as_text, match.values)])


FORMATS = {"csv": as_csv, "jsonl": as_jsonl}


def as_statements(finder: Finder) -> Iterator[str]:
    return (f"{statement};\n\n" for statement in finder.statements())


def as_text(value: Value) -> str:
    """Return a field for a cell: a string as it is, any other value as JSON, and a missing one as nothing."""
    if isinstance(value, (str, Masked)):
        return value if isinstance(value, str) else value.shown
    return "" if isinstance(value, SqlNull) else one_line(value)
