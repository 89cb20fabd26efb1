"""Findings by author or by time. No index has these orders, so the database sorts only their positions."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from operator import itemgetter
from typing import Any

from django.db.models import Q, QuerySet, Subquery, TextField, Value
from django.db.models.fields.json import KT
from django.db.models.functions import Coalesce, Lower

from idadmin.batching import batched
from idadmin.findings.models import Finding

NO_TIME = Value(datetime.min.replace(tzinfo=UTC))
KEYS = {
    "author": Lower(Coalesce(KT("authors__0"), Value(""), output_field=TextField())),
    "time": Coalesce("last_written", NO_TIME),
}
SORTS = tuple(sign + name for name in KEYS for sign in ("", "-"))


def beside(findings: QuerySet[Finding], sort: str, after: str, before: str, size: int) -> list[Finding]:
    """Return the findings that come just after the one at a position, or just before it."""
    ordered = _ordered(findings, sort)
    if cursor := before or after:
        own = Finding.objects.filter(id=cursor.rpartition(" ")[2]).values(key=KEYS[sort.lstrip("-")])
        further = "lt" if sort.startswith("-") != bool(before) else "gt"
        tied = Q(key=Subquery(own), **{"position__lt" if before else "position__gt": cursor})
        ordered = ordered.filter(Q(**{f"key__{further}": Subquery(own)}) | tied)
    positions = list(ordered.reverse()[:size])[::-1] if before else list(ordered[:size])
    return _arranged(positions, {each.position: each for each in Finding.objects.filter(position__in=positions)})


def rows_in_chunks(findings: QuerySet[Finding], sort: str, columns: Sequence[Any], size: int) -> Iterator[list[Any]]:
    """Yield these columns of the findings that match now, and the position after them."""
    for positions in batched(list(_ordered(findings, sort)), size):
        rows = list(Finding.objects.filter(position__in=positions).values_list(*columns, "position"))
        yield _arranged(positions, dict(zip(map(itemgetter(-1), rows), rows, strict=True)))


def _ordered(findings: QuerySet[Finding], sort: str) -> QuerySet[Finding, str]:
    keyed = findings.alias(key=KEYS[sort.lstrip("-")])
    return keyed.order_by("-key" if sort.startswith("-") else "key", "position").values_list("position", flat=True)


def _arranged(positions: Sequence[str], found: dict[str, Any]) -> list[Any]:
    return [found[position] for position in positions if position in found]
