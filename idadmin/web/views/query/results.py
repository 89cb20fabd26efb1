"""The query page. Each request reads for a moment, and the page asks for more until it is full."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from idadmin.config.stores import get_config
from idadmin.query.matches import MASKED_NOTE, Match, Step, steps
from idadmin.query.terms import Term, field_name, read_fields
from idadmin.stores import PAGE_SIZE, NotFound, Refused, StoreError
from idadmin.stores.types import REVERT, Position
from idadmin.text.parse import read_date
from idadmin.text.phrases import instant
from idadmin.web import params
from idadmin.web.middleware import wants_fragment
from idadmin.web.render.page import render_page
from idadmin.web.render.query_rows import MatchLine, match_lines
from idadmin.web.views.query.asked import STEP_SECONDS, STEPS_BEFORE_PAUSE, Asked, get_asked
from idadmin.web.views.search.scan import LONGEST_GAPS, gaps_of

AGES = (("1h", "Last hour"), ("24h", "Last 24 hours"), ("7d", "Last 7 days"))


class Chip(NamedTuple):
    label: str
    url: str
    note: str = ""


@dataclass(frozen=True)
class Results:
    """What one request found. `found` includes the requests before it, and `skipped` is the earlier pages' share."""

    lines: list[MatchLine]
    position: Position
    found: int
    skipped: int
    unread: list[str]
    has_gaps: bool
    onward: str  # The next step of this page,
    pauses: bool
    next_page: str  # or else the next page.
    chart: str  # Set in the step that finds the page's first node.
    hints: list[str]


@dataclass(frozen=True)
class QueryPage:
    store: str
    text: str
    fields: list[str]
    problem: str = ""
    language: str = ""
    terms: list[Chip] = field(default_factory=list)
    offers: list[Chip] = field(default_factory=list)
    columns: list[Chip] = field(default_factory=list)
    urls: dict[str, str] = field(default_factory=dict)
    results: Results | None = None


@require_safe
def show_query(request: HttpRequest, name: str) -> HttpResponse:
    """A bad term or a failing store leaves the form as it was typed."""
    store, text = get_config(name).name, params.text(request, "q", "query")
    try:
        asked = get_asked(request, name)
        results = _results(request, asked) if "q" in request.GET else None
    except StoreError as error:
        if wants_fragment(request) or isinstance(error, NotFound):
            raise
        failed = QueryPage(store, text, _readable_fields(request), str(error))
        return render_page(request, "query/query.html", failed, status=400 if isinstance(error, Refused) else 503)
    links = asked.links
    page = QueryPage(
        store,
        text,
        fields=list(map(field_name, links.fields)),
        language=asked.store.language,
        terms=[Chip(term.typed, links.without(term).url(), _meaning(asked, term)) for term in links.terms],
        offers=list(_offers(asked)),
        columns=[Chip(field_name(path), links.hiding(path).url()) for path in links.fields],
        urls={
            "first": links.url(),
            "rollback": asked.url("rollback") if links.terms and asked.store.can(REVERT) else "",
            "statements": asked.url("query_statements"),
            **{format: asked.url("query_export", format=format) for format in ("csv", "jsonl")},
        },
        results=results,
    )
    return render_page(request, "query/step.html" if wants_fragment(request) else "query/query.html", page)


def _readable_fields(request: HttpRequest) -> list[str]:
    """Keep the columns, but not one that is the problem: the form has no way to correct it."""
    kept: list[str] = []
    for typed in request.GET.getlist("field"):
        with suppress(Refused):
            kept = list(map(field_name, read_fields([*kept, typed])))
    return kept


def _results(request: HttpRequest, asked: Asked) -> Results:
    skipped, number = params.number(request, "skipped"), params.number(request, "steps") + 1
    is_fragment, earlier = wants_fragment(request), params.token(request, "gaps")
    before = min(params.number(request, "found"), PAGE_SIZE - 1) if is_fragment else 0
    finder = asked.store.finder(asked.wanted)
    step = _take(steps(finder, asked.wanted, params.token(request, "after"), PAGE_SIZE), PAGE_SIZE - before)
    matches, unread = step.matches, list(step.unread)
    if matches and not asked.wanted.faulty:
        rows, notes = finder.judged([match.row for match in matches])
        matches, unread = [match._replace(row=row) for match, row in zip(matches, rows, strict=True)], [*unread, *notes]
    new = [note for note in dict.fromkeys(unread) if gaps_of([note]) not in earlier]
    gaps, found, cursor = (earlier + gaps_of(new))[-LONGEST_GAPS:], before + len(matches), step.position.cursor
    onward, is_full = {"after": cursor, "gaps": gaps}, found >= PAGE_SIZE
    return Results(
        lines=match_lines(asked.store, asked.links, matches, finder.folder),
        position=step.position,
        found=found,
        skipped=skipped,
        unread=new if is_fragment else list(dict.fromkeys(unread)),
        has_gaps=bool(gaps),
        onward=asked.url("query", **onward, skipped=skipped, found=found, steps=number)
        if cursor and not is_full
        else "",
        pauses=number % STEPS_BEFORE_PAUSE == 0,
        next_page=asked.url("query", **onward, skipped=skipped + found) if cursor and is_full else "",
        chart=asked.url("query_chart") if matches and not before else "",
        hints=list(_hints(asked, is_empty=not (cursor or found or skipped))),
    )


def _take(pieces: Iterator[Step], room: int) -> Step:
    """Join steps until the page is full or the time is up. The keys of one node stay on one page."""
    matches: list[Match] = []
    deadline = time.monotonic() + STEP_SECONDS
    for step in pieces:
        matches += step.matches
        if len(matches) >= room or time.monotonic() > deadline:
            break
    if len(matches) > room:
        last = matches[room - 1].position
        if len(kept := matches[:room] + [each for each in matches[room:] if each.position == last]) < len(matches):
            return Step(kept, last, step.unread)
    return step._replace(matches=matches)


def _meaning(asked: Asked, term: Term) -> str:
    if term.name in ("after", "before"):
        return instant(read_date(term.value, asked.now))
    return "" if term.name else "in the address or name"


def _offers(asked: Asked) -> Iterator[Chip]:
    """Offer the terms that no click on a result can add."""
    links, wanted = asked.links, asked.wanted
    if asked.store.keeps_deleted:
        open_ended = links.without(*(term for term in links.terms if term.name == "before"))
        yield from (Chip(label, open_ended.having("after", age).url()) for age, label in AGES)
        if not wanted.deleted:
            yield Chip("Deleted", links.having("is", "deleted").url())
    if not wanted.faulty:
        yield Chip("Faulty", links.having("is", "faulty").url())


def _hints(asked: Asked, is_empty: bool) -> Iterator[str]:
    wanted = asked.wanted
    if wanted.tests or wanted.refers:
        yield MASKED_NOTE
    if is_empty and any(not test.contains for test in wanted.tests):
        yield "With =, a field's name and value have to be exact. With ~, a part of the value in any case is enough."
    if is_empty and asked.store.keeps_deleted and not wanted.deleted:
        yield "Deleted nodes need is:deleted."
