"""A batch's job: its items in order and a few at once, with their rechecks and the searches for references."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict

from django.utils import timezone

from idadmin.accounts.roles import Actor
from idadmin.config.stores import get_store
from idadmin.findings.models import Finding, Status
from idadmin.jobs import queue
from idadmin.jobs.models import Job
from idadmin.jobs.running import Run, Stopped
from idadmin.repairs import approvals, references, service
from idadmin.repairs.approvals import Consent
from idadmin.repairs.batch import outcomes
from idadmin.repairs.batch.item import Repairer, searched
from idadmin.repairs.batch.runner import SEARCH_SHARE, Runner, Task
from idadmin.repairs.models import BATCH_JOB, Batch, Item
from idadmin.repairs.references import Search
from idadmin.stores import NothingToDo, Refused, Rejected, Store, StoreError
from idadmin.stores.types import Entry, Signature

TROUBLE = 5  # This many failures or regressions among the last WINDOW items stop a batch.
WINDOW = 50


def start(actor: Actor, store: Store, batch: Batch, consent: Consent, rate: float | None, here: bool = False) -> Job:
    """Start or resume a batch, at up to `rate` repairs a second. Resuming tries its failed items again."""
    approvals.check_rate(rate)
    if batch.is_undone():
        raise Refused(f"{batch.id} was undone, so it cannot go on. Make a new batch.")
    if not batch.has_work_left():
        raise NothingToDo("The batch has no repair left to do.")
    signature = service.authorize(actor, store, consent._replace(subject=batch.id, rate=rate), batch.id)
    Batch.objects.filter(id=batch.id, started=None).update(started=timezone.now())
    params = {"signature": asdict(signature), "rate": rate}
    return queue.enqueue(BATCH_JOB, store.name, batch.id, by=actor.name, params=params, resumable=True, here=here)


def run_batch(run: Run) -> None:
    """Leaves as its result the `Leftovers` of its references."""
    BatchRun(run).perform()


class BatchRun(Runner[Item]):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.store = store = get_store(run.job.store)
        self.batch = Batch.objects.get(id=run.job.subject)
        self.recent: deque[Item] = deque(maxlen=WINDOW)
        outcomes.sync(store, self.batch)
        self.items, self.total = list(self.batch.unfinished()), self.batch.items.count()
        ids = {id for item in self.items for id in searched(store, item)}
        self.share = SEARCH_SHARE if ids else 0
        self.search = Search.run(store, ids, run.part(0, self.share))
        self.repairer = Repairer(store, Signature(**run.job.params["signature"]), self.items, self.batch.follow_writes)

    def perform(self) -> None:
        with references.following(self.run, self.store, self._standing, self.run.part(1 - self.share, self.share)):
            try:
                self.apply_all(self.items, interval=1 / (self.run.job.params["rate"] or math.inf))
            finally:
                with suppress(StoreError):  # It must not hide why the batch ended.
                    outcomes.sync(self.store, self.batch)
        if not self.batch.unfinished().filter(outcome=Item.Outcome.PENDING).exists():
            approvals.close(self.batch.id)

    def _standing(self) -> Iterable[Entry]:
        return (entry for entry in self.store.journal.all_entries(batch=self.batch.id) if not entry.undone)

    def start(self, number: int, item: Item) -> Task:
        done, share = self.total - len(self.items) + number, self.share
        self.run.report(share + (1 - 2 * share) * done / self.total, f"Repairing {done + 1:,} of {self.total:,}")
        self.search.keep_up()
        return self.repairer.task(item, self.search.of(searched(self.store, item)))

    def note(self, item: Item, result: Entry | StoreError) -> None:
        if isinstance(result, Entry):
            item.outcome, item.message, item.entry = Item.Outcome.REPAIRED, "", result.id
        else:
            is_skipped = isinstance(result, Refused) and not isinstance(result, Rejected)
            outcome = Item.Outcome.SKIPPED if is_skipped else Item.Outcome.FAILED
            item.outcome, item.message, item.entry = outcome, str(result), ""
        self.recent.append(item)

    def save(self, noted: Sequence[tuple[Item, Entry | None]]) -> None:
        outcomes.save(self.store, noted)

    def has_failure(self) -> bool:
        return any(item.outcome == Item.Outcome.FAILED for item in self.recent)

    def stop_if_troubled(self) -> None:
        failures = sum(item.outcome == Item.Outcome.FAILED for item in self.recent)
        repaired = [item.finding_id for item in self.recent if item.entry and item.finding_id]
        statuses = Finding.objects.filter(id__in=repaired).values_list("status", flat=True)
        regressions = sum(status == Status.REGRESSED for status in statuses)
        if failures + regressions >= TROUBLE:
            raise Stopped(
                f"Stopped by itself: of the last {len(self.recent)} items, {failures} failed and {regressions} were "
                "broken again at once. Find the cause, then resume."
            )
