"""The geometry of a query's chart: one stacked bar for each span of time, with a part for each author."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from idadmin.query.writes import Tally
from idadmin.stores.types import NodeQuery
from idadmin.text.phrases import counted
from idadmin.web.render.query_links import QueryLinks

COLOURS = 5  # For the busiest authors.
HEIGHT = 100
STEP = 10
FEWEST_SLOTS = 24  # So that a single bar does not fill the chart.
_UNITS = ((7 * 86400, "week"), (86400, "day"), (3600, "hour"), (60, "minute"))


class Author(NamedTuple):
    label: str
    colour: str
    writes: int
    url: str


class Part(NamedTuple):
    colour: str
    x: int
    y: str
    height: str


class Bar(NamedTuple):
    x: int
    parts: list[Part]
    summary: str
    url: str


class Chart(NamedTuple):
    authors: list[Author]
    bars: list[Bar] = []
    width: int = 0
    first: str = ""
    last: str = ""
    scale: str = ""


def chart_of(tally: Tally, wanted: NodeQuery, query: QueryLinks) -> Chart:
    totals = tally.totals
    busiest = sorted(range(len(tally.authors)), key=lambda at: -totals[at])[:COLOURS]

    def by_colour(counts: list[int]) -> list[int]:
        named = [counts[at] for at in busiest]
        return [*named, sum(counts) - sum(named)]

    named = [tally.authors[at] for at in busiest]
    names, terms = [*(name or "no author" for name in named), "others"], [*named, ""]
    colours = [*(f"lane-{number}" for number in range(len(named))), "lane-others"]
    authors = [
        Author(name, colour, count, term and query.having("author", term).url())
        for name, colour, count, term in zip(names, colours, by_colour(totals), terms, strict=True)
        if count
    ]
    if not tally.bars:
        return Chart(authors)
    used = (max(tally.bars) - min(tally.bars)) // tally.seconds + 1
    slots, top = max(used, FEWEST_SLOTS), max(1, *map(sum, tally.bars.values()))
    first, span = min(tally.bars) - (slots - used) // 2 * tally.seconds, timedelta(seconds=tally.seconds)
    bars = []
    for start, counts in sorted((start, by_colour(counts)) for start, counts in tally.bars.items()):
        at = datetime.fromtimestamp(start, UTC)
        narrowed = query.between(max(at, wanted.after or at), min(at + span, wanted.before or at + span))
        each = ", ".join(f"{name} {count:,}" for name, count in zip(names, counts, strict=True) if count)
        summary = f"From {_time(start, tally)}, {counted(sum(counts), 'write')}: {each}"
        x = (start - first) // tally.seconds * STEP
        bars.append(Bar(x, _parts(x, counts, colours, top), summary, narrowed.url()))
    size, unit = next(each for each in _UNITS if tally.seconds % each[0] == 0)
    scale = f"A bar is {counted(tally.seconds // size, unit)}, and the highest has {counted(top, 'write')}"
    return Chart(authors, bars, slots * STEP, _time(first, tally), _time(first + slots * tally.seconds, tally), scale)


def _parts(x: int, counts: list[int], colours: list[str], top: int) -> list[Part]:
    """Stack the parts from the bottom. Any count above zero is high enough to see."""
    parts, y = [], float(HEIGHT)
    for count, colour in zip(counts, colours, strict=True):
        if height := count and max(1.5, count / top * (HEIGHT - 8)):
            y -= height
            parts.append(Part(colour, x + 1, f"{y:.1f}", f"{height:.1f}"))
    return parts


def _time(instant: int, tally: Tally) -> str:
    return datetime.fromtimestamp(instant, UTC).strftime("%F" if tally.seconds >= 86400 else "%F %R UTC")
