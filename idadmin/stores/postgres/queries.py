"""Named queries from `.sql` files, and the one way in which values get into SQL."""

import re
from collections.abc import Iterable
from pathlib import Path

from psycopg import sql
from psycopg.adapt import Transformer

from idadmin.stores import BadInput

_DRIVER = Transformer()  # `sql.quote` would make one for each value.
_MARK = "\0"  # No SQL can hold it.


class _Composed(sql.SQL):
    """SQL that remembers which of its literals were given as values."""

    def __init__(self, marked: str) -> None:
        super().__init__(marked.replace(_MARK, ""))
        self.marked = marked


class Queries:
    """The queries of one file, each under a line `-- name: purpose`, to be filled in by `compose`."""

    def __init__(self, beside: str, file: str) -> None:
        text = Path(beside).with_name(file).read_text(encoding="utf-8")
        _, *parts = re.split(r"^-- (\w+): .*\n", text, flags=re.MULTILINE)
        bodies = (re.sub(r"^\s*--.*\n", "", body, flags=re.MULTILINE) for body in parts[1::2])
        self._queries = {name: body.strip().rstrip(";") for name, body in zip(parts[::2], bodies, strict=True)}

    def __call__(self, name: str, /, **arguments: object) -> sql.SQL:
        return compose(self._queries[name], **arguments)


def compose(template: str, /, *values: object, **named: object) -> sql.SQL:
    """A template marks its arguments as `{}` or `{name}`, and doubles any other brace.

    A `psycopg.sql` object goes in as it is, and any other value as a quoted literal. Binding here, not on the server,
    lets several statements share one round trip, suits PgBouncer, and lets a preview show the very text that will run.
    The driver's own `format` keeps a tree, and takes longer to write it out than the server takes to run it.
    """
    return _Composed(template.format(*map(_text, values), **{name: _text(value) for name, value in named.items()}))


def joined(values: Iterable[object], by: str = ", ") -> sql.SQL:
    return _Composed(by.join(map(_text, values)))


def split_values(statement: sql.Composable) -> tuple[tuple[str, ...], list[str]]:
    """Split SQL into its fixed parts and the literals between them. Numbers, booleans and NULL count as fixed."""
    parts = _text(statement).split(_MARK)
    return tuple(parts[::2]), parts[1::2]


def as_texts(alias: str, columns: Iterable[str]) -> sql.SQL:
    """These columns of a row, each in its text form."""
    return joined(compose("{}::text", sql.Identifier(alias, name)) for name in columns)


def _text(value: object) -> str:
    if isinstance(value, str):
        literal = _quoted(value)
    elif isinstance(value, sql.Composable):
        return value.marked if isinstance(value, _Composed) else value.as_string()
    elif isinstance(value, list) and all(isinstance(each, str) for each in value):
        literal = _quoted(_array(value))
    else:
        literal = _DRIVER.as_literal(value).decode()
    return literal if value is None or isinstance(value, int) else _MARK + literal + _MARK


def _array(values: list[str]) -> str:
    """The driver takes ten times as long over a long list."""
    return "{" + ",".join('"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"' for value in values) + "}"


def _quoted(text: str) -> str:
    """Right for any standard_conforming_strings. Without a connection, libpq goes by whichever one it made last."""
    if "\0" in text:
        raise BadInput("PostgreSQL cannot store or look up a text with a NUL character.")
    text = text.replace("'", "''")
    return " E'" + text.replace("\\", "\\\\") + "'" if "\\" in text else f"'{text}'"
