"""Undoes a batch from the journal alone: newest first, going on past refusals."""

from contextlib import suppress
from dataclasses import asdict, dataclass

from idadmin.accounts.roles import Actor
from idadmin.config.stores import get_store
from idadmin.identity.digest import digest_id
from idadmin.jobs import queue
from idadmin.jobs.models import Job
from idadmin.jobs.running import Run, Watcher
from idadmin.repairs import after_commit, approvals, references, service
from idadmin.repairs.batch import outcomes
from idadmin.repairs.models import BATCH_JOB, UNDO_JOB, Batch
from idadmin.stores import NotFound, NothingToDo, Refused, Store, StoreError, Unavailable
from idadmin.stores.types import Entry, Signature, Undo


@dataclass(frozen=True)
class BatchUndo:
    id: str
    batch: str
    keep_later: bool
    entries: list[Entry]  # The repairs that still stand, newest first.

    @property
    def sentence(self) -> str:
        if not self.entries:
            return f"Every repair of {self.batch} is undone. Finish the search for references that was cut short."
        later = "keeps its later writes" if self.keep_later else "that was written since is refused and listed"
        return f"Undo the {len(self.entries):,} repairs of {self.batch}, newest first. A node {later}."


def preview(store: Store, batch: str, keep_later: bool = False) -> BatchUndo:
    entries = [entry for entry in store.journal.all_entries(batch=batch) if entry.is_repair]
    if not entries:
        raise NotFound(f"The journal has no repair of {batch}.")
    standing, job = [entry for entry in entries if not entry.undone], queue.jobs_of(UNDO_JOB, store.name, batch).first()
    if not (standing or (store.has_references and job and job.status != Job.Status.DONE)):
        raise NothingToDo(f"Every repair of {batch} is undone already.")
    id_ = digest_id("undo", store.name, batch, keep_later, [entry.id for entry in standing])
    return BatchUndo(id_, batch, keep_later, standing)


def start(actor: Actor, store: Store, plan: BatchUndo, consent: approvals.Consent, here: bool = False) -> Job:
    if plan.id != consent.subject:
        raise Refused(f"The repairs of {plan.batch} have changed since the preview, so nothing was undone.")
    signature = service.authorize(actor, store, consent, plan.id)
    queue.reap()
    if repairing := queue.jobs_of(BATCH_JOB, store.name, plan.batch).filter(status__in=Job.OPEN).first():
        if repairing.status == Job.Status.RUNNING:
            raise Refused(f"{plan.batch} is still running. Stop it first.")
        queue.stop(repairing, actor.name)
    approvals.close(plan.id)
    newest = max((entry.seq for entry in plan.entries), default=0)
    params = {"signature": asdict(signature), "keep_later": plan.keep_later, "newest": newest}
    return queue.enqueue(UNDO_JOB, store.name, plan.batch, by=actor.name, params=params, resumable=True, here=here)


def run_batch_undo(run: Run) -> None:
    """Leaves as its result how many were `undone`, those that were `refused`, and the `Leftovers` of references."""
    store, batch, signature = get_store(run.job.store), run.job.subject, Signature(**run.job.params["signature"])
    entries = [e for e in store.journal.all_entries(batch=batch) if not e.undone and e.seq <= run.job.params["newest"]]
    run.job.result = {"undone": _catch_up(store, batch, signature), "refused": []}
    share = 0.15 if store.has_references else 0
    search = references.Search.run(store, {entry.address for entry in entries if entry.old_ids}, run.part(0, share))
    with references.following(run, store, lambda: store.journal.all_entries(undoing=batch), run.part(1 - share, share)):
        try:
            _undo_all(run, store, entries, search, signature, run.part(share, 1 - 2 * share))
        finally:
            with suppress(StoreError):  # It must not hide why the undo ended.
                run.job.result["undone"] = _catch_up(store, batch, signature)


def _undo_all(
    run: Run, store: Store, entries: list[Entry], search: references.Search, signature: Signature, report: Watcher
) -> None:
    result = run.job.result
    unsettled: list[Entry] = []
    try:
        for done, entry in enumerate(entries):
            report(done / len(entries), f"Undoing {done + 1:,} of {len(entries):,}")
            search.keep_up()
            request = Undo(entry.id, run.job.params["keep_later"], search.of([entry.address]))
            try:
                unsettled.append(service.apply_item(store, request, signature))
                result["undone"] += 1
            except Unavailable:
                raise
            except StoreError as error:
                result["refused"].append({"entry": entry.id, "address": entry.address, "message": str(error)})
            if len(unsettled) >= after_commit.SETTLE_EVERY:
                settling, unsettled = unsettled, []
                after_commit.after_undo(store, settling)
    finally:
        after_commit.after_undo(store, unsettled)


def _catch_up(store: Store, batch_id: str, signature: Signature) -> int:
    """Sync the batch's outcomes, if this installation has them, and return how many undos this job has journaled."""
    if batch := Batch.objects.filter(id=batch_id, store=store.name).first():
        outcomes.sync(store, batch)
    return sum(1 for _ in store.journal.all_entries(batch=signature.batch or ""))
