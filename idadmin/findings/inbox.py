"""Selects, pages and counts findings."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

import orjson
from django.db.models import Aggregate, Case, Count, Max, Min, Q, QuerySet, TextField, When
from django.db.models.functions import Cast, Coalesce, Left

from idadmin.findings import sorting
from idadmin.findings.models import ACTIVE, Finding
from idadmin.findings.writes import cached
from idadmin.stores import PAGE_SIZE, BadInput, Store
from idadmin.stores.registry import RULES
from idadmin.stores.types import Rule

FACETS = ("status", "store", "rule", "severity", "safe")
SAFE = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}
NO_AUTHOR = "(none)"  # As a filter, it takes the findings whose store recorded no author.
AUTHORS = Cast("authors", TextField())


@dataclass(frozen=True)
class Selection:
    """A filter on findings. An empty facet takes every value."""

    status: tuple[str, ...] = ACTIVE
    store: tuple[str, ...] = ()
    rule: tuple[str, ...] = ()
    severity: tuple[str, ...] = ()
    safe: tuple[bool, ...] = ()
    prefix: str = ""  # Of the stored or the canonical address.
    folder: str | None = None
    since: datetime | None = None
    ids: tuple[str, ...] = ()
    author: str = ""  # One of those who wrote the faulty rows, in any case.
    after: datetime | None = None  # The first or the last faulty write is at or after this time,
    before: datetime | None = None  # and that same write is before this one.
    sort: str = ""  # One of `sorting.SORTS`. By default errors come first, then it goes by rule and address.

    def __post_init__(self) -> None:
        if self.after and self.before and self.after >= self.before:
            raise BadInput("No write can match: “after” has to be earlier than “before”.")

    def findings(self) -> QuerySet[Finding]:
        found = Finding.objects.filter(_facet_filter(self))
        if self.folder is not None:
            found = found.filter(folder=self.folder)
        if self.prefix:
            # Not `startswith`, which ignores case on SQLite. A batch must not reach further than was asked.
            found = found.alias(stored=Left("address", len(self.prefix)), right=Left("canonical", len(self.prefix)))
            found = found.filter(Q(stored=self.prefix) | Q(right=self.prefix))
        if self.ids:
            found = found.filter(id__in=self.ids)
        if self.author:
            found = found.alias(written_by=AUTHORS).filter(written_by__in=_lists_with(author_key(self.author)))
        if self.after or self.before:
            found = found.filter(self._in_period("first_written") | self._in_period("last_written"))
        return found.filter(changed__gte=self.since) if self.since else found

    def _in_period(self, column: str) -> Q:
        bounds = {f"{column}__gte": self.after, f"{column}__lt": self.before}
        return Q(**{lookup: time for lookup, time in bounds.items() if time})

    def beside(self, after: str = "", before: str = "", size: int = PAGE_SIZE + 1) -> list[Finding]:
        """Return the findings just after a position, or just before one."""
        return _beside(self, after, before, size)

    def page(self, after: str = "", size: int = PAGE_SIZE) -> tuple[list[Finding], str]:
        """Return a page, and the `after` of the next page, if any."""
        found = self.beside(after, size=size + 1)
        return found[:size], found[size - 1].position if len(found) > size else ""

    def count(self) -> int:
        stores = self.facets()["store"]
        return sum(stores.get(store, 0) for store in self.store or stores)

    def facets(self) -> dict[str, dict[Any, int]]:
        """Count the findings that each value of each facet would give, with the other facets as they are."""
        counts: dict[str, Counter[Any]] = {facet: Counter() for facet in FACETS}
        for group in _facet_counts(_without_facets(self)):
            row = group._asdict()
            misses = [facet for facet in FACETS if row[facet] not in (getattr(self, facet) or [row[facet]])]
            if len(misses) > 1:  # Choosing another value of one facet would not bring these findings in.
                continue
            for facet in misses or FACETS:
                counts[facet][row[facet]] += group.findings
        return {facet: dict(sorted(values.items())) for facet, values in counts.items()}


class WarningGroup(NamedTuple):
    """The findings of one warning in one folder or concept."""

    store: str
    rule: str
    folder: str
    findings: int


class Writer(NamedTuple):
    """The findings of one rule whose faulty rows one author wrote, alone or with others. The times span them all."""

    store: str
    rule: str
    author: str
    findings: int
    first: datetime | None
    last: datetime | None

    @property
    def definition(self) -> Rule:
        return RULES[self.rule]

    @property
    def is_named(self) -> bool:
        return self.author != NO_AUTHOR


def author_key(typed: str) -> str:
    """Return what is left of an author's name without its case, padding and quotes."""
    return typed.strip().strip("\"'“”").strip().casefold()


@cached
def _lists_with(author: str) -> list[str]:
    """Return the stored lists of authors that have this one, as text. SQLite has no quick test for a list's member."""
    lists = Finding.objects.values_list(AUTHORS, flat=True).distinct()
    return [text for text in lists if author in map(author_key, orjson.loads(text) or [NO_AUTHOR])]


def _facet_filter(selection: Selection) -> Q:
    return Q(**{f"{facet}__in": getattr(selection, facet) for facet in FACETS if getattr(selection, facet)})


def _without_facets(selection: Selection) -> Selection:
    return replace(selection, status=(), store=(), rule=(), severity=(), safe=(), sort="")


def _grouped(selection: Selection, *columns: str, **totals: Aggregate) -> list[Any]:
    """Count findings by scope and `columns`, which must be in the order of a covering index."""
    found = _without_facets(selection).findings().annotate(copied_authors=Coalesce("authors", "authors"))
    if facets := _facet_filter(selection):
        # A plain condition on a grouped column makes SQLite sort all rows, which takes three times as long.
        found = found.filter(Case(When(facets, then=True), default=False))
    groups = found.values("scope", *columns).annotate(findings=Count("*"), **totals)
    return list(groups.values_list(*columns, "findings", *totals, named=True))


@cached
def _beside(selection: Selection, after: str, before: str, size: int) -> list[Finding]:
    found = selection.findings()
    if selection.sort:
        return sorting.beside(found, selection.sort, after, before, size)
    if _without_facets(selection) != _without_facets(Selection()):
        # The index of positions lacks these columns. Find the range in one that has them, instead of reading each row.
        first, last = (end or "" for end in found.aggregate(Min("position"), Max("position")).values())
        span = max(first, after), min(last, before or last)
        found = found.filter(position__range=span).exclude(position=before or after)
    else:
        found = found.filter(position__lt=before) if before else found.filter(position__gt=after)
    return list(found.order_by("-position")[:size])[::-1] if before else list(found.order_by("position")[:size])


@cached
def _facet_counts(selection: Selection) -> list[Any]:
    return _grouped(selection, *FACETS)


@cached
def warning_groups(selection: Selection) -> list[WarningGroup]:
    """Count the warnings by rule and folder, the largest group first."""
    if "warning" not in selection.facets()["severity"] or selection.severity == ("error",):
        return []
    counts: Counter[tuple[str, str, str]] = Counter()
    for row in _grouped(replace(selection, severity=("warning",)), *FACETS, "folder"):
        counts[row.store, row.rule, row.folder] += row.findings
    return sorted((WarningGroup(*group, number) for group, number in counts.items()), key=lambda g: (-g.findings, g))


@cached
def _writer_counts(selection: Selection) -> list[Any]:
    # The index that is ordered by authors lacks these columns. An expression keeps SQLite from reading each row by it.
    by_place = selection.prefix or selection.since or selection.folder is not None
    authors = "copied_authors" if by_place else "authors"
    return _grouped(selection, *FACETS, authors, first=Min("first_written"), last=Max("last_written"))


@cached
def writers(selection: Selection) -> list[Writer]:
    """Group the findings by store, rule and author: errors first, then the latest first."""
    chosen = [(facet, values) for facet in FACETS if (values := getattr(selection, facet))]
    wanted = author_key(selection.author)
    found: dict[tuple[str, str, str], Writer] = {}
    for row in _writer_counts(_without_facets(selection)):
        if any(getattr(row, facet) not in values for facet, values in chosen):
            continue
        for key, author in {author_key(name): name for name in row[len(FACETS)] or [NO_AUTHOR]}.items():
            if selection.author and key != wanted:
                continue
            known = found.get((row.store, row.rule, key)) or Writer(row.store, row.rule, author, 0, None, None)
            times = [time for time in (known.first, known.last, row.first, row.last) if time]
            span = min(times, default=None), max(times, default=None)
            found[row.store, row.rule, key] = Writer(*known[:3], known.findings + row.findings, *span)
    return sorted(found.values(), key=_urgency)


def _urgency(writer: Writer) -> tuple[str, float, int]:
    return writer.definition.severity, -writer.last.timestamp() if writer.last else math.inf, -writer.findings


@cached
def open_below(store: Store) -> dict[str, int]:
    """Count the open findings in or below each folder. The root is the empty path."""
    below: Counter[str] = Counter()
    for row in _grouped(Selection(store=(store.name,)), "status", "store", "folder"):
        for path in {"", *(crumb.address for crumb in store.crumbs(row.folder))}:
            below[path] += row.findings
    return dict(below)


@cached
def unresolved_count(*stores: str) -> int:
    return Selection(store=stores).count()


def following(selection: Selection, finding: Finding | None) -> Finding | None:
    """Return the selection's next finding after this one, going round to the first."""
    for after in (finding.position if finding else "", ""):
        for found in selection.page(after, 1)[0]:
            return found if found != finding else None
    return None
