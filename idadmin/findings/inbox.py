"""Selects, pages and counts findings."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Count, Max, Min, Q, QuerySet
from django.db.models.functions import Left

from idadmin.findings.changes import cached
from idadmin.findings.models import ACTIVE, Finding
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
        found = Finding.objects.filter(
            **{f"{facet}__in": getattr(self, facet) for facet in FACETS if getattr(self, facet)}
        )
        if self.prefix:
            # Not `startswith`, which ignores case on SQLite. A batch must not reach further than was asked.
            found = found.alias(stored=Left("address", len(self.prefix)), right=Left("canonical", len(self.prefix)))
            found = found.filter(Q(stored=self.prefix) | Q(right=self.prefix))
        if self.ids:
            found = found.filter(id__in=self.ids)
        if self.folder is not None:
            found = found.filter(folder=self.folder)
        return found.filter(changed__gte=self.since) if self.since else found

    def page(self, after: str = "", size: int = PAGE_SIZE) -> tuple[list[Finding], str]:
        """Errors first, then by rule and address; and the `after` of the next page, if there is one."""
        found = list(self.findings().filter(position__gt=after).order_by("position")[: size + 1])
        return found[:size], found[size - 1].position if len(found) > size else ""

    def count(self) -> int:
        stores = self.facets()["store"]
        return sum(stores.get(store, 0) for store in self.store or stores)

    def facets(self) -> dict[str, dict[Any, int]]:
        """For each facet, how many findings each of its values would give, with the other facets as they are."""
        counts: dict[str, Counter[Any]] = {facet: Counter() for facet in FACETS}
        for row in _tally(replace(self, status=(), store=(), rule=(), severity=(), safe=())):
            misses = [facet for facet in FACETS if row[facet] not in (getattr(self, facet) or [row[facet]])]
            for facet in FACETS if not misses else misses if len(misses) == 1 else ():
                counts[facet][row[facet]] += row["count"]
        return {facet: dict(sorted(values.items())) for facet, values in counts.items()}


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
def _tally(selection: Selection) -> list[Any]:
    return list(selection.findings().values(*FACETS).annotate(count=Count("*")))


@cached
def warning_groups(selection: Selection) -> list[Group]:
    """The largest first."""
    warnings = selection.findings().filter(severity="warning").values_list("store", "rule", "folder")
    return [Group(*row) for row in warnings.annotate(count=Count("*")).order_by("-count", "store", "rule", "folder")]


@cached
def writers(selection: Selection) -> list[Writer]:
    """The latest writer first."""
    grouped = selection.findings().exclude(last_written=None).values_list("store", "rule", "authors")
    found: dict[tuple[str, str, str], Writer] = {}
    for store, rule, authors, count, first, last in grouped.annotate(
        Count("id"), Min("first_written"), Max("last_written")
    ):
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
    for folder, count in Selection(store=(store.name,)).findings().values_list("folder").annotate(Count("id")):
        for path in {"", *(crumb.address for crumb in store.crumbs(folder))}:
            below[path] += count
    return dict(below)


def open_in(store: str, folder: str) -> Selection:
    return Selection(store=(store,), folder=folder)


def unresolved_count() -> int:
    return Selection().count()


def following(store: str, finding: Finding | None) -> Finding | None:
    """The store's next open finding after this one, going round to the first."""
    for after in (finding.position if finding else "", ""):
        for found in Selection(store=(store,)).page(after, 1)[0]:
            return found if found != finding else None
    return None
