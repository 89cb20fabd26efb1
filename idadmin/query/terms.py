"""Reads and writes the query language: terms that are joined by spaces, and must all hold."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from difflib import get_close_matches
from typing import NamedTuple

from idadmin.content.fields import FieldPath, FieldTest
from idadmin.stores import BadInput, check_text
from idadmin.stores.types import NodeQuery
from idadmin.text.escape import quoted, visible
from idadmin.text.parse import read_date

MOST_TERMS = 30
MOST_FIELDS = 20
NAMES = ("under", "type", "author", "after", "before", "refers", "is")
_CLOSING = {'"': '"', "'": "'", "“": "”", "„": "“", "‘": "’"}
_ESCAPE = re.compile(r'(?:\\u[0-9a-fA-F]{4})+|\\["\\bfnrt]')
_NAMED = re.compile(r"([a-z]+):(.*)", re.IGNORECASE | re.DOTALL)
_PATH = r"(?:\\.|[^\\=~])*"
_FIELD_TEST = re.compile(rf"content(\.{_PATH}|(?=[=~]))(?:([=~])(.*))?", re.IGNORECASE | re.DOTALL)
_ZONES = "utc|gmt|z|[cempw][sd]t|[cew]es?t|bst|ist|jst"
# The rest of a time that was typed or pasted without quotes. Taken for a word, it would change the time unnoticed.
_REST_OF_TIME = re.compile(rf"\d\d?:\d\d.*|{_ZONES}|[ap]m|[+-]\d\d(:?\d\d)?|ago", re.IGNORECASE)


class Term(NamedTuple):
    typed: str
    text: str  # Without its quotes.

    @property
    def name(self) -> str:
        """One of NAMES, or `content`. Empty for a word."""
        named = _NAMED.match(self.text)
        if named and named[1].lower() in NAMES:
            return named[1].lower()
        return "content" if _FIELD_TEST.match(self.text) else ""

    @property
    def value(self) -> str:
        return self.text.partition(":")[2]


def read_query(text: str, fields: Iterable[str] = (), now: datetime | None = None) -> NodeQuery:
    """Parse terms, and the names of the fields to return. Ages count back from `now`. Raises BadInput."""
    wanted, now = NodeQuery(fields=read_fields(fields)), now or datetime.now(UTC)
    for term in split_terms(text):
        with _naming(term.typed):
            wanted = _with_term(wanted, term, now)
    if wanted.after and wanted.before and wanted.after >= wanted.before:
        times = " and ".join(f"“{term.typed}”" for term in split_terms(text) if term.name in ("after", "before"))
        raise BadInput(f"No time fits {times}. The time of after: has to be the earlier one.")
    return wanted


def split_terms(text: str) -> list[Term]:
    terms: list[Term] = []
    for term in _scan(check_text(text, "query")):
        if terms and _continues_time(terms[-1], term):
            before = terms.pop()
            term = Term(f"{before.typed} {term.typed}", f"{before.text} {term.text}")
        terms.append(term)
    if len(terms) > MOST_TERMS:
        raise BadInput(f"The query has {len(terms):,} terms; the limit is {MOST_TERMS}.")
    return terms


def join_arguments(arguments: Sequence[str]) -> str:
    """Join a shell's arguments. Among several, one such as `under:My Docs` has lost its quotes to the shell."""

    def requoted(argument: str) -> str:
        if len(arguments) == 1 or '"' in argument or len(terms := split_terms(argument)) < 2:
            return argument
        return argument if any(term.name for term in terms[1:]) else quoted(argument)

    return " ".join(map(requoted, arguments))


def read_fields(typed: Iterable[str]) -> tuple[FieldPath, ...]:
    """Read names such as `content.status`, one to a text or joined by commas. `content.` may be left out."""
    names = (name.strip() for text in typed for name in re.findall(r"(?:\\.|[^,\\])+", check_text(text, "field")))
    paths = []
    for name in filter(None, names):
        with _naming(name, "field"):
            rest = name[len("content") :] if re.match(r"content(\.|$)", name, re.IGNORECASE) else f".{name}"
            paths.append(_path(rest) if rest else ())
    if len(set(paths)) > MOST_FIELDS:
        raise BadInput(f"There are {len(set(paths)):,} fields; the limit is {MOST_FIELDS}.")
    return tuple(dict.fromkeys(paths))


def field_name(path: FieldPath) -> str:
    return ".".join(["content", *(re.sub(r"[\\.=~,:<>!\[]", r"\\\g<0>", name) for name in path)])


def write_term(name: str, value: str) -> str:
    return f"{name}:{_quoted(value)}"


def write_test(path: FieldPath, value: str) -> str:
    name = field_name(path)
    return f"{name}={_quoted(value)}" if _quoted(name) == name else quoted(f"{name}={value}")


def _quoted(text: str) -> str:
    is_plain = text and visible(text) == text and not re.search(r"\s|[\"“„]|(^|[:=~])['‘]|^=|=$", text)
    return text if is_plain else quoted(text)


def _scan(text: str) -> Iterator[Term]:
    """Split at spaces outside quotes. A single quote opens only where a value starts, so that O'Brien is a word."""
    at = 0
    while start := re.compile(r"\S").search(text, at):
        at, value = start.start(), ""
        while at < len(text) and not text[at].isspace():
            char = text[at]
            if char not in _CLOSING or (char in "'‘" and value[-1:] not in ("", ":", "=", "~")):
                value, at = value + char, at + 1
                continue
            inner = r'((?:\\.|[^"\\])*)"' if char == '"' else f"([^{_CLOSING[char]}]*){_CLOSING[char]}"
            if not (found := re.compile(inner, re.DOTALL).match(text, at + 1)):
                raise BadInput(f"Cannot read the term “{text[start.start() :]}”. Its quote is never closed.")
            value += _ESCAPE.sub(lambda escape: json.loads(f'"{escape[0]}"'), found[1]) if char == '"' else found[1]
            at = found.end()
        yield Term(text[start.start() : at], check_text(value, "query"))


def _continues_time(before: Term, term: Term) -> bool:
    lacks_unit = before.value.isdigit() and len(before.value) < 4  # As in `after:2 h`.
    return before.name in ("after", "before") and (lacks_unit or bool(_REST_OF_TIME.fullmatch(term.typed)))


@contextmanager
def _naming(typed: str, what: str = "term") -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise BadInput(f"Cannot read the {what} “{typed}”. {error}") from None


def _with_term(wanted: NodeQuery, term: Term, now: datetime) -> NodeQuery:
    name, value = term.name, term.value
    if name == "content":
        return replace(wanted, tests=(*wanted.tests, _field_test(term)))
    if not name:
        return replace(wanted, words=(*wanted.words, _word(term)))
    if not value:
        raise BadInput("Its value has to follow the colon, without a space.")
    match name, value.lower():
        case "under", _:
            return replace(wanted, under=(*wanted.under, value))
        case "type", _:
            return replace(wanted, types=(*wanted.types, value))
        case "author", _:
            return replace(wanted, authors=(*wanted.authors, value))
        case "refers", _:
            return replace(wanted, refers=(*wanted.refers, value))
        case "after", _:
            return replace(wanted, after=max(filter(None, [wanted.after, read_date(value, now)])))
        case "before", _:
            return replace(wanted, before=min(filter(None, [wanted.before, read_date(value, now)])))
        case _, "deleted":
            return replace(wanted, deleted=True)
        case _, "faulty":
            return replace(wanted, faulty=True)
    raise BadInput("There are is:deleted and is:faulty. Without is:deleted, a query finds the live nodes.")


def _word(term: Term) -> str:
    """Ids hold colons, so only a near miss of a term's name is taken for a mistake."""
    if not term.text:
        raise BadInput("It is empty.")
    named = re.match(r"[-!]?([a-z]+)([:=]|\.(?=.*[=~]))", term.typed, re.IGNORECASE)
    if named and (close := get_close_matches(named[1].lower(), [*NAMES, "content"], 1, 0.75)):
        meant = "content.FIELD=VALUE" if close[0] == "content" else f"{close[0]}:"
        hint = "No term can be negated." if term.typed[0] in "-!" else f"Did you mean {meant}?"
        raise BadInput(f"{hint} To look for this text in addresses and names, put it in quotes.")
    return term.text


def _field_test(term: Term) -> FieldTest:
    found = _FIELD_TEST.fullmatch(term.text)
    if not (found and found[1] and found[2]) or re.search(r"(?<!\\)[<>!]$", found[1]):
        raise BadInput("Write content.FIELD=VALUE or content.FIELD~PART, without spaces. There is no other comparison.")
    if not found[3] and (found[2] == "~" or term.typed.endswith("=")):
        raise BadInput('Its value has to follow the sign, without a space. The empty text is ="".')
    if re.match(rf"{_PATH}==", term.typed) and term.typed[0] not in _CLOSING:
        raise BadInput("One = is enough. Put a value that starts with = in quotes.")
    return FieldTest(_path(found[1]), found[3], contains=found[2] == "~")


def _path(text: str) -> FieldPath:
    """Read `.a.b`. A backslash keeps the next character in the name."""
    if not re.fullmatch(r"(\.(\\.|[^.\\\[])+)+", text, re.DOTALL):
        raise BadInput("A field is content and its names, joined by dots. It leads into lists without an index.")
    return tuple(re.sub(r"\\(.)", r"\1", name) for name in re.findall(r"\.((?:\\.|[^.\\])+)", text, re.DOTALL))
