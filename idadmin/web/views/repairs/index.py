"""The Repairs page: what waits for approval, the batches, and each store's journal."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from idadmin.accounts.roles import Actor
from idadmin.config.stores import configs, get_config, get_store
from idadmin.jobs.models import Job
from idadmin.repairs import approvals
from idadmin.repairs.batch import outcomes
from idadmin.repairs.models import Approval, Batch
from idadmin.stores import PAGE_SIZE, StoreError, check_text
from idadmin.stores.types import Entry
from idadmin.stores.types.engine import EntryFilter
from idadmin.web import paging
from idadmin.web.render.page import render_page
from idadmin.web.views.repairs import approval_form

LATEST = 10


class JournalCard(NamedTuple):
    store: str
    entries: Sequence[Entry] = ()
    pager: paging.Pager = paging.Pager()  # Of a store's own page.
    older: int | None = None  # Among all stores: the `seq` from which its own page goes on.
    problem: str = ""


@dataclass(frozen=True)
class RepairsPage:
    store: str  # Empty: all stores.
    approvals: Iterable[Approval]
    batches: list[tuple[Batch, Job | None, dict[str, int]]]  # The latest, each with its job and its outcomes.
    journals: list[JournalCard]


@require_safe
def show_repairs(request: HttpRequest) -> HttpResponse:
    chosen = get_config(request.GET["store"]).name if request.GET.get("store") else ""
    names, (after, before) = [chosen] if chosen else list(configs()), paging.get_numbers(request)
    where: EntryFilter = {"after": after} if after else {"before": before or None}
    latest = list(Batch.objects.filter(store__in=names).exclude(started=None).order_by("-started")[:LATEST])
    journals = [card for name in names if (card := _journal(request, name, latest, where))]
    batches = [(batch, batch.job, batch.tally()) for batch in latest]
    page = RepairsPage(chosen, approvals.outstanding().filter(store__in=names), batches, journals)
    return render_page(request, "repairs/repairs.html", page)


@require_POST
def answer_request(request: HttpRequest, subject: str) -> HttpResponse:
    Actor.of(request.user).require_operator()
    approval_form.answer(request, check_text(subject, "id"))
    return redirect("repairs")


def _journal(request: HttpRequest, name: str, latest: list[Batch], where: EntryFilter) -> JournalCard | None:
    is_alone = bool(request.GET.get("store"))
    try:
        store = get_store(name)
        if not store.has_repairs:
            return None
        outcomes.refresh(store, [batch for batch in latest if batch.store == name])
        entries = store.journal.entries((PAGE_SIZE if is_alone else LATEST) + 1, **where)
    except StoreError as error:
        return JournalCard(name, problem=str(error))
    if is_alone:
        return JournalCard(name, *paging.cut(request, entries, lambda entry: entry.seq, PAGE_SIZE, newest_first=True))
    return JournalCard(name, entries[:LATEST], older=entries[LATEST - 1].seq if len(entries) > LATEST else None)
