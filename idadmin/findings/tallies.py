"""Keeps the tallies true, so that counting findings takes no longer when there are many."""

from collections.abc import Collection, Iterator
from itertools import count

from django.db import connection
from django.db.models import Count, Max, Min, Q

from idadmin.findings.models import Finding, Tally

BLOCK = 500
ALIKE = ("block", "store", "rule", "severity", "status", "safe", "folder", "authors")
TOTALS = {
    "findings": Count("*"),
    "first_written": Min("first_written"),
    "last_written": Max("last_written"),
    "first_position": Min("position"),
    "last_position": Max("position"),
}


def free_places() -> Iterator[int]:
    """The block of each further finding."""
    last = Finding.objects.aggregate(last=Max("block"))["last"] or 0
    return (number // BLOCK for number in count(last * BLOCK + Finding.objects.filter(block=last).count()))


def recount(ids: Collection[str]) -> None:
    """Count afresh the blocks that hold these findings."""
    blocks = set(Finding.objects.filter(id__in=ids).values_list("block", flat=True))
    if not blocks:
        return
    totals = {f"all_{name}": total for name, total in TOTALS.items()}
    groups = Finding.objects.filter(block__in=blocks).values(*ALIKE, dated=Q(last_written__isnull=False))
    select, values = groups.annotate(**totals).values_list(*ALIKE, *totals).query.sql_with_params()
    Tally.objects.filter(block__in=blocks).delete()
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {Tally._meta.db_table} ({', '.join([*ALIKE, *TOTALS])}) {select}", values)
