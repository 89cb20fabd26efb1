"""The chart of a query's writes. It counts all matches, not one page of them, in steps of its own."""

import time
from dataclasses import dataclass, replace

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from idadmin.query.matches import steps
from idadmin.query.writes import Tally
from idadmin.stores.types import Position, Writes
from idadmin.web import params
from idadmin.web.render.page import render_page
from idadmin.web.render.writes_chart import Chart, chart_of
from idadmin.web.views.query.asked import STEP_SECONDS, get_asked

# Nobody asked for the chart by itself, so it pauses sooner than the list.
STEPS_BEFORE_PAUSE = 20


@dataclass(frozen=True)
class ChartStep:
    chart: Chart
    nodes: int
    writes: int
    undated: int
    position: Position
    has_gaps: bool
    onward: str
    pauses: bool


@require_safe
def show_chart(request: HttpRequest, name: str) -> HttpResponse:
    asked, tally = get_asked(request, name), Tally.unpack(params.token(request, "tally"))
    wanted, number = replace(asked.wanted, fields=()), params.number(request, "steps") + 1
    finder, deadline = asked.store.finder(wanted, background=True), time.monotonic() + STEP_SECONDS
    nodes = 0
    writes: list[Writes] = []
    for step in steps(finder, wanted, params.token(request, "after")):
        if rows := [match.row for match in step.matches]:
            nodes, writes = nodes + len(rows), writes + finder.writes(rows)
        if time.monotonic() > deadline:
            break
    tally.add(nodes, writes)
    gaps, cursor = int(bool(step.unread or params.number(request, "gaps"))), step.position.cursor
    page = ChartStep(
        chart_of(tally, wanted, asked.links),
        tally.nodes,
        writes=sum(tally.totals),
        undated=sum(tally.undated),
        position=step.position,
        has_gaps=bool(gaps),
        onward=cursor and asked.url("query_chart", after=cursor, tally=tally.pack(), steps=number, gaps=gaps),
        pauses=number % STEPS_BEFORE_PAUSE == 0,
    )
    return render_page(request, "query/chart.html", page)
