"""Selects, pages and counts findings."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Aggregate, Count, Max, Min, Q, QuerySet, Sum, TextField, Value
from django.db.models.functions import Greatest, Left

from idadmin.findings.models import ACTIVE, Finding, Tally
from idadmin.findings.tallies import all_start_with, may_start_with
from idadmin.findings.writes import cached
from idadmin.stores.base import Store
from idadmin.stores.limits import PAGE_SIZE

FACETS = ("status", "store", "rule", "severity", "safe")


@dataclass(frozen=True)
class Selection:
    """Which findings. An empty facet takes every value."""

    status: tuple[str, ...] = ACTIVE
    store: tuple[str, ...] = ()
    rule: tuple[str, ...] = ()
    severity: tuple[str, ...] = ()
    safe: tuple[bool, ...] = ()
    prefix: str = ""  # Of the stored or the canonical address.
    folder: str | None = None
    since: datetime | None = None
    ids: tuple[str, ...] = ()

    def findings(self) -> QuerySet[Finding]:
        found = Finding.objects.filter(self._coarsely())
        if self.prefix:
            # Not `startswith`, which ignores case on SQLite. A batch must not reach further than was asked.
            found = found.alias(stored=Left("address", len(self.prefix)), right=Left("canonical", len(self.prefix)))
            found = found.filter(Q(stored=self.prefix) | Q(right=self.prefix))
        if self.ids:
            found = found.filter(id__in=self.ids)
        return found.filter(changed__gte=self.since) if self.since else found

    def tallies(self) -> QuerySet[Tally]:
        """They cover these findings, and others too if a prefix, a date or ids narrow the selection."""
        found = Tally.objects.filter(self._coarsely())
        if self.prefix:
            found = found.filter(may_start_with(self.prefix))
        return found.filter(last_changed__gte=self.since) if self.since else found

    def counted(self, *columns: str, where: Q | None = None, **totals: Aggregate) -> list[Any]:
        """These columns of each group, its `totals` and its number of findings. A group may come in two parts.

        Findings are counted one by one only in the blocks that the prefix or the date cuts through.
        """

        def grouped(rows: QuerySet[Any], number: Aggregate) -> Any:
            return rows.filter(where or Q()).values_list(*columns).annotate(**totals, number=number)

        if self.ids:
            return list(grouped(self.findings(), Count("*")))
        if not (self.prefix or self.since):
            return list(grouped(self.tallies(), Sum("findings")))
        whole = all_start_with(self.prefix) if self.prefix else Q()
        if self.since:
            whole &= Q(first_changed__gte=self.since)
        cut = self.tallies().exclude(whole).values("block")
        tallied = grouped(self.tallies().exclude(block__in=cut), Sum("findings"))
        return list(tallied.union(grouped(self.findings().filter(block__in=cut), Count("*")), all=True))

    def page(self, after: str = "", size: int = PAGE_SIZE) -> tuple[list[Finding], str]:
        """Errors first, then by rule and address; and the `after` of the next page, if there is one."""
        found = _first(self, after, size + 1)
        return found[:size], found[size - 1].position if len(found) > size else ""

    def count(self) -> int:
        stores = self.facets()["store"]
        return sum(stores.get(store, 0) for store in self.store or stores)

    def facets(self) -> dict[str, dict[Any, int]]:
        """For each facet, how many findings each of its values would give, with the other facets as they are."""
        counts: dict[str, Counter[Any]] = {facet: Counter() for facet in FACETS}
        for *values, number in _tally(replace(self, status=(), store=(), rule=(), severity=(), safe=())):
            row = dict(zip(FACETS, values, strict=True))
            misses = [facet for facet in FACETS if row[facet] not in (getattr(self, facet) or [row[facet]])]
            if len(misses) > 1:  # Choosing another value of one facet would not bring these findings in.
                continue
            for facet in misses or FACETS:
                counts[facet][row[facet]] += number
        return {facet: dict(sorted(values.items())) for facet, values in counts.items()}

    def _coarsely(self) -> Q:
        facets = Q(**{f"{facet}__in": getattr(self, facet) for facet in FACETS if getattr(self, facet)})
        return facets if self.folder is None else facets & Q(folder=self.folder)


class Group(NamedTuple):
    """The findings of one warning in one folder or concept."""

    store: str
    rule: str
    folder: str
    findings: int


class Writer(NamedTuple):
    """Somebody who wrote the faulty rows of a rule. The times span the findings that they had a part in."""

    store: str
    rule: str
    author: str
    findings: int
    first: datetime | None
    last: datetime | None


@cached
def _first(selection: Selection, after: str, size: int) -> list[Finding]:
    """The tallies say in which stretch of the order to look."""
    remaining = selection.tallies().filter(last_position__gt=after)
    first, last = remaining.aggregate(Min("first_position"), Max("last_position")).values()
    if first is None:
        return []
    # Of two lower bounds, SQLite may start from the lesser.
    start = Greatest(Value(first), Value(after), output_field=TextField())
    found = selection.findings().filter(position__gte=start, position__lte=last).exclude(position=after)
    return list(found.order_by("position")[:size])


@cached
def _tally(selection: Selection) -> list[Any]:
    return selection.counted(*FACETS)


@cached
def warning_groups(selection: Selection) -> list[Group]:
    """The largest first."""
    if "warning" not in selection.facets()["severity"]:
        return []
    groups: Counter[tuple[str, str, str]] = Counter()
    for store, rule, folder, number in selection.counted("store", "rule", "folder", where=Q(severity="warning")):
        groups[store, rule, folder] += number
    return sorted((Group(*group, number) for group, number in groups.items()), key=lambda g: (-g.findings, g))


@cached
def writers(selection: Selection) -> list[Writer]:
    """The latest writer first."""
    dated, span = Q(last_written__isnull=False), {"first": Min("first_written"), "last": Max("last_written")}
    found: dict[tuple[str, str, str], Writer] = {}
    for store, rule, authors, first, last, count in selection.counted("store", "rule", "authors", where=dated, **span):
        for author in authors or [""]:
            if seen := found.get((store, rule, author)):
                times = [time for time in (seen.first, seen.last, first, last) if time]
                found[store, rule, author] = seen._replace(
                    findings=seen.findings + count, first=min(times), last=max(times)
                )
            else:
                found[store, rule, author] = Writer(store, rule, author, count, first, last)
    return sorted(found.values(), key=lambda writer: (writer.last, writer.findings), reverse=True)


@cached
def open_below(store: Store) -> dict[str, int]:
    """How many open findings lie in or below each folder. The root is the empty path."""
    below: Counter[str] = Counter()
    for folder, count in Selection(store=(store.name,)).tallies().values_list("folder").annotate(Sum("findings")):
        for path in {"", *(crumb.address for crumb in store.crumbs(folder))}:
            below[path] += count
    return dict(below)


def open_in(store: str, folder: str) -> Selection:
    return Selection(store=(store,), folder=folder)


@cached
def unresolved_count(*stores: str) -> int:
    return Selection(store=stores).count()


def following(store: str, finding: Finding | None) -> Finding | None:
    """The store's next open finding after this one, going round to the first."""
    for after in (finding.position if finding else "", ""):
        for found in Selection(store=(store,)).page(after, 1)[0]:
            return found if found != finding else None
    return None
