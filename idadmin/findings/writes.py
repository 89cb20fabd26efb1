"""The one way to change findings, and counts that stay cached until somebody does."""

import json
import secrets
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache, wraps
from typing import Any, ParamSpec, TypeVar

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
NOT_IGNORED: dict[str, Any] = {"ignored_because": "", "ignored_until": None, "mute_id": None}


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


def in_chunks(findings: QuerySet[Finding, Any]) -> Iterator[list[Any]]:
    """Yield chunks in the inbox's order. No cursor is held between them, so the caller may change the findings."""
    after = ""
    while chunk := list(findings.filter(position__gt=after).order_by("position")[:CHUNK]):
        after = chunk[-1].position
        yield chunk


def in_commits(findings: QuerySet[Finding]) -> Iterator[QuerySet[Finding]]:
    """Split the findings that match now into parts. Each part tests the conditions again when it is used."""
    ids = list(findings.values_list("id", flat=True))
    return (findings.filter(id__in=part) for part in batched(ids, PER_COMMIT))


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
    """Insert rows in a tenth of `bulk_create`'s time. Every row has the same columns, in the same order."""
    if not rows:
        return
    encoders: dict[str, Callable[[Any], Any]] = {
        "JSONField": json.dumps,
        "DateTimeField": cache(connection.ops.adapt_datetimefield_value),
    }
    by_column = {field.column: encoders.get(field.get_internal_type()) for field in model._meta.fields}
    encoding = [by_column[column] for column in rows[0]]
    columns, marks = ", ".join(map(connection.ops.quote_name, rows[0])), ", ".join(["%s"] * len(encoding))
    values = [
        [
            encode(value) if encode and value is not None else value
            for encode, value in zip(encoding, row.values(), strict=True)
        ]
        for row in rows
    ]
    with connection.cursor() as cursor:
        cursor.executemany(f"INSERT INTO {model._meta.db_table} ({columns}) VALUES ({marks})", values)
