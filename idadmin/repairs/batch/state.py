"""How a batch stands, in a few words. That its job has ended does not say that its items went well."""

from typing import Literal, NamedTuple

from idadmin.jobs.models import Job
from idadmin.repairs.models import Batch, Item

Outcome = Item.Outcome


class State(NamedTuple):
    label: str
    look: Literal["success", "info", "warning", "error", ""]


def state_of(batch: Batch) -> State:
    job, undo_job, tally = batch.job, batch.undo_job, batch.tally()
    if undo_job and undo_job.is_open:
        return State("being undone", "info")
    if job and job.is_open:
        return State("under way", "info")
    if Outcome.UNDONE in tally:
        return State("partly undone", "warning") if Outcome.REPAIRED in tally else State("undone", "")
    if job is None and set(tally) <= {Outcome.PENDING}:
        return State("not started", "")
    if job and job.state != Job.Status.DONE:
        return State(job.state, "error" if job.state == Job.Status.FAILED or Outcome.FAILED in tally else "warning")
    counts = {outcome: tally.get(outcome, 0) for outcome in (Outcome.FAILED, Outcome.PENDING, Outcome.SKIPPED)}
    missed = [
        f"{count:,} {what}" for what, count in (counts | {"broken again": batch.regressed().count()}).items() if count
    ]
    if missed:
        return State(f"ended with {', '.join(missed)}", "error" if Outcome.FAILED in tally else "warning")
    return State("done", "success")
