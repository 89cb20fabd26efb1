"""The worker: takes queued jobs, schedules audits, and rechecks what was repaired."""

import logging
import threading
from collections.abc import Callable
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db import connection
from django.utils import timezone

from idadmin.config.stores import configs, get_store
from idadmin.findings import audits, triage
from idadmin.jobs import queue
from idadmin.jobs.models import Job
from idadmin.jobs.running import Run
from idadmin.repairs import recheck, references
from idadmin.repairs.batch import run as batch_run
from idadmin.repairs.batch import undo
from idadmin.repairs.models import BATCH_JOB, UNDO_JOB, Approval, Batch
from idadmin.stores import StoreError
from idadmin.text.escape import visible

# Each kind has a thread of its own, so that a long audit never keeps a preview waiting for its search.
WORK: dict[str, Callable[[Run], None]] = {
    audits.KIND: audits.run_audit,
    references.KIND: references.run_search,
    BATCH_JOB: batch_run.run_batch,
    UNDO_JOB: undo.run_batch_undo,
}
POLL_SECONDS = 0.25
SCHEDULE_SECONDS = 1
HOUSE_SECONDS = 30
ERROR_SECONDS = 5
# How far back, and how often. A faulty writer mostly strikes again soon, and a whole day's addresses are real work.
WATCHES = ((timedelta(minutes=15), timedelta(seconds=20)), (recheck.WATCH, timedelta(minutes=10)))
KEEP_PREVIEWS = timedelta(days=7)
GRACE_SECONDS = 10

log = logging.getLogger(__name__)


def work(stop: threading.Event) -> None:
    """Work until `stop` is set. Running jobs then end at their next step, and resumable ones are queued again."""
    running: dict[str, Run] = {}
    chores: list[tuple[Callable[[], None], float]] = [
        *((partial(take_job, kind, running), POLL_SECONDS) for kind in WORK),
        *((partial(keep_watch, span), every.total_seconds()) for span, every in WATCHES),
        (keep_schedule, SCHEDULE_SECONDS),
        (keep_house, HOUSE_SECONDS),
    ]
    threads = [threading.Thread(target=_repeat, args=[*chore, stop], daemon=True) for chore in chores]
    for thread in threads:
        thread.start()
    stop.wait()
    for run in list(running.values()):
        run.hand_over()
    for thread in threads:
        thread.join(GRACE_SECONDS)


def take_job(kind: str, running: dict[str, Run]) -> None:
    if job := queue.claim(list(configs()), [kind]):
        running[kind] = Run(job)
        running[kind].execute(WORK[kind])
        log.info("The %s is %s. %s", job, job.status, job.note)


def keep_schedule() -> None:
    queue.reap()
    if settings.AUDIT_EVERY:
        for store in configs():
            audits.schedule(store, settings.AUDIT_EVERY, settings.AUDIT_THROTTLE)


def keep_house() -> None:
    triage.wake_expired()
    old = timezone.now() - KEEP_PREVIEWS
    Batch.objects.filter(started=None, created__lt=old).delete()
    Approval.objects.filter(asked_at__lt=old).delete()
    Job.objects.filter(kind=references.KIND, created__lt=old).delete()


def keep_watch(span: timedelta) -> None:
    for config in configs().values():
        try:
            if config.writable and (store := get_store(config.name)).has_repairs:
                recheck.recheck_repairs(store, span)
        except StoreError as error:
            log.warning("Not all repairs of %s were rechecked. %s", config.name, visible(str(error)))


def _repeat(chore: Callable[[], None], seconds: float, stop: threading.Event) -> None:
    while not stop.is_set():
        try:
            chore()
        except Exception:
            log.exception("The worker met an error, and goes on")
            connection.close()
            stop.wait(ERROR_SECONDS)
        stop.wait(seconds)
    connection.close()
