"""The one way to change findings, and counts that stay cached until somebody does."""

import secrets
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import lru_cache, wraps
from typing import Any, ParamSpec, TypeVar

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from idadmin.findings.models import Activity, Finding, Revision

P = ParamSpec("P")
T = TypeVar("T")

SYSTEM = "idadmin"
CHUNK = 500
NOT_IGNORED: dict[str, Any] = {"ignored_because": "", "ignored_until": None, "mute": None}


@contextmanager
def changing() -> Iterator[None]:
    with transaction.atomic():
        revision = Revision(id=1, token=secrets.token_hex(8))
        Revision.objects.bulk_create([revision], update_conflicts=True, unique_fields=["id"], update_fields=["token"])
        yield


def cached(count: Callable[P, T]) -> Callable[P, T]:
    """Remember a function of the findings until they change. Callers must not alter what it returns."""

    @lru_cache(maxsize=32)
    def at_revision(token: Hashable, /, *args: Any, **kwargs: Any) -> T:
        return count(*args, **kwargs)

    @wraps(count)
    def current(*args: P.args, **kwargs: P.kwargs) -> T:
        token = Revision.objects.values_list("token", flat=True).first()
        return at_revision(token, *args, **kwargs)  # type: ignore[arg-type]

    return current


def in_chunks(findings: QuerySet[Finding]) -> Iterator[list[Finding]]:
    """In the inbox's order, with no cursor held between chunks, so that the caller may change them."""
    after = ""
    while chunk := list(findings.filter(position__gt=after).order_by("position")[:CHUNK]):
        after = chunk[-1].position
        yield chunk


def transition(findings: QuerySet[Finding], status: str, note: Activity, **fields: Any) -> int:
    """Give these findings a status, and each a copy of the note in its trail."""
    ids = list(findings.values_list("id", flat=True))
    moved = 0
    for start in range(0, len(ids), CHUNK):
        with changing():
            chunk = list(findings.filter(id__in=ids[start : start + CHUNK]).values_list("id", flat=True))
            moved += Finding.objects.filter(id__in=chunk).update(
                status=status, changed=timezone.now(), **NOT_IGNORED | fields
            )
            Activity.objects.bulk_create(
                Activity(finding_id=id_, by=note.by, verb=note.verb, text=note.text, entry=note.entry) for id_ in chunk
            )
    return moved
