"""Named queries from `.sql` files."""

import re
from collections.abc import Iterable
from pathlib import Path

from psycopg import sql


class Queries:
    """The queries of one file, each under a line `-- name: purpose`.

    A query marks its arguments as `{name}`, and doubles any other brace. A `psycopg.sql` object goes in as it is, and
    any other value as a quoted literal. Binding here, not on the server, lets several statements share one round trip,
    suits PgBouncer, and lets a preview show the very text that will run.
    """

    def __init__(self, beside: str, file: str) -> None:
        text = Path(beside).with_name(file).read_text(encoding="utf-8")
        _, *parts = re.split(r"^-- (\w+): .*\n", text, flags=re.MULTILINE)
        bodies = (re.sub(r"^\s*--.*\n", "", body, flags=re.MULTILINE) for body in parts[1::2])
        self._queries = {name: sql.SQL(body.strip().rstrip(";")) for name, body in zip(parts[::2], bodies, strict=True)}

    def __call__(self, name: str, /, **arguments: object) -> sql.Composed:
        return self._queries[name].format(**arguments)


def rendered(part: sql.Composable) -> sql.SQL:
    """A part that many queries share, turned into text once."""
    return sql.SQL(part.as_string())


def text_array(values: Iterable[str]) -> str:
    """An array literal. The driver takes ten times as long over a long list."""
    return "{" + ",".join('"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"' for value in values) + "}"
