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
from idadmin.web import params
from idadmin.web.render.page import render_page
from idadmin.web.views.repairs import approval_form

LATEST = 10


class JournalCard(NamedTuple):
    store: str
    entries: Sequence[Entry] = ()
    before: int | None = None  # The `seq` from which the next page goes on.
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
    names, before = [chosen] if chosen else list(configs()), params.number(request, "before") or None
    latest = list(Batch.objects.filter(store__in=names).exclude(started=None).order_by("-started")[:LATEST])
    journals = [card for name in names if (card := _journal(name, latest, before, PAGE_SIZE if chosen else LATEST))]
    batches = [(batch, batch.job, batch.tally()) for batch in latest]
    page = RepairsPage(chosen, approvals.outstanding().filter(store__in=names), batches, journals)
    return render_page(request, "repairs/repairs.html", page)


@require_POST
def answer_request(request: HttpRequest, subject: str) -> HttpResponse:
    Actor.of(request.user).require_operator()
    approval_form.answer(request, check_text(subject, "id"))
    return redirect("repairs")


def _journal(name: str, latest: list[Batch], before: int | None, size: int) -> JournalCard | None:
    try:
        store = get_store(name)
        if not store.has_repairs:
            return None
        outcomes.refresh(store, [batch for batch in latest if batch.store == name])
        entries = store.journal.entries(before=before, limit=size + 1)
    except StoreError as error:
        return JournalCard(name, problem=str(error))
    return JournalCard(name, entries[:size], entries[size - 1].seq if len(entries) > size else None)
