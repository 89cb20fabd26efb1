"""Paging by key in both directions, and the links of `parts/pager.html`."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from django.db.models import Func, Model, Q, QuerySet, Subquery
from django.http import HttpRequest

from idadmin.stores import PAGE_SIZE, Refused
from idadmin.web import params

Names = tuple[str, str]
NAMES = ("after", "before")  # Of the cursors, unless a page has other uses for these words.
T = TypeVar("T")
M = TypeVar("M", bound=Model)


class Pager(NamedTuple):
    """The URLs of other pages of a list. Each is empty if there is no such page."""

    first: str = ""
    previous: str = ""
    next: str = ""


def get_cursors(request: HttpRequest, names: Names = NAMES) -> tuple[str, str]:
    """Return `after` and `before`, of which a link has at most one."""
    after, before = (params.token(request, name) for name in names)
    if after and before:
        raise Refused(f"This link is damaged: it has both “{names[0]}” and “{names[1]}”.")
    return after, before


def get_numbers(request: HttpRequest) -> tuple[int, int]:
    """Return `after` and `before` where they are numbers. One that is missing is 0."""
    get_cursors(request)
    return params.number(request, "after"), params.number(request, "before")


def page_url(request: HttpRequest, names: Names = NAMES, /, **cursor: object) -> str:
    """Return this page's URL with another cursor, or with none."""
    query = request.GET.copy()
    for name in (*names, "after_folder"):
        query.pop(name, None)
    query.update({name: str(value) for name, value in cursor.items() if value})
    return f"{request.path}?{query.urlencode(safe='/:')}".removesuffix("?")


def pager(
    request: HttpRequest, previous: object, next: object, newest_first: bool = False, names: Names = NAMES
) -> Pager:
    """Link to the pages at these cursors. In a list that has the newest first, the next page is `before` this one."""
    back, on = names if newest_first else names[::-1]
    return Pager(
        first=page_url(request, names) if previous else "",
        previous=page_url(request, names, **{back: previous}) if previous else "",
        next=page_url(request, names, **{on: next}) if next else "",
    )


def cut(
    request: HttpRequest,
    found: Sequence[T],
    key: Callable[[T], object],
    size: int = PAGE_SIZE,
    newest_first: bool = False,
    names: Names = NAMES,
) -> tuple[list[T], Pager]:
    """Return the page and its links, from up to `size + 1` rows beside the request's cursor, in the list's order."""
    backwards, forwards = get_cursors(request, names)[:: 1 if newest_first else -1]
    rows, more = list(found[-size:] if backwards else found[:size]), len(found) > size
    if not rows:
        return [], Pager(first=page_url(request, names) if backwards or forwards else "")
    has_previous, has_next = (more, True) if backwards else (bool(forwards), more)
    return rows, pager(request, has_previous and key(rows[0]), has_next and key(rows[-1]), newest_first, names)


def page_by_value(request: HttpRequest, rows: QuerySet[M], value: Func, descends: bool) -> tuple[list[M], Pager]:
    """Page in the order of a value that is never null, and then of ids. The cursors are ids."""
    after, before = get_numbers(request)
    beyond, sign = ("lt", "-") if descends != bool(before) else ("gt", "")
    beside = valued = rows.annotate(sort_value=value)
    if cursor := after or before:
        own = Subquery(valued.model._default_manager.filter(pk=cursor).values(own=value))
        beside = valued.filter(Q(**{f"sort_value__{beyond}": own}) | Q(sort_value=own, **{f"pk__{beyond}": cursor}))
    found = list(beside.order_by(f"{sign}sort_value", f"{sign}pk")[: PAGE_SIZE + 1])
    return cut(request, found[::-1] if before else found, lambda row: row.pk)


def page_by_id(request: HttpRequest, rows: QuerySet[M], newest_first: bool = False) -> tuple[list[M], Pager]:
    after, before = get_numbers(request)
    descends = bool(before) or (newest_first and not after)
    beside = rows.filter(pk__lt=before) if before else rows.filter(pk__gt=after)
    found = list(beside.order_by("-pk" if descends else "pk")[: PAGE_SIZE + 1])
    found.sort(key=lambda row: row.pk, reverse=newest_first)
    return cut(request, found, lambda row: row.pk, newest_first=newest_first)
