"""Searches for the rows that name an old id. A search reads every payload, so a page leaves it to a job."""

from collections.abc import Collection, Sequence
from datetime import timedelta

from django.utils import timezone

from idadmin.configured import get_store
from idadmin.jobs import queue
from idadmin.jobs.models import Job
from idadmin.jobs.running import Run, Watcher
from idadmin.stores.base import Store
from idadmin.stores.plans import Entry, Plan, Reference

KIND = "references"
FRESH = timedelta(minutes=15)
RETRY_AFTER = timedelta(seconds=10)  # Long enough for a page to show the failure instead of searching again.


def search(store: Store, sought: Collection[str], report: Watcher) -> tuple[Reference, ...]:
    found: list[Reference] = []
    for piece in store.find_references(sought) if sought else ():
        found += piece.found
        report(piece.progress, "Searching for references")
    return tuple(found)


def search_before(store: str, plan: Plan, by: str) -> Job:
    """The job that searches for this plan. Previews share a recent one."""
    last = latest_before(store, plan.id)
    if last and last.finished and timezone.now() - last.finished < (FRESH if last.result else RETRY_AFTER):
        return last
    return _start(store, plan.id, plan.sought, by)


def latest_before(store: str, plan_id: str) -> Job | None:
    return queue.jobs_of(KIND, store, plan_id).first()


def search_after(store: str, entry: Entry) -> Job:
    """Look once more, for what a repair left or a writer has added since."""
    return _start(store, f"after {entry.id}", entry.sought, entry.by)


def latest_after(store: str, entry_id: str) -> Job | None:
    return queue.jobs_of(KIND, store, f"after {entry_id}").first()


def found_by(job: Job | None) -> tuple[Reference, ...] | None:
    """None unless the job ran to its end."""
    if job is None or job.status != Job.Status.DONE:
        return None
    return tuple(Reference(*fields) for fields in job.result["references"])


def run_search(run: Run) -> None:
    run.job.result = {"references": search(get_store(run.job.store), run.job.params["sought"], run.report)}


def _start(store: str, subject: str, sought: Sequence[str], by: str) -> Job:
    return queue.enqueue(KIND, store, subject, by=by, params={"sought": list(sought)}, resumable=True)
