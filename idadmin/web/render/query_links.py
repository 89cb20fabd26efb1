"""The URLs that a click on a value leads to: the same query, with one term or column more or less."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from html import escape
from itertools import islice, pairwise
from urllib.parse import quote, urlencode

from idadmin.content import Rendered
from idadmin.content.fields import FieldPath
from idadmin.query.terms import Term, field_name, write_term, write_test
from idadmin.stores import UNSTORABLE
from idadmin.web.render import links

LONGEST_VALUE = 300
MOST_VALUES = 500  # Of one content.
_ONLY_ONE = ("under", "type", "author", "after", "before")  # A second term of such a name replaces the first.


@dataclass(frozen=True)
class QueryLinks:
    store: str
    terms: tuple[Term, ...] = ()
    fields: tuple[FieldPath, ...] = ()

    @property
    def text(self) -> str:
        return " ".join(term.typed for term in self.terms)

    def url(self, page: str = "query", /, **more: object) -> str:
        rest = "".join(f"&{name}={quote(str(value), safe='/:')}" for name, value in more.items())
        return f"{links.store_url(self.store, page)}?{self._parameters}{rest}"

    @cached_property
    def _parameters(self) -> str:
        pairs = [("q", self.text), *(("field", field_name(path)) for path in self.fields)]
        return urlencode(pairs, safe="/:", quote_via=quote)

    def having(self, name: str, value: str) -> "QueryLinks":
        kept = (term for term in self.terms if not (term.name == name and name in _ONLY_ONE))
        return replace(self, terms=tuple(kept))._adding(Term(write_term(name, value), f"{name}:{value}"))

    def between(self, after: datetime, before: datetime) -> "QueryLinks":
        return self.having("after", _time(after)).having("before", _time(before))

    def equal_to(self, path: FieldPath, value: str) -> "QueryLinks":
        return self._adding(Term(write_test(path, value), f"{field_name(path)}={value}"))

    def without(self, *terms: Term) -> "QueryLinks":
        return replace(self, terms=tuple(term for term in self.terms if term not in terms))

    def showing(self, path: FieldPath) -> "QueryLinks":
        return replace(self, fields=tuple(dict.fromkeys([*self.fields, path])))

    def hiding(self, path: FieldPath) -> "QueryLinks":
        return replace(self, fields=tuple(each for each in self.fields if each != path))

    def _adding(self, term: Term) -> "QueryLinks":
        return replace(self, terms=(*(each for each in self.terms if each.text != term.text), term))


def value_buttons(rendered: Rendered, query: QueryLinks, columns: bool = False) -> dict[int, str]:
    """Return by line the links that make a term of its value. The style sheet labels them, so no label is copied."""
    buttons = {}
    for number, path, value in islice(_values(rendered), MOST_VALUES):
        name = escape(field_name(path))
        found = _button("same", query.equal_to(path, value).url(), f"Find nodes with this {name}")
        buttons[number] = found + _button("column", query.showing(path).url(), f"Show {name} as a column") * columns
    return buttons


def _button(look: str, url: str, label: str) -> str:
    return f'<a class="pick {look}" href="{escape(url)}" aria-label="{label}" title="{label}"></a>'


def _values(rendered: Rendered) -> Iterator[tuple[int, FieldPath, str]]:
    """Yield the line, field and text of each short value that is not masked, if a term can name its field."""
    names: list[str | None] = []  # By depth. None is an item of a list, and the empty text a name that is of no use.
    for number, (depth, tokens) in enumerate(rendered.lines[: -2 if rendered.cut else None]):
        if depth == 0 or tokens[0].text in "]}":
            continue
        is_member = len(tokens) > 2 and tokens[1].text == ": "
        names[depth - 1 :] = [(json.loads(tokens[0].text) if tokens[0].kind == "key" else "") if is_member else None]
        kind, text = tokens[2 if is_member else 0]
        path = tuple(name for name in names if name is not None)
        in_nested_list = any(one is other is None for one, other in pairwise(names))
        if kind in ("string", "number", "literal") and len(text) <= LONGEST_VALUE and not in_nested_list:
            value = json.loads(text) if kind == "string" else text
            if path and all(path) and not UNSTORABLE.search("".join([*path, value])):
                yield number, path, value


def _time(moment: datetime) -> str:
    return f"{moment:%FT%T.%f}".removesuffix(".000000").removesuffix(":00").removesuffix("T00:00")
