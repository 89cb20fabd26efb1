"""A batch: its preview, its progress, and the outcome of each item."""

from dataclasses import dataclass, replace

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from idadmin.accounts.roles import Actor, is_operator
from idadmin.config.stores import get_store
from idadmin.jobs.models import Job
from idadmin.repairs.batch import outcomes, prepare, run
from idadmin.repairs.batch.item import moves_ids
from idadmin.repairs.batch.state import State, state_of
from idadmin.repairs.batch.terms import Terms
from idadmin.repairs.models import Batch
from idadmin.repairs.references import WILL_FOLLOW, Leftovers
from idadmin.stores import BadInput
from idadmin.stores.types import BATCH_NEEDS, NEEDS
from idadmin.web.access import get_or_post, operator_required
from idadmin.web.views.findings.triage import ticked
from idadmin.web.views.repairs.approval_form import PreviewPage, Submission
from idadmin.web.views.repairs.batch_parts import (
    ChangesCard,
    Lists,
    first_changes,
    get_batch,
    lists_of,
    refreshed_lists,
)


@dataclass(frozen=True, kw_only=True)
class BatchPage(PreviewPage):
    batch: Batch
    job: Job | None
    by_rule: dict[str, int]
    outcomes: dict[str, int]
    regressed: int
    follow_up: list[str]
    left: Leftovers | None
    state: State
    card: ChangesCard | None
    lists: Lists
    terms: Terms | None  # None: its decisions cannot be changed.

    @property
    def will_follow(self) -> str:
        return WILL_FOLLOW if self.signoff and moves_ids(self.store, self.batch) else ""

    @property
    def acceptable(self) -> list[tuple[str, str]]:
        """The needs that make a difference to this batch."""
        needs = {*self.terms.accept, *prepare.undecided(self.batch)} if self.terms else set()
        return [(need, NEEDS[need]) for need in BATCH_NEEDS if need in needs]


@require_POST
@operator_required
def prepare_batch(request: HttpRequest) -> HttpResponse:
    selection = ticked(request)
    found = selection.findings().order_by("store").values_list("store", flat=True).distinct()
    stores = selection.store if len(selection.store) == 1 else list(found)
    if not stores:
        raise BadInput("No finding matches any more, so there is nothing to repair.")
    if len(stores) > 1:
        raise BadInput(f"A batch repairs one store, and these findings are in {' and '.join(stores)}. Choose one.")
    return _prepare(request, stores[0], Terms(replace(selection, store=(stores[0],))))


@require_POST
@operator_required
def prepare_again(request: HttpRequest, id: str) -> HttpResponse:
    """Preview the findings that a batch was made from, with other decisions."""
    batch = get_batch(id)
    if not batch.terms:
        raise BadInput("This batch was not made from findings, so it has no decisions to change.")
    return _prepare(request, batch.store, Terms.from_json(batch.terms))


def _prepare(request: HttpRequest, store: str, terms: Terms) -> HttpResponse:
    accept, content_from = tuple(request.POST.getlist("accept")), request.POST.get("content_from", "")
    terms = replace(terms, accept=accept, content_from=content_from, follow_writes="follow_writes" in request.POST)
    return redirect("batch", prepare.prepare(Actor.of(request.user), get_store(store), terms).id)


@get_or_post
def show_batch(request: HttpRequest, id: str) -> HttpResponse:
    batch = get_batch(id)
    store = get_store(batch.store)
    if request.headers.get("HX-Trigger") == "lists":
        return refreshed_lists(request, store, batch)
    submission = Submission(request, store)
    outcomes.refresh(store, [batch])
    if submission.applies:
        with submission.noting_failure():
            run.start(submission.actor, store, batch, submission.consent, submission.rate(batch))
            return redirect("batch", batch.id)
    job = batch.job
    can_run = batch.has_work_left() and not batch.is_undone() and not batch.is_busy()
    may_decide = not batch.started and is_operator(request.user)
    page = BatchPage(
        store=store,
        signoff=submission.signoff(batch.id, batch.sentence, "Resume" if job else "Start", batch) if can_run else None,
        batch=batch,
        job=job,
        by_rule=batch.tally("rule"),
        outcomes=batch.tally(),
        regressed=batch.regressed().count(),
        follow_up=outcomes.follow_up(store, batch),
        left=Leftovers.of(job),
        state=state_of(batch),
        card=first_changes(request, store, batch) if can_run and batch.unfinished().exists() else None,
        lists=lists_of(request, batch),
        terms=Terms.from_json(batch.terms) if batch.terms and may_decide else None,
    )
    return submission.respond("repairs/batch.html", page)
