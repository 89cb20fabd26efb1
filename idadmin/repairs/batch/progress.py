"""How far a batch is."""

from django.db.models import Count, Max, QuerySet

from idadmin.findings.models import Status
from idadmin.jobs import queue
from idadmin.jobs.models import Job
from idadmin.repairs.models import Batch, Item
from idadmin.stores.base import Store

KIND = "batch"
UNDO_KIND = "batch undo"


def under_way(store: str, selection: str) -> Batch | None:
    """The batch of this selection that was started and has not ended. It may be running, or its process dead."""
    waiting = Job.objects.filter(kind=KIND, store=store, status__in=Job.OPEN)
    return Batch.objects.filter(id__in=waiting.values("subject"), selection=selection).first()


def job_of(batch: Batch) -> Job | None:
    return queue.jobs_of(KIND, batch.store, batch.id).first()


def undo_job(store: str, batch_id: str) -> Job | None:
    return queue.jobs_of(UNDO_KIND, store, batch_id).first()


def unfinished(batch: Batch) -> QuerySet[Item]:
    return batch.items.filter(outcome__in=[Item.Outcome.PENDING, Item.Outcome.FAILED]).order_by("id")


def has_work_left(batch: Batch) -> bool:
    """A job that was cut short may have done every repair, but not the search for references that follows them."""
    job = job_of(batch)
    return unfinished(batch).exists() or bool(job and job.status != Job.Status.DONE)


def is_undone(batch: Batch) -> bool:
    job = undo_job(batch.store, batch.id)
    return bool(job and (job.status in Job.OPEN or batch.items.filter(outcome=Item.Outcome.UNDONE).exists()))


def is_busy(batch: Batch) -> bool:
    return any(job and job.is_open for job in (job_of(batch), undo_job(batch.store, batch.id)))


def regressed(batch: Batch) -> QuerySet[Item]:
    return batch.items.filter(outcome=Item.Outcome.REPAIRED, finding__status=Status.REGRESSED)


def tally(batch: Batch, by: str = "outcome") -> dict[str, int]:
    """How many items have each outcome, or each rule."""
    return dict(batch.items.values_list(by).annotate(Count("id")).order_by(by))


def follow_up(store: Store, batch: Batch) -> list[str]:
    """Return the follow-up steps of one sample repair for each (rule, needs)."""
    sorts = (
        batch.items.filter(outcome=Item.Outcome.REPAIRED).order_by().values("rule", "needs").annotate(one=Max("entry"))
    )
    entries = [entry for id in sorted(sort["one"] for sort in sorts) for entry in store.journal.entries(id=id)]
    return list(dict.fromkeys(line for entry in entries for line in entry.follow_up))
