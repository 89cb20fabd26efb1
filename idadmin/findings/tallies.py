"""Keeps the tallies true, so that counting findings takes no longer when there are many."""

from collections.abc import Collection, Iterator
from itertools import count

from django.db import connection
from django.db.models import Count, F, Max, Min, Q
from django.db.models.expressions import Combinable
from django.db.models.functions import Collate, Left
from django.db.models.lookups import Exact, GreaterThanOrEqual, LessThanOrEqual

from idadmin.findings.models import Finding, Tally

BLOCK = 500
ALIKE = ("block", "store", "rule", "severity", "status", "safe", "folder", "authors")
TOTALS = {
    "findings": Count("*"),
    "first_written": Min("first_written"),
    "last_written": Max("last_written"),
    "first_position": Min("position"),
    "last_position": Max("position"),
    "first_changed": Min("changed"),
    "last_changed": Max("changed"),
}
ADDRESSES = ("address", "canonical")
ENDS = {"first": Min, "last": Max}


def free_blocks() -> Iterator[int]:
    """The block of each further finding."""
    last = Finding.objects.aggregate(last=Max("block"))["last"] or 0
    return (number // BLOCK for number in count(last * BLOCK + Finding.objects.filter(block=last).count()))


def recount(ids: Collection[str]) -> None:
    """Count afresh the blocks that hold these findings."""
    blocks = set(Finding.objects.filter(id__in=ids).values_list("block", flat=True))
    if not blocks:
        return
    columns = TOTALS | {f"{end}_{name}": pick(_in_bytes(F(name))) for name in ADDRESSES for end, pick in ENDS.items()}
    totals = {f"all_{name}": total for name, total in columns.items()}
    groups = Finding.objects.filter(block__in=blocks).values(*ALIKE, dated=Q(last_written__isnull=False))
    select, values = groups.annotate(**totals).values_list(*ALIKE, *totals).query.sql_with_params()
    Tally.objects.filter(block__in=blocks).delete()
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {Tally._meta.db_table} ({', '.join([*ALIKE, *columns])}) {select}", values)


def may_start_with(prefix: str) -> Q:
    """The tallies whose range of stored or canonical addresses has room for this prefix."""
    stored, canonical = (
        Q(GreaterThanOrEqual(_in_bytes(F(f"last_{name}")), prefix))
        & Q(LessThanOrEqual(_in_bytes(Left(f"first_{name}", len(prefix))), prefix))
        for name in ADDRESSES
    )
    return stored | canonical


def all_start_with(prefix: str) -> Q:
    """The tallies whose range of stored or canonical addresses has room for nothing else."""
    stored, canonical = (Q(*(Exact(Left(f"{end}_{name}", len(prefix)), prefix) for end in ENDS)) for name in ADDRESSES)
    return stored | canonical


def _in_bytes(text: Combinable) -> Collate:
    """In a linguistic collation, a range is no prefix match."""
    return Collate(text, "C" if connection.vendor == "postgresql" else "BINARY")
