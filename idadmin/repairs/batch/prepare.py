"""Fixes a batch's list, and starts or resumes its job."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import asdict
from itertools import count

from django.db import transaction
from django.db.models import Count, Max, QuerySet
from django.utils import timezone

from idadmin.config.stores import get_store
from idadmin.findings.inbox import Selection
from idadmin.findings.models import ACTIVE, Finding, Status
from idadmin.findings.writes import in_chunks
from idadmin.identity.digest import digest_id
from idadmin.jobs import queue
from idadmin.jobs.models import Job
from idadmin.repairs import approvals
from idadmin.repairs.models import Batch, Item
from idadmin.stores.base import Store
from idadmin.stores.errors import BadInput, NothingToDo, Refused
from idadmin.stores.types.faults import BATCH_NEEDS
from idadmin.stores.types.plans import FOLLOWS_WRITES
from idadmin.text.phrases import counted

KIND = "batch"
UNDO_KIND = "batch undo"
SLOWEST_RATE = 0.001
FIXED = ("rule", "place", "address", "keys", "target", "content_from", "content_stamp", "needs")


def prepare(
    store: str,
    selection: Selection,
    by: str,
    accept: Collection[str] = (),
    limit: int | None = None,
    follow_writes: bool = False,
) -> Batch:
    """Take the safe findings, and those whose every need is accepted. The same list gives the same batch."""
    if unknown := sorted(set(accept) - set(BATCH_NEEDS)):
        raise Refused(f"A batch cannot accept {', '.join(unknown)}. It can accept: {', '.join(BATCH_NEEDS)}.")
    taken: list[Item] = []
    exceptions: Counter[str] = Counter()
    for chunk in in_chunks(selection.findings().filter(store=store, status__in=ACTIVE)):
        for finding in chunk:
            if exception := _exception(finding, accept) or ("past the limit" if len(taken) == limit else ""):
                exceptions[exception] += 1
            else:
                taken.append(Item(finding_id=finding.id, **{name: getattr(finding, name) for name in FIXED}))
    taken.sort(key=lambda item: (item.place, item.address))
    fixed = [name for name in FIXED if not (follow_writes and name == "content_stamp")]
    contents = digest_id("list", store, follow_writes, [[getattr(item, name) for name in fixed] for item in taken])
    id_ = _unused_id(get_store(store), contents)
    words = describe(selection, accept, limit, follow_writes)
    fields = {"selection": words, "exceptions": dict(exceptions.most_common()), "follow_writes": follow_writes}
    with transaction.atomic():
        batch, created = Batch.objects.update_or_create(
            fields | {"by": by, "created": timezone.now()},
            id=id_,
            store=store,
            contents=contents,
        )
        if created:
            for item in taken:
                item.batch = batch
            Item.objects.bulk_create(taken, batch_size=500)
    return batch


def _unused_id(store: Store, contents: str) -> str:
    """The same list may have run before, also from an installation whose state this one does not have."""
    ids = (digest_id("batch", contents, earlier) for earlier in count())
    unstarted = (id_ for id_ in ids if not Batch.objects.filter(id=id_).exclude(started=None).exists())
    return next(id_ for id_ in unstarted if not (store.has_repairs and store.journal.entries(batch=id_, limit=1)))


def sentence(batch: Batch) -> str:
    words = f"Repair {counted(batch.items.count(), 'node')} in {batch.store}, each in a transaction of its own."
    return f"{words} {FOLLOWS_WRITES}" if batch.follow_writes else words


def describe(selection: Selection, accept: Collection[str], limit: int | None, follow_writes: bool = False) -> str:
    terms = {
        "rule": ", ".join(sorted(selection.rule)),
        "prefix": selection.prefix,
        "folder": selection.folder,
        "status": "" if selection.status == ACTIVE else ", ".join(selection.status),
        "changed since": selection.since and f"{selection.since:%F %R}",
        "accepting": ", ".join(sorted(accept)),
        "at most": limit,
        "following": "writes" if follow_writes else "",
    }
    picked = f"{len(selection.ids):,} chosen findings" if selection.ids else "safe findings"
    return "; ".join([picked, *(f"{name} {value}" for name, value in terms.items() if value)])


def start(
    store: Store,
    batch: Batch,
    by: str,
    reason: str,
    rate: float | None = None,
    override: bool = False,
    here: bool = False,
) -> Job:
    """Start or resume a batch, at up to `rate` repairs a second. Resuming tries its failed items again."""
    if rate is not None and not SLOWEST_RATE <= rate < math.inf:
        raise BadInput(f"The rate must be a number above 0: at least {SLOWEST_RATE:g} repairs a second.")
    if is_undone(batch):
        raise Refused(f"{batch.id} was undone, so it cannot go on. Make a new batch.")
    if not has_work_left(batch):
        raise NothingToDo("The batch has no repair left to do.")
    signature = approvals.sign(batch.store, batch.id, by, reason, override, batch=batch.id)
    store.engine.require_ready()
    Batch.objects.filter(id=batch.id, started=None).update(started=timezone.now())
    params = {"signature": asdict(signature), "rate": rate}
    return queue.enqueue(KIND, batch.store, batch.id, by=by, params=params, resumable=True, here=here)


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


def aftercare(batch: Batch) -> list[str]:
    """What one repair of each sort asks the operator to do. Its fellows ask the like for their own nodes."""
    sorts = (
        batch.items.filter(outcome=Item.Outcome.REPAIRED).order_by().values("rule", "needs").annotate(one=Max("entry"))
    )
    engine = get_store(batch.store).engine
    entries = [entry for id in sorted(sort["one"] for sort in sorts) for entry in engine.entries(id=id)]
    return list(dict.fromkeys(line for entry in entries for line in entry.aftercare))


def _exception(finding: Finding, accept: Collection[str]) -> str:
    """Why a batch leaves this finding out, if it does."""
    if not finding.repairable:
        return "refused for repair" if finding.refusal else "no repair exists"
    if needs := [need for need in finding.needs if need not in accept]:
        return f"yours to judge: {', '.join(needs)}"
    if "tenant" in finding.needs and len(finding.keys) > 1:
        return "a tenant's prefix, and another id with the same target"
    return ""
