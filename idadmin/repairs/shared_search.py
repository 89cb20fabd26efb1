"""The searches that previews share. One scan serves any number of ids, so a store has at most one waiting."""

from collections.abc import Collection
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from idadmin.accounts.roles import Actor, Role
from idadmin.jobs import queue
from idadmin.jobs.models import Job
from idadmin.repairs.references import KIND
from idadmin.stores import Interrupted

SUBJECT = "previews"
FRESH = timedelta(minutes=15)
RETRY_AFTER = timedelta(seconds=10)  # Long enough for a page to show the failure instead of searching again.
JOBS_CONSULTED = 100
MOST_IDS_FOR_VIEWERS = 200


def join(actor: Actor, store: str, ids: Collection[str], last_entry: str) -> Job:
    """Return a recent or unfinished search for these ids, or else add them to the next one."""
    queue.reap()
    if (job := latest(store, ids, last_entry)) and not _is_stale(job):
        return job
    while True:
        # Previews that race choose the same subject, so one job is queued, and the others come round again.
        subject = f"{SUBJECT} {_jobs(store).values_list('id', flat=True).first() or 0}"
        params = {"sought": {id: [last_entry] for id in ids}}
        job = _add_to_waiting(actor, store, ids, last_entry) or queue.enqueue(
            KIND, store, subject, by=actor.name, params=params, resumable=True
        )
        if _covers(job, ids, last_entry):
            return job


def latest(store: str, ids: Collection[str], last_entry: str) -> Job | None:
    return next((job for job in _jobs(store)[:JOBS_CONSULTED] if _covers(job, ids, last_entry)), None)


@transaction.atomic
def _add_to_waiting(actor: Actor, store: str, ids: Collection[str], last_entry: str) -> Job | None:
    """The lock keeps a worker from claiming the job between the read and the write."""
    job = _jobs(store).select_for_update().filter(status=Job.Status.QUEUED).first()
    if job:
        sought = job.params["sought"]
        if actor.role == Role.VIEWER and len(sought) >= MOST_IDS_FOR_VIEWERS:
            raise Interrupted("Too many previews are waiting for a search for references. Try again later.")
        sought.update({id: sorted({*sought.get(id, ()), last_entry}) for id in ids})
        job.save(update_fields=["params"])
    return job


def _jobs(store: str) -> QuerySet[Job]:
    return Job.objects.filter(kind=KIND, store=store, subject__startswith=SUBJECT).defer("result").order_by("-id")


def _covers(job: Job, ids: Collection[str], last_entry: str) -> bool:
    """A repair or an undo rewrites references in place, so a search serves only plans that follow the same entry."""
    return all(last_entry in job.params["sought"].get(id, ()) for id in ids)


def _is_stale(job: Job) -> bool:
    life = FRESH if job.status == Job.Status.DONE else RETRY_AFTER
    return job.finished is not None and timezone.now() - job.finished > life
