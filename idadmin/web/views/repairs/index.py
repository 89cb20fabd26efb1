"""The Repairs page: what waits for approval, the batches, and each store's journal."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from idadmin.config.stores import configs, get_config, get_store
from idadmin.repairs import approvals
from idadmin.repairs.batch import outcomes, prepare
from idadmin.repairs.models import Batch
from idadmin.stores.errors import StoreError
from idadmin.stores.limits import PAGE_SIZE, check_text
from idadmin.web import params
from idadmin.web.access import operator_required
from idadmin.web.views.repairs import approval_form

LATEST = 10


@require_safe
def show(request: HttpRequest) -> HttpResponse:
    chosen = get_config(request.GET["store"]).name if request.GET.get("store") else ""
    names = [chosen] if chosen else list(configs())
    before = params.number(request, "before") or None
    started = Batch.objects.filter(store__in=names).exclude(started=None).order_by("-started")
    latest = list(started[:LATEST])
    journals = [_journal(name, latest, before, PAGE_SIZE if chosen else LATEST) for name in names]
    context = {
        "store": chosen,
        "approvals": approvals.outstanding().filter(store__in=names),
        "batches": [(batch, prepare.job_of(batch), prepare.tally(batch)) for batch in latest],
        "journals": [journal for journal in journals if journal],
    }
    return render(request, "repairs/repairs.html", context)


@require_POST
@operator_required
def answer(request: HttpRequest, subject: str) -> HttpResponse:
    approval_form.answer(request, check_text(subject, "id"))
    return redirect("repairs")


def _journal(name: str, latest: list[Batch], before: int | None, size: int) -> dict[str, Any] | None:
    try:
        store = get_store(name)
        if not store.has_repairs:
            return None
        outcomes.refresh(store, [batch for batch in latest if batch.store == name])
        entries = store.journal.entries(before=before, limit=size + 1)
    except StoreError as error:
        return {"store": name, "problem": str(error)}
    return {"store": name, "entries": entries[:size], "before": entries[size - 1].seq if len(entries) > size else None}
