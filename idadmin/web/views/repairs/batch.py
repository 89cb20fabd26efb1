"""A batch: its preview, its progress, and the outcome of each item."""

from dataclasses import replace
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods, require_POST

from idadmin.config.stores import get_config, get_store
from idadmin.repairs.batch import outcomes as batch_outcomes
from idadmin.repairs.batch import prepare as batches
from idadmin.repairs.models import Batch, Item
from idadmin.repairs.references import WILL_FOLLOW, Leftovers
from idadmin.stores.errors import BadInput, NotFound
from idadmin.stores.limits import PAGE_SIZE, check_text
from idadmin.web import params
from idadmin.web.access import operator_required
from idadmin.web.views.findings.triage import ticked
from idadmin.web.views.repairs import approval_form
from idadmin.web.views.repairs.approval_form import Consent, Subject


@require_POST
@operator_required
def prepare(request: HttpRequest) -> HttpResponse:
    selection = ticked(request)
    stores = set(selection.findings().values_list("store", flat=True).distinct()) if selection.ids else selection.store
    if len(stores) != 1:
        raise BadInput("A batch repairs one store. Choose findings of one store.")
    store = get_config(next(iter(stores))).name
    selection = replace(selection, store=(store,))
    accept, follow_writes = request.POST.getlist("accept"), "follow_writes" in request.POST
    batch = batches.prepare(store, selection, request.user.get_username(), accept, follow_writes=follow_writes)
    return redirect("batch", batch.id)


@require_http_methods(["GET", "HEAD", "POST"])
def show(request: HttpRequest, id: str) -> HttpResponse:
    batch = Batch.objects.filter(id=check_text(id, "id")).first()
    if batch is None:
        raise NotFound("No batch has this id. A preview that is never applied is dropped after a week.")
    store = get_store(batch.store)
    batch_outcomes.refresh(store, [batch])

    def apply(consent: Consent) -> HttpResponse:
        batches.start(store, batch, consent.by, consent.reason, _rate(request), consent.override)
        return redirect("batch", batch.id)

    return approval_form.page(request, store, "repairs/batch.html", lambda: _preview(request, batch), apply)


def _preview(request: HttpRequest, batch: Batch) -> tuple[Subject | None, dict[str, Any]]:
    job, undoing, outcomes = batches.job_of(batch), batches.undo_job(batch.store, batch.id), batches.tally(batch)
    by_rule = batches.tally(batch, "rule")
    sentence = batches.sentence(batch)
    can_run = batches.has_work_left(batch) and not batches.is_undone(batch) and not batches.is_busy(batch)
    context = {
        "batch": batch,
        "job": job,
        "undoing": undoing,
        "sentence": sentence,
        "by_rule": by_rule,
        "outcomes": outcomes,
        "regressed": batches.regressed(batch).count(),
        "aftercare": batches.aftercare(batch) if Item.Outcome.REPAIRED in outcomes else [],
        "left": Leftovers.of(job),
        "will_follow": WILL_FOLLOW,
    }
    return Subject(batch.id, sentence) if can_run else None, context | _items(request, batch)


def _items(request: HttpRequest, batch: Batch) -> dict[str, Any]:
    outcome, after = params.text(request, "outcome"), params.number(request, "after")
    items = batch.items.filter(outcome=outcome) if outcome else batch.items.all()
    page = list(items.filter(id__gt=after).order_by("id")[: PAGE_SIZE + 1])
    return {"items": page[:PAGE_SIZE], "next": page[PAGE_SIZE - 1].id if len(page) > PAGE_SIZE else None}


def _rate(request: HttpRequest) -> float | None:
    text = request.POST.get("rate", "").strip()
    try:
        return float(text) if text else None
    except ValueError:
        raise BadInput("The rate is a number of repairs a second, such as 5 or 0.5.") from None
