"""A query's terms as SQL conditions. They see masked values too, so they only narrow."""

import json
import re
from collections.abc import Iterable, Iterator

from psycopg import sql

from idadmin.content.fields import LITERALS, FieldTest
from idadmin.identity.memql.mentions import like_escaped
from idadmin.stores.postgres.queries import Queries, compose, joined
from idadmin.stores.types.queries import BAR_ORIGIN, BAR_SECONDS, MOST_BARS, NodeQuery

query = Queries(__file__, "conditions.sql")

SWEEP_TIMEOUT = "SET LOCAL statement_timeout = '3s'"  # A table that takes longer in one read is read in pieces.
_TOKEN = re.compile(r"(?=[A-Za-z]*\d)[A-Za-z0-9]{16}")
_ESCAPED_IN_JSON = re.compile(r'["\\\x00-\x1f]')


def all_of(conditions: Iterable[sql.Composable]) -> sql.SQL:
    return joined(list(conditions) or [True], "\n  AND ")


def contains(text: sql.Composable, part: str) -> sql.SQL:
    """Return the condition for a part of a text in any case. Folding ASCII alone is many times quicker."""
    if not part.isascii():
        return compose("{} ~ {}", text, _any_case(part))
    return compose('lower({} COLLATE "C") LIKE {}', text, f"%{like_escaped(part.lower())}%")


def same_text(column: sql.Composable, text: str) -> sql.SQL:
    """Return the condition for a whole text in any case."""
    if not text.isascii():
        return compose("{} ~ {}", column, f"^{_any_case(text)}$")
    return compose('octet_length({0}) = {1} AND lower({0} COLLATE "C") = {2}', column, len(text), text.lower())


def version_fits(wanted: NodeQuery, author: sql.Composable, written: sql.Composable) -> sql.SQL:
    bounds = [("{} >= {}", wanted.after), ("{} < {}", wanted.before)]
    times = [compose(template, written, bound) for template, bound in bounds if bound]
    return joined([*times, *(_same_author(author, name) for name in wanted.authors)] or [True], " AND ")


def content_conditions(wanted: NodeQuery, content: sql.Composable, address: sql.Composable) -> Iterator[sql.SQL]:
    for test in wanted.tests:
        yield (_field_contains if test.contains else _field_equals)(content, test)
    for named in wanted.refers:
        yield query("equals", content=content, path=f"strict $.** ? (@ == {_json(named)})")
        yield compose("{} <> {}", address, named)


def count_writes(versions: sql.Composable) -> sql.SQL:
    """Return the query for the `Writes` among some rows that have an `author` and the time `written`."""
    return query("writes", versions=versions, origin=BAR_ORIGIN, widths=joined(BAR_SECONDS), most=MOST_BARS)


def _same_author(column: sql.Composable, name: str) -> sql.SQL:
    """What could be a token in another case is masked in that case, so it counts only as typed or in lower case."""
    if _TOKEN.search(name):
        return compose("{} IN ({}, {})", column, name, name.lower())
    return same_text(column, name)


def _any_case(text: str) -> str:
    """Return a pattern that lists each letter's cases, since `lower` knows only ASCII in the locale C."""
    cases = (sorted({each for each in (char, char.lower(), char.upper()) if len(each) == 1}) for char in text)
    return "".join("[" + "".join(f"\\U{ord(each):08x}" for each in forms) + "]" for forms in cases)


def _field_equals(content: sql.Composable, test: FieldTest) -> sql.SQL:
    values = [_json(test.text), *([test.text] if test.is_number or test.text in LITERALS else [])]
    return query("equals", content=content, path=f"{_path(test)} ? ({' || '.join(f'@ == {each}' for each in values)})")


def _field_contains(content: sql.Composable, test: FieldTest) -> sql.SQL:
    """A list or an object is searched as JSON text, so only a part that JSON does not escape can narrow."""
    if len(test.path) == 1:
        in_lists = query("nested_text", content=content, path=_path(test))
        member = query("member_text", content=content, name=test.path[0])
        text = compose("coalesce({}, CASE jsonb_typeof({}) WHEN 'array' THEN {} END)", member, content, in_lists)
    else:
        text = query("nested_text", content=content, path=_path(test))
    return contains(text, max(_ESCAPED_IN_JSON.split(test.text), key=len))


def _path(test: FieldTest) -> str:
    return "$" + "".join(f".{_json(name)}" for name in test.path)


def _json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
