"""A batch: its preview, its progress, and the outcome of each item."""

from dataclasses import dataclass, replace

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from idadmin.accounts.roles import Actor
from idadmin.config.stores import get_config, get_store
from idadmin.jobs.models import Job
from idadmin.repairs.batch import outcomes, prepare, run
from idadmin.repairs.models import Batch, Item
from idadmin.repairs.references import WILL_FOLLOW, Leftovers
from idadmin.stores import BadInput, NotFound, check_text
from idadmin.web import paging, params
from idadmin.web.access import get_or_post, operator_required
from idadmin.web.views.findings.triage import ticked
from idadmin.web.views.repairs.approval_form import PreviewPage, Submission


@dataclass(frozen=True, kw_only=True)
class BatchPage(PreviewPage):
    batch: Batch
    job: Job | None
    by_rule: dict[str, int]
    outcomes: dict[str, int]
    regressed: int
    follow_up: list[str]
    left: Leftovers | None
    items: list[Item]  # One page of them.
    pager: paging.Pager
    will_follow = WILL_FOLLOW


@require_POST
@operator_required
def prepare_batch(request: HttpRequest) -> HttpResponse:
    actor, selection = Actor.of(request.user), ticked(request)
    stores = set(selection.findings().values_list("store", flat=True).distinct()) if selection.ids else selection.store
    if len(stores) != 1:
        raise BadInput("A batch repairs one store. Choose findings of one store.")
    store, accept = get_config(next(iter(stores))).name, request.POST.getlist("accept")
    selection, follow_writes = replace(selection, store=(store,)), "follow_writes" in request.POST
    return redirect("batch", prepare.prepare(actor, store, selection, accept, follow_writes=follow_writes).id)


@get_or_post
def show_batch(request: HttpRequest, id: str) -> HttpResponse:
    batch = Batch.objects.filter(id=check_text(id, "id")).first()
    if batch is None:
        raise NotFound("No batch has this id. A preview that is never applied is dropped after a week.")
    store = get_store(batch.store)
    submission = Submission(request, store)
    outcomes.refresh(store, [batch])
    if submission.applies:
        with submission.noting_failure():
            run.start(submission.actor, store, batch, submission.consent, submission.rate(batch))
            return redirect("batch", batch.id)
    job, outcome = batch.job, params.text(request, "outcome")
    can_run = batch.has_work_left() and not batch.is_undone() and not batch.is_busy()
    chosen = batch.items.filter(outcome=outcome) if outcome else batch.items.all()
    items, pager = paging.page_by_id(request, chosen)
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
        items=items,
        pager=pager,
    )
    return submission.respond("repairs/batch.html", page)
