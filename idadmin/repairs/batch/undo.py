"""Undoes a batch from the journal alone: newest first and a few at once, going on past refusals."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial

from idadmin.accounts.roles import Actor
from idadmin.config.stores import get_store
from idadmin.identity.digest import digest_id
from idadmin.jobs import queue
from idadmin.jobs.models import Job
from idadmin.jobs.running import Run
from idadmin.repairs import after_commit, approvals, references, service
from idadmin.repairs.batch import outcomes
from idadmin.repairs.batch.addresses import Addresses
from idadmin.repairs.batch.runner import SEARCH_SHARE, Runner, Task
from idadmin.repairs.models import BATCH_JOB, UNDO_JOB, Batch
from idadmin.stores import NotFound, NothingToDo, Refused, Store, StoreError, Unavailable
from idadmin.stores.types import Entry, Signature, Undo
from idadmin.text.phrases import counted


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
        return f"Undo the {counted(len(self.entries), 'repair')} of {self.batch}, newest first. A node {later}."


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
    UndoRun(run).perform()


class UndoRun(Runner[Entry]):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.store = store = get_store(run.job.store)
        self.batch, self.signature = run.job.subject, Signature(**run.job.params["signature"])
        repairs = store.journal.all_entries(batch=self.batch)
        self.entries = [entry for entry in repairs if not entry.undone and entry.seq <= run.job.params["newest"]]
        self.nodes = Addresses(entry.addresses for entry in self.entries)
        self.refused: dict[str, str] = {}
        self.outage: Unavailable | None = None
        run.job.result = {"undone": self._catch_up(), "refused": []}
        self.share = SEARCH_SHARE if store.has_references else 0
        ids = {entry.address for entry in self.entries if entry.old_ids}
        self.search = references.Search.run(store, ids, run.part(0, self.share))

    def perform(self) -> None:
        undos = partial(self.store.journal.all_entries, undoing=self.batch)
        with references.following(self.run, self.store, undos, self.run.part(1 - self.share, self.share)):
            try:
                self.apply_all(self.entries)
            finally:
                self.run.job.result["refused"] = [
                    {"entry": entry.id, "address": entry.address, "message": self.refused[entry.id]}
                    for entry in self.entries
                    if entry.id in self.refused
                ]
                with suppress(StoreError):  # It must not hide why the undo ended.
                    self.run.job.result["undone"] = self._catch_up()

    def start(self, number: int, item: Entry) -> Task:
        total = len(self.entries)
        self.run.report(self.share + (1 - 2 * self.share) * number / total, f"Undoing {number + 1:,} of {total:,}")
        self.search.keep_up()
        found = self.search.of([item.address])
        request = Undo(item.id, self.run.job.params["keep_later"], found, shown=False)
        locks = self.nodes.changed_by(item.addresses, {each.address for each in found if each.exact})
        undo = partial(service.apply_item, self.store, request, self.signature, addresses=locks)
        return Task(locks, undo, is_ordered=True)

    def note(self, item: Entry, result: Entry | StoreError) -> None:
        if isinstance(result, Entry):
            self.run.job.result["undone"] += 1
        elif isinstance(result, Unavailable):
            self.outage = self.outage or result
        else:
            self.refused[item.id] = str(result)

    def save(self, noted: Sequence[tuple[Entry, Entry | None]]) -> None:
        try:
            after_commit.after_undo(self.store, [undo for _, undo in noted if undo])
        except StoreError:
            self.stop_if_troubled()  # An outage's own message may say that a commit is in doubt.
            raise

    def has_failure(self) -> bool:
        return self.outage is not None

    def stop_if_troubled(self) -> None:
        if self.outage:
            raise self.outage

    def _catch_up(self) -> int:
        """Sync the batch's outcomes, if this installation has them, and return how many undos the job has journaled."""
        if batch := Batch.objects.filter(id=self.batch, store=self.store.name).first():
            outcomes.sync(self.store, batch)
        return sum(1 for _ in self.store.journal.all_entries(batch=self.signature.batch or ""))
