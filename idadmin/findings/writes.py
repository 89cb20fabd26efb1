"""The one way to change findings, and counts that stay cached until somebody does."""

import secrets
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache, wraps
from itertools import chain
from operator import attrgetter
from typing import Any, ParamSpec, TypeVar

import orjson
from django.db import connection, transaction
from django.db.models import Model, QuerySet
from django.utils import timezone

from idadmin.batching import batched
from idadmin.findings.models import Activity, Finding, Revision

P = ParamSpec("P")
T = TypeVar("T")

SYSTEM = "idadmin"
CHUNK = 500
PER_COMMIT = 4000  # A commit rewrites most of the index of ids, however few findings it has.
MOST_PARAMETERS = 8000  # Of one statement. SQLite takes more, but its cached statements would fill the memory.
NOT_IGNORED: dict[str, Any] = {"ignored_because": "", "ignored_until": None, "mute": None}


@contextmanager
def changing() -> Iterator[None]:
    """Open a transaction that locks out other writers of findings, and invalidates the cached counts."""
    with transaction.atomic():
        revision = Revision(id=1, token=secrets.token_hex(8))
        Revision.objects.bulk_create([revision], update_conflicts=True, unique_fields=["id"], update_fields=["token"])
        yield


def cached(count: Callable[P, T]) -> Callable[P, T]:
    """Cache a function of the findings until they change. Callers must not alter what it returns."""

    @lru_cache(maxsize=32)
    def at_revision(token: Hashable, /, *args: Any, **kwargs: Any) -> T:
        return count(*args, **kwargs)

    @wraps(count)
    def current(*args: P.args, **kwargs: P.kwargs) -> T:
        with connection.cursor() as cursor:  # A page asks several times, and the ORM would take ten times as long.
            cursor.execute(f"SELECT token FROM {Revision._meta.db_table}")
            token = cursor.fetchone()
        return at_revision(token, *args, **kwargs)  # type: ignore[arg-type]

    return current


def in_chunks(
    findings: QuerySet[Finding, Any], size: int = CHUNK, position_of: Callable[[Any], str] = attrgetter("position")
) -> Iterator[list[Any]]:
    """Yield chunks in the inbox's order. No cursor is held between them, so the caller may change the findings."""
    after = ""
    while chunk := list(findings.filter(position__gt=after).order_by("position")[:size]):
        after = position_of(chunk[-1])
        yield chunk


def in_commits(findings: QuerySet[Finding]) -> Iterator[QuerySet[Finding]]:
    """Split the findings that match now into parts. Each part tests the conditions again when it is used."""
    ids = list(findings.values_list("id", flat=True))
    return (findings.filter(id__in=part) for part in batched(ids, PER_COMMIT))


def in_ranges(findings: QuerySet[Finding]) -> Iterator[QuerySet[Finding]]:
    """Split findings into parts in the inbox's order, in which most indexes have them side by side."""
    after = ""
    positions = findings.order_by("position").values_list("position", flat=True)
    while last := next(iter(positions.filter(position__gt=after)[PER_COMMIT - 1 : PER_COMMIT]), None):
        yield findings.filter(position__gt=after, position__lte=last)
        after = last
    yield findings.filter(position__gt=after)


def transition(findings: QuerySet[Finding], status: str, note: Activity, **fields: Any) -> int:
    """Give these findings a status, and each a copy of the note in its trail."""
    line = {"at": note.at, "by": note.by, "verb": note.verb, "text": note.text, "entry": note.entry}
    moved = 0
    for part in in_commits(findings):
        with changing():
            ids = list(part.values_list("id", flat=True))
            changes = {"status": status, "changed": timezone.now()} | NOT_IGNORED | fields
            moved += Finding.objects.filter(id__in=ids).update(**changes)
            insert(Activity, [{"finding_id": id_, **line} for id_ in ids])
    return moved


def insert(model: type[Model], rows: Sequence[dict[str, Any]]) -> None:
    """Insert rows in a twentieth of `bulk_create`'s time. Every row has the same columns, in the same order.

    A statement takes many rows, so that SQLite works for long stretches while other threads run Python.
    """
    if not rows:
        return
    types = {field.column: field.get_internal_type() for field in model._meta.fields}
    encoders: dict[str, Callable[[Any], Any]] = {
        "JSONField": lambda value: None if value is None else orjson.dumps(value).decode(),
        "DateTimeField": cache(connection.ops.adapt_datetimefield_value),
    }
    width, columns = len(rows[0]), ", ".join(map(connection.ops.quote_name, rows[0]))
    marks = f"({', '.join(['?' if connection.vendor == 'sqlite' else '%s'] * width)})"
    with connection.cursor() as cursor:
        for part in batched(rows, MOST_PARAMETERS // width):
            values = list(chain.from_iterable(map(dict.values, part)))
            for number, column in enumerate(rows[0]):
                if encode := encoders.get(types[column]):
                    values[number::width] = map(encode, values[number::width])
            all_marks = ", ".join([marks] * len(part))
            cursor.execute(f"INSERT INTO {model._meta.db_table} ({columns}) VALUES {all_marks}", values)
