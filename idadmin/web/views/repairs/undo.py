"""The previews of an undo: of one repair, or of a batch."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods

from idadmin.config.stores import get_store
from idadmin.repairs.batch import prepare, undo
from idadmin.repairs.references import WILL_FOLLOW, Leftovers
from idadmin.stores.errors import LaterWrites, NothingToDo, Refused
from idadmin.stores.limits import PAGE_SIZE, check_text
from idadmin.stores.types.plans import Undo
from idadmin.web.views.repairs import approval_form
from idadmin.web.views.repairs import preview as repair
from idadmin.web.views.repairs.approval_form import Consent, Subject
from idadmin.web.views.repairs.journal_entry import get_entry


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

    return approval_form.page(
        request, store, "repairs/undo.html", preview, lambda seen: repair.apply(request, store, asked, seen)
    )


@require_http_methods(["GET", "HEAD", "POST"])
def undo_batch(request: HttpRequest, name: str, id: str) -> HttpResponse:
    store, batch, keep_later = get_store(name), check_text(id, "id"), "keep_later" in request.GET

    def preview() -> tuple[Subject | None, dict[str, Any]]:
        job = prepare.undo_job(store.name, batch)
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
            plan = undo.preview(store, batch, keep_later)
        except NothingToDo as done:
            return None, context | {"refusal": str(done)}
        listed = {"entries": plan.entries[:PAGE_SIZE], "more": max(0, len(plan.entries) - PAGE_SIZE)}
        return Subject(plan.id, plan.sentence), context | listed

    def apply(consent: Consent) -> HttpResponse:
        plan = undo.preview(store, batch, keep_later)
        if plan.id != consent.subject:
            raise Refused(approval_form.STALE)
        undo.start(store, plan, consent.by, consent.reason, consent.override)
        messages.info(request, "The undo has started.")
        return redirect(request.get_full_path())

    return approval_form.page(request, store, "repairs/undo_batch.html", preview, apply)
