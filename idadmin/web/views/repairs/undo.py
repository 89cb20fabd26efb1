"""The preview and the outcome of a batch's undo."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from idadmin.config.stores import get_store
from idadmin.jobs import queue
from idadmin.jobs.models import Job
from idadmin.repairs.batch import undo
from idadmin.repairs.models import UNDO_JOB
from idadmin.repairs.references import WILL_FOLLOW, Leftovers
from idadmin.stores import PAGE_SIZE, NothingToDo, check_text
from idadmin.stores.types import Entry, Undo
from idadmin.web.access import get_or_post
from idadmin.web.views.repairs.approval_form import PreviewPage, Submission


@dataclass(frozen=True, kw_only=True)
class BatchUndoPage(PreviewPage):
    batch: str
    keep_later: bool
    job: Job | None  # The latest undo of this batch.
    left: Leftovers | None
    refusal: str = ""
    entries: Sequence[Entry] = ()  # The first of the repairs to undo.
    more: int = 0
    will_follow = WILL_FOLLOW


@get_or_post
def show_batch_undo(request: HttpRequest, name: str, id: str) -> HttpResponse:
    store, batch, keep_later = get_store(name), check_text(id, "id"), "keep_later" in request.GET
    submission = Submission(request, store)
    if submission.applies:
        with submission.noting_failure():
            undo.start(submission.actor, store, undo.preview(store, batch, keep_later), submission.consent)
            messages.info(request, "The undo has started.")
            return redirect(request.get_full_path())
    job = queue.jobs_of(UNDO_JOB, store.name, batch).first()
    page = BatchUndoPage(store=store, batch=batch, keep_later=keep_later, job=job, left=Leftovers.of(job))
    try:
        if not (job and job.is_open):
            plan = undo.preview(store, batch, keep_later)
            signoff = submission.signoff(plan.id, plan.sentence, "Undo", Undo(batch, keep_later))
            entries = plan.entries[:PAGE_SIZE]
            page = replace(page, signoff=signoff, entries=entries, more=len(plan.entries) - len(entries))
    except NothingToDo as done:
        page = replace(page, refusal=str(done))
    return submission.respond("repairs/undo_batch.html", page)
