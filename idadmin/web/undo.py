"""The previews of an undo: of one repair, or of a batch."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods

from idadmin.configured import get_store
from idadmin.repairs import batch_undo, batches
from idadmin.repairs.references import WILL_FOLLOW, Leftovers
from idadmin.stores.errors import LaterWrites, NothingToDo, Refused
from idadmin.stores.limits import PAGE_SIZE, check_text
from idadmin.stores.plans import Undo
from idadmin.web import repair, signoff
from idadmin.web.entry import get_entry
from idadmin.web.signoff import Consent, Subject


@require_http_methods(["GET", "HEAD", "POST"])
def undo_repair(request: HttpRequest, name: str, id: str) -> HttpResponse:
    store = get_store(name)
    entry = get_entry(store, id)
    asked = Undo(entry.id, "keep_later" in request.GET)

    def preview() -> tuple[Subject | None, dict[str, Any]]:
        context: dict[str, Any] = {"entry": entry, "asked": asked}
        try:
            context |= repair.previewed(request, store, asked)
        except Refused as refusal:
            return None, context | {"refusal": str(refusal), "can_keep": isinstance(refusal, LaterWrites)}
        return Subject(context["plan"].id, context["plan"].sentence), context

    return signoff.page(
        request, store, "repairs/undo.html", preview, lambda seen: repair.apply(request, store, asked, seen)
    )


@require_http_methods(["GET", "HEAD", "POST"])
def undo_batch(request: HttpRequest, name: str, id: str) -> HttpResponse:
    store, batch, keep_later = get_store(name), check_text(id, "id"), "keep_later" in request.GET

    def preview() -> tuple[Subject | None, dict[str, Any]]:
        job = batches.undo_job(store.name, batch)
        context = {
            "batch": batch,
            "keep_later": keep_later,
            "job": job,
            "left": Leftovers.of(job),
            "will_follow": WILL_FOLLOW,
        }
        if job and job.is_open:
            return None, context
        try:
            plan = batch_undo.preview(store, batch, keep_later)
        except NothingToDo as done:
            return None, context | {"refusal": str(done)}
        listed = {"entries": plan.entries[:PAGE_SIZE], "more": max(0, len(plan.entries) - PAGE_SIZE)}
        return Subject(plan.id, plan.sentence), context | listed

    def apply(consent: Consent) -> HttpResponse:
        plan = batch_undo.preview(store, batch, keep_later)
        if plan.id != consent.subject:
            raise Refused(signoff.STALE)
        batch_undo.start(store, plan, consent.by, consent.reason, consent.override)
        messages.info(request, "The undo has started.")
        return redirect(request.get_full_path())

    return signoff.page(request, store, "repairs/undo_batch.html", preview, apply)
