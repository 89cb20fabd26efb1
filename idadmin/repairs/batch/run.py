"""A batch's job: its items in order and a few at once, with their rechecks and the searches for references."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import asdict

from django.utils import timezone

from idadmin.accounts.roles import Actor
from idadmin.config.stores import get_store
from idadmin.findings.models import Finding, Status
from idadmin.jobs import queue
from idadmin.jobs.models import Job
from idadmin.jobs.running import Run, Stopped
from idadmin.repairs import after_commit, approvals, references, service
from idadmin.repairs.approvals import Consent
from idadmin.repairs.batch import outcomes
from idadmin.repairs.batch.item import Repairer, searched
from idadmin.repairs.models import BATCH_JOB, Batch, Item
from idadmin.repairs.references import Search
from idadmin.stores import BadInput, NothingToDo, Refused, Rejected, Store, StoreError
from idadmin.stores.pool_limit import POOL_SIZE
from idadmin.stores.types import Entry, Signature

AT_ONCE = POOL_SIZE - 1  # One connection is left for the rechecks.
SETTLE_SECONDS = 1
REST_PER_SETTLE = 10  # A recheck reads the ids of a whole concept, so a slow one is done less often.
TROUBLE = 5  # This many failures or regressions among the last WINDOW items stop a batch.
WINDOW = 50
SLOWEST_RATE = 0.001


def start(actor: Actor, store: Store, batch: Batch, consent: Consent, rate: float | None, here: bool = False) -> Job:
    """Start or resume a batch, at up to `rate` repairs a second. Resuming tries its failed items again."""
    if rate is not None and not SLOWEST_RATE <= rate < math.inf:
        raise BadInput(f"The rate must be a number above 0: at least {SLOWEST_RATE:g} repairs a second.")
    if batch.is_undone():
        raise Refused(f"{batch.id} was undone, so it cannot go on. Make a new batch.")
    if not batch.has_work_left():
        raise NothingToDo("The batch has no repair left to do.")
    signature = service.authorize(actor, store, consent._replace(subject=batch.id), batch.id)
    Batch.objects.filter(id=batch.id, started=None).update(started=timezone.now())
    params = {"signature": asdict(signature), "rate": rate}
    return queue.enqueue(BATCH_JOB, store.name, batch.id, by=actor.name, params=params, resumable=True, here=here)


def run_batch(run: Run) -> None:
    """Leaves as its result the `Leftovers` of its references."""
    BatchRun(run).perform()


class BatchRun:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.store = get_store(run.job.store)
        self.batch = Batch.objects.get(id=run.job.subject)
        self.signature = Signature(**run.job.params["signature"])
        self.running: dict[Future[Entry], Item] = {}
        self.unsettled: list[tuple[Item, Entry | None]] = []
        self.settled = time.monotonic()
        self.settling = 0.0  # How long the last one took.
        self.recent: deque[Item] = deque(maxlen=WINDOW)

    def perform(self) -> None:
        store = self.store
        outcomes.sync(store, self.batch)
        items = list(self.batch.unfinished())
        share = 0.15 if store.has_references else 0
        search = Search.run(store, {id for item in items for id in searched(store, item)}, self.run.part(0, share))
        repairer = Repairer(store, self.signature, items, self.batch.follow_writes)

        def start(item: Item) -> Future[Entry]:
            search.keep_up()
            return pool.submit(repairer.repair, item, search.of(searched(store, item)))

        with references.following(self.run, store, self._standing, self.run.part(1 - share, share)):
            try:
                with ThreadPoolExecutor(AT_ONCE, "batch") as pool:
                    self._repair_all(items, start, share)
            finally:
                self._collect()
                self._settle()
                with suppress(StoreError):  # It must not hide why the batch ended.
                    outcomes.sync(store, self.batch)
        if not self.batch.unfinished().filter(outcome=Item.Outcome.PENDING).exists():
            approvals.close(self.batch.id)

    def _standing(self) -> Iterable[Entry]:
        return (entry for entry in self.store.journal.all_entries(batch=self.batch.id) if not entry.undone)

    def _repair_all(self, items: list[Item], start: Callable[[Item], Future[Entry]], share: float) -> None:
        total = self.batch.items.count()
        interval = 1 / (self.run.job.params["rate"] or float("inf"))
        for done, item in enumerate(items, total - len(items)):
            self.run.report(share + (1 - 2 * share) * done / total, f"Repairing {done + 1:,} of {total:,}")
            started = time.monotonic()
            self.running[start(item)] = item
            self._wait_for_fewer_than(1 if interval else AT_ONCE)
            if done + 1 < total:
                self.run.pause(started + interval - time.monotonic())
        self._wait_for_fewer_than(1)

    def _is_wary(self) -> bool:
        """At the start and after a failure, the next repair waits to see how this one goes."""
        return not self.recent or any(item.outcome == Item.Outcome.FAILED for item in self.recent)

    def _wait_for_fewer_than(self, most: int) -> None:
        while len(self.running) >= (1 if self._is_wary() else most):
            wait(self.running, return_when=FIRST_COMPLETED)
            self._collect()
            failed = any(item.outcome == Item.Outcome.FAILED for item, _ in self.unsettled)
            rested = time.monotonic() - self.settled
            is_many = len(self.unsettled) >= after_commit.SETTLE_EVERY and rested > REST_PER_SETTLE * self.settling
            if failed or is_many or rested > SETTLE_SECONDS:
                self._settle()
                self._stop_if_troubled()

    def _collect(self) -> None:
        """Note the repairs that have ended."""
        for repair in [repair for repair in self.running if repair.done()]:
            item = self.running.pop(repair)
            try:
                entry = repair.result()
            except StoreError as error:
                is_skipped = isinstance(error, Refused) and not isinstance(error, Rejected)
                self._note(item, Item.Outcome.SKIPPED if is_skipped else Item.Outcome.FAILED, str(error))
            else:
                self._note(item, Item.Outcome.REPAIRED, entry=entry)

    def _note(self, item: Item, outcome: str, message: str = "", entry: Entry | None = None) -> None:
        item.outcome, item.message, item.entry = outcome, message, entry.id if entry else ""
        self.unsettled.append((item, entry))
        self.recent.append(item)

    def _settle(self) -> None:
        """Save outcomes and recheck addresses for several items at once. A crash before this loses nothing."""
        if not self.unsettled:
            return
        noted, self.unsettled = self.unsettled, []
        started = time.monotonic()
        outcomes.save(self.store, noted)
        self.settled = time.monotonic()
        self.settling = self.settled - started

    def _stop_if_troubled(self) -> None:
        failures = sum(item.outcome == Item.Outcome.FAILED for item in self.recent)
        repaired = [item.finding_id for item in self.recent if item.entry]
        statuses = Finding.objects.filter(id__in=repaired).values_list("status", flat=True)
        regressions = sum(status == Status.REGRESSED for status in statuses)
        if failures + regressions >= TROUBLE:
            raise Stopped(
                f"Stopped by itself: of the last {len(self.recent)} items, {failures} failed and {regressions} were "
                "broken again at once. Find the cause, then resume."
            )
