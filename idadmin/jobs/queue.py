"""Queues, claims and stops jobs. The database settles every race."""

import os
import secrets
import socket
from collections.abc import Collection
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from idadmin.jobs.models import Job
from idadmin.stores import Interrupted

Status = Job.Status
MOST_CRASHES = 3  # The job may be what kills its process.


def jobs_of(kind: str, store: str, subject: str = "") -> QuerySet[Job]:
    return Job.objects.filter(kind=kind, store=store, subject=subject).order_by("-id")


def enqueue(kind: str, store: str, subject: str = "", *, here: bool = False, **fields: Any) -> Job:
    """Queue a job, unless the same one is queued or running already. With `here`, the caller runs it."""
    reap()
    same = jobs_of(kind, store, subject)
    if here:
        same.filter(status=Status.QUEUED).update(status=Status.STOPPED, note="A command took its place.")
    try:
        with transaction.atomic():
            return Job.objects.create(kind=kind, store=store, subject=subject, **fields, **(_lease() if here else {}))
    except IntegrityError:
        other = same[0]
    if here:
        raise Interrupted(f"Another {other} is running, started by {other.by} and {other.percent}% done.")
    return other


def claim(stores: Collection[str], kinds: Collection[str], busy: Collection[tuple[str, str]] = ()) -> Job | None:
    """Take the oldest queued job that this process can do, except of a (kind, store) with which it is `busy`."""
    queued = Job.objects.filter(status=Status.QUEUED, store__in=stores, kind__in=kinds)
    for kind, store in busy:
        queued = queued.exclude(kind=kind, store=store)
    for job_id in queued.order_by("id").values_list("id", flat=True)[:5]:
        if Job.objects.filter(id=job_id, status=Status.QUEUED).update(**_lease()):
            return Job.objects.get(id=job_id)
    return None


def stop(job: Job, by: str) -> None:
    """End a queued job now, and ask a running one to end at its next step."""
    same = Job.objects.filter(id=job.id)
    same.filter(status=Status.QUEUED).update(status=Status.STOPPED, note=f"Stopped by {by}.", finished=timezone.now())
    same.filter(status=Status.RUNNING).update(stop_requested=True)


def reap() -> None:
    for job in Job.objects.filter(status=Status.RUNNING):
        if not job.is_open:
            abandon(job, crashed=True)


def abandon(job: Job, crashed: bool = False) -> None:
    """Release the lease of a job whose process has died or is shutting down. Requeue it if it is resumable."""
    leased = Job.objects.filter(id=job.id, status=Status.RUNNING, holder=job.holder)
    resumable, crashes = leased.filter(resumable=True, stop_requested=False), job.crashes + crashed
    if crashes < MOST_CRASHES:
        resumable.update(status=Status.QUEUED, note="Waiting to resume.", crashes=crashes)
    else:
        note = f"Its process died {crashes} times while it ran, perhaps for lack of memory. No worker will resume it."
        resumable.update(status=Status.FAILED, note=note, crashes=crashes, finished=timezone.now())
    leased.update(status=Status.INTERRUPTED, note="Its process ended before it was done.", finished=timezone.now())


def _lease() -> dict[str, Any]:
    where = {"host": socket.gethostname(), "pid": os.getpid()}
    return {"status": Status.RUNNING, "holder": secrets.token_hex(8), "heartbeat": timezone.now(), **where}
