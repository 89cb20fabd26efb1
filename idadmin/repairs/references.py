"""Searches for the rows that name an old id. A search reads every payload, so it is a job."""

from collections.abc import Collection, Sequence
from datetime import timedelta

from django.utils import timezone

from idadmin.configured import get_store
from idadmin.jobs import queue
from idadmin.jobs.models import Job
from idadmin.jobs.running import Run
from idadmin.stores.base import Store
from idadmin.stores.plans import Entry, Plan, Reference

KIND = "references"
FRESH = timedelta(minutes=15)


def search_before(store: str, plan: Plan, by: str, here: bool = False) -> Job:
    """The search that this plan needs. A page shares a recent one; a command always makes its own."""
    recent = None if here else latest_before(store, plan.id)
    if recent and (recent.is_open or recent.status == Job.Status.DONE) and timezone.now() - recent.created < FRESH:
        return recent
    return _start(store, plan.id, plan.sought, by, here)


def latest_before(store: str, plan_id: str) -> Job | None:
    return queue.jobs_of(KIND, store, plan_id).first()


def search_after(store: str, entry: Entry, here: bool = False) -> Job:
    """Look once more, for what a repair left or a writer has added since."""
    return _start(store, f"after {entry.id}", entry.sought, entry.by, here)


def latest_after(store: str, entry_id: str) -> Job | None:
    return queue.jobs_of(KIND, store, f"after {entry_id}").first()


def found_by(job: Job) -> tuple[Reference, ...]:
    return tuple(Reference(*fields) for fields in job.result["references"])


def run_search(run: Run) -> None:
    run.job.result = {"references": search(run, get_store(run.job.store), run.job.params["sought"])}


def search(run: Run, store: Store, sought: Collection[str], start: float = 0, share: float = 1) -> list[Reference]:
    """Search as the `share` of a job that begins at `start`."""
    found: list[Reference] = []
    for piece in store.find_references(sought) if sought else ():
        found += piece.found
        run.report(start + share * piece.progress, "Searching for references")
    return found


def _start(store: str, subject: str, sought: Sequence[str], by: str, here: bool) -> Job:
    return queue.enqueue(KIND, store, subject, by=by, params={"sought": list(sought)}, resumable=not here, here=here)
