"""The parts of a batch's page that load by themselves: the sum of its changes, and its lists."""

from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlencode

from django.db.models import QuerySet
from django.db.models.functions import Coalesce, Lower
from django.http import HttpRequest, HttpResponse, QueryDict
from django.urls import reverse
from django.views.decorators.http import require_safe
from django_htmx.http import HttpResponseClientRefresh

from idadmin.accounts.roles import is_operator
from idadmin.config.stores import get_store
from idadmin.findings.sorting import NO_TIME, SORTS
from idadmin.repairs.batch.changes import Changes, summarize
from idadmin.repairs.models import Batch, Item, LeftOut
from idadmin.stores import PAGE_SECONDS, BadInput, NotFound, Store, check_text
from idadmin.web import paging, params
from idadmin.web.render.page import render_page
from idadmin.web.views.findings.filters import SortLink, sort_links

FIRST_SECONDS = 0.3  # In the page itself, so that nobody is asked to start a batch with no change in sight.
LONG_SECONDS = 45  # Below the minute after which proxies give up.
LEFT_OUT = "left out"
SORT_VALUES = {"author": Lower("author"), "time": Coalesce("written", NO_TIME)}


class ChangesCard(NamedTuple):
    changes: Changes
    more: str = ""  # The URL of a longer comparison, if this person may have one.
    goes_on: bool = False  # It loads by itself.


class Lists(NamedTuple):
    """One page of a batch's items, or of what it left out."""

    outcomes: dict[str, int]
    tab: str
    why: str  # The one reason to which the list of those left out is narrowed.
    items: list[Item]
    left_out: list[LeftOut]
    left_out_total: int
    unlisted: int  # Of those left out: counted, but not kept by name.
    pager: paging.Pager
    sorts: dict[str, SortLink]
    is_live: bool


@dataclass(frozen=True)
class Part:
    store: Store
    batch: Batch
    card: ChangesCard | None = None
    lists: Lists | None = None


def get_batch(id: str) -> Batch:
    if batch := Batch.objects.filter(id=check_text(id, "id")).first():
        return batch
    raise NotFound("No batch has this id. A preview that is never applied is dropped after a week.")


def first_changes(request: HttpRequest, store: Store, batch: Batch) -> ChangesCard:
    """Paging through the batch's lists does not set off a longer comparison each time."""
    changes = summarize(store, batch, FIRST_SECONDS)
    more = "" if changes.is_complete else reverse("batch_changes", args=[batch.id])
    return ChangesCard(changes, more, goes_on=not (request.GET or changes.problem))


@require_safe
def show_changes(request: HttpRequest, id: str) -> HttpResponse:
    """The long comparison is for operators. It follows by itself where it is likely to reach every node."""
    batch, may_wait = get_batch(id), is_operator(request.user)
    store, is_long = get_store(batch.store), may_wait and "long" in request.GET
    changes = summarize(store, batch, LONG_SECONDS if is_long else PAGE_SECONDS)
    more = f"{request.path}?long" if may_wait and not (is_long or changes.is_complete) else ""
    in_reach = changes.total * PAGE_SECONDS < changes.compared * LONG_SECONDS
    card = ChangesCard(changes, more, goes_on=in_reach and not changes.problem)
    return render_page(request, "repairs/changes.html", Part(store, batch, card=card))


def lists_of(request: HttpRequest, batch: Batch) -> Lists:
    outcomes, why, total = batch.tally(), params.text(request, "why"), sum(batch.exceptions.values())
    tab = params.text(request, "outcome") if outcomes and not why else LEFT_OUT
    sort = params.text(request, "sort")
    items: list[Item] = []
    left_out: list[LeftOut] = []
    unlisted = 0
    if tab == LEFT_OUT:
        listed = batch.left_out.filter(why=why) if why else batch.left_out.all()
        left_out, pager = paging.page_by_id(request, listed)
        unlisted = (batch.exceptions.get(why, 0) if why else total) - listed.count()
    else:
        items, pager = _page_of(request, batch.items.filter(outcome=tab) if tab else batch.items.all(), sort)
    sorts = sort_links(QueryDict(urlencode({"outcome": tab})), sort)
    return Lists(outcomes, tab, why, items, left_out, total, unlisted, pager, sorts, batch.is_busy())


def _page_of(request: HttpRequest, items: QuerySet[Item], sort: str) -> tuple[list[Item], paging.Pager]:
    if not sort:
        return paging.page_by_id(request, items)
    if sort not in SORTS:
        raise BadInput(f"There is no order “{sort}”. The orders are: {', '.join(SORTS)}.")
    return paging.page_by_value(request, items, SORT_VALUES[sort.lstrip("-")], descends=sort.startswith("-"))


def refreshed_lists(request: HttpRequest, store: Store, batch: Batch) -> HttpResponse:
    """Answer the list's poll. When the work has ended, the rest of the page is out of date too."""
    lists = lists_of(request, batch)
    if not lists.is_live:
        return HttpResponseClientRefresh()
    return render_page(request, "repairs/items.html", Part(store, batch, lists=lists))
