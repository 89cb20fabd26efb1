"""What the query page opens on demand: a match's content, the query's statements, and its exports."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.utils.safestring import SafeString
from django.views.decorators.http import require_safe

from idadmin.content import Content, render
from idadmin.query import exports
from idadmin.query.matches import matching_nodes
from idadmin.stores import BadInput, StoreError
from idadmin.text.escape import csv_line, visible
from idadmin.web import params
from idadmin.web.render.content import content_lines
from idadmin.web.render.page import render_page
from idadmin.web.render.query_links import value_buttons
from idadmin.web.views.query.asked import get_asked

SHOWN_STATEMENTS = 5
CONTENT_TYPES = {"csv": "text/csv", "jsonl": "application/x-ndjson", "sql": "text/plain"}


@dataclass(frozen=True)
class MatchContent:
    lines: SafeString


@dataclass(frozen=True)
class Statements:
    text: str
    is_cut: bool
    download: str


@require_safe
def show_match_content(request: HttpRequest, name: str) -> HttpResponse:
    asked, ref = get_asked(request, name), params.token(request, "ref")
    node = asked.store.node(params.address(request), params.text(request, "place") or None)
    # A row that was written meanwhile has another ref.
    rows = sorted((row for row in node.rows if row.address == node.address), key=lambda row: row.ref != ref)
    rendered = render(next((row.content for row in rows if row.content), Content(None)))
    lines = content_lines(rendered, buttons=value_buttons(rendered, asked.links, columns=True))
    return render_page(request, "parts/content.html", MatchContent(lines))


@require_safe
def show_statements(request: HttpRequest, name: str) -> HttpResponse:
    asked = get_asked(request, name)
    first = list(islice(exports.as_statements(asked.store.finder(asked.wanted)), SHOWN_STATEMENTS + 1))
    text, download = "".join(first[:SHOWN_STATEMENTS]).rstrip(), asked.url("query_export", format="sql")
    return render_page(request, "query/statements.html", Statements(text, len(first) > SHOWN_STATEMENTS, download))


@require_safe
def export_matches(request: HttpRequest, name: str) -> StreamingHttpResponse:
    asked, format = get_asked(request, name), request.GET.get("format", "csv").lower()
    if format not in CONTENT_TYPES:
        raise BadInput(f"An export's format is {' or '.join(CONTENT_TYPES)}.")
    if format == "sql":
        lines = exports.as_statements(asked.store.finder(asked.wanted, background=True))
    else:
        matches = matching_nodes(asked.store, asked.wanted)
        first = list(islice(matches, 1))  # An error up to here still gets its page.
        lines = exports.FORMATS[format](asked.wanted, chain(first, matches))
    headers = {"Content-Disposition": f'attachment; filename="{asked.store.name}-query.{format}"'}
    content_type = f"{CONTENT_TYPES[format]}; charset=utf-8"
    return StreamingHttpResponse(_with_ending(lines, format), content_type=content_type, headers=headers)


def _with_ending(lines: Iterable[str], format: str) -> Iterator[str]:
    """The status has been sent by now, so only the file itself can say that it is incomplete."""
    try:
        yield from lines
    except StoreError as error:
        message = visible(f"This export is incomplete. {error}")
        endings = {"csv": csv_line([message]), "jsonl": json.dumps({"error": message}) + "\n"}
        yield endings.get(format, f"-- {message}\n")
