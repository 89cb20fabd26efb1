"""The Repairs page: what waits for approval, the batches, and each store's journal."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from idadmin.accounts.roles import Actor
from idadmin.config.stores import configs, get_config, get_store
from idadmin.jobs.models import Job
from idadmin.repairs import journal_search, stale_requests
from idadmin.repairs.batch import outcomes
from idadmin.repairs.batch.state import State, state_of
from idadmin.repairs.models import Approval, Batch
from idadmin.stores import PAGE_SIZE, StoreError, check_text
from idadmin.stores.types import Entry, EntryFilter
from idadmin.web import paging, params
from idadmin.web.render.page import render_page
from idadmin.web.views.repairs import approval_form

LATEST = 10


class JournalCard(NamedTuple):
    store: str
    entries: Sequence[Entry] = ()
    pager: paging.Pager = paging.Pager()  # Of a store's own page.
    older: str = ""  # Among all stores: the URL at which its own page goes on.
    problem: str = ""


@dataclass(frozen=True)
class RepairsPage:
    store: str  # Empty: all stores.
    search: EntryFilter  # Empty: the whole journal.
    requests: list[approval_form.Answers]
    ended: Sequence[Approval]  # The latest requests that came to nothing.
    batches: list[tuple[Batch, Job | None, State, dict[str, int]]]  # The latest, with their outcomes.
    journals: list[JournalCard]


@require_safe
def show_repairs(request: HttpRequest) -> HttpResponse:
    chosen = get_config(request.GET["store"]).name if request.GET.get("store") else ""
    names, (after, before) = [chosen] if chosen else list(configs()), paging.get_numbers(request)
    search = journal_search.read(*(params.text(request, name) for name in journal_search.FIELDS))
    where: EntryFilter = {**search, "after": after} if after else {**search, "before": before or None}
    shown = [] if search else names  # A search shows only what it has found.
    latest = list(Batch.objects.filter(store__in=shown).exclude(started=None).order_by("-started")[:LATEST])
    journals = [card for name in names if (card := _journal(request, name, latest, where))]
    batches = [(batch, batch.job, state_of(batch), batch.tally()) for batch in latest]
    asked = list(Approval.objects.filter(store__in=shown).order_by("-asked_at"))  # Those of a week.
    readable = {card.store for card in journals if not card.problem}
    to_check = [each for each in asked if each.store in readable and not each.ending]
    stale_requests.end_stale(to_check[:LATEST])  # A worker sees to the others.
    requests = [approval_form.Answers.of(each, Actor.of(request.user)) for each in asked if not each.ending]
    ended = [each for each in asked if each.ending][:LATEST]
    page = RepairsPage(chosen, search, requests, ended, batches, journals)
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
    if len(entries) <= LATEST:
        return JournalCard(name, entries)
    older = paging.page_url(request, store=name, before=entries[LATEST - 1].seq)
    return JournalCard(name, entries[:LATEST], older=older)
