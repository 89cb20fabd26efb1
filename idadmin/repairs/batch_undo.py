"""Undoes a batch from the journal alone: newest first, going on past refusals."""

from contextlib import suppress
from dataclasses import asdict, dataclass

from idadmin.configured import get_store
from idadmin.identity.digest import digest_id
from idadmin.jobs import queue
from idadmin.jobs.models import Job
from idadmin.jobs.running import Run
from idadmin.repairs import aftermath, approvals, batches
from idadmin.repairs.models import Item
from idadmin.stores.base import Store
from idadmin.stores.errors import NotFound, NothingToDo, Refused, StoreError, Unavailable
from idadmin.stores.plans import Entry, Signature, Undo


@dataclass(frozen=True)
class BatchUndo:
    id: str
    batch: str
    keep_later: bool
    entries: list[Entry]  # The repairs that still stand, newest first.

    @property
    def sentence(self) -> str:
        later = "keeps its later writes" if self.keep_later else "that was written since is refused and listed"
        return f"Undo the {len(self.entries):,} repairs of {self.batch}, newest first. A node {later}."


def preview(store: Store, batch: str, keep_later: bool = False) -> BatchUndo:
    entries = [entry for entry in store.engine.all_entries(batch=batch) if entry.is_repair]
    if not entries:
        raise NotFound(f"The journal has no repair of {batch}.")
    if not (standing := [entry for entry in entries if not entry.undone]):
        raise NothingToDo(f"Every repair of {batch} is undone already.")
    id_ = digest_id("undo", store.name, batch, keep_later, [entry.id for entry in standing])
    return BatchUndo(id_, batch, keep_later, standing)


def start(store: Store, plan: BatchUndo, by: str, reason: str, override: bool = False, here: bool = False) -> Job:
    signature = approvals.sign(store.name, plan.id, by, reason, override, batch=plan.id)
    store.engine.require_ready()
    queue.reap()
    if repairing := queue.jobs_of(batches.KIND, store.name, plan.batch).filter(status__in=Job.OPEN).first():
        if repairing.status == Job.Status.RUNNING:
            raise Refused(f"{plan.batch} is still running. Stop it first.")
        queue.stop(repairing, by)
    approvals.close(plan.id)
    params = {"signature": asdict(signature), "keep_later": plan.keep_later, "newest": plan.entries[0].seq}
    return queue.enqueue(batches.UNDO_KIND, store.name, plan.batch, by=by, params=params, resumable=True, here=here)


def run_batch_undo(run: Run) -> None:
    """Leaves as its result how many were `undone`, and the entry, address and message of each that was `refused`."""
    store, params = get_store(run.job.store), run.job.params
    signature = Signature(**params["signature"])
    entries = [e for e in store.engine.all_entries(batch=run.job.subject) if e.is_repair and e.seq <= params["newest"]]
    run.job.result = {"undone": _catch_up(store, run.job.subject, signature), "refused": []}
    result = run.job.result
    unsettled: list[Entry] = []
    try:
        for done, entry in enumerate(entries):
            run.report(done / len(entries), f"Undoing {done + 1:,} of {len(entries):,}")
            try:
                if not entry.undone:
                    unsettled.append(store.engine.apply(Undo(entry.id, params["keep_later"]), None, signature).entry)
                    aftermath.announce(store.name, unsettled[-1])
                    result["undone"] += 1
            except Unavailable:
                raise
            except StoreError as error:
                result["refused"].append({"entry": entry.id, "address": entry.address, "message": str(error)})
            if len(unsettled) >= aftermath.SETTLE_EVERY:
                settling, unsettled = unsettled, []
                aftermath.after_undo(store, settling)
    finally:
        aftermath.after_undo(store, unsettled)
        with suppress(StoreError):  # It must not hide why the undo ended.
            result["undone"] = _catch_up(store, run.job.subject, signature)


def _catch_up(store: Store, batch: str, signature: Signature) -> int:
    """Note the undos whose note a crash or an interrupt cut short, and return how many this undo has journaled."""
    standing = set(Item.objects.filter(batch=batch, outcome=Item.Outcome.REPAIRED).values_list("entry", flat=True))
    unnoted = [repair for repair in store.engine.all_entries(batch=batch) if repair.undone and repair.id in standing]
    aftermath.after_undo(store, [undo for repair in unnoted for undo in store.engine.entries(id=repair.undone_by)])
    return sum(1 for _ in store.engine.all_entries(batch=signature.batch))
