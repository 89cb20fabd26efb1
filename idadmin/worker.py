"""The worker: takes queued jobs, schedules audits, and rechecks what was repaired."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from itertools import product

from django.conf import settings
from django.db import connection
from django.utils import timezone

from idadmin.config.stores import configs, get_store
from idadmin.findings import audits, triage
from idadmin.jobs import queue
from idadmin.jobs.models import Job
from idadmin.jobs.running import Run
from idadmin.repairs import approvals, recheck, references, rollback, stale_requests
from idadmin.repairs.batch import run as batch_run
from idadmin.repairs.batch import undo
from idadmin.repairs.models import BATCH_JOB, UNDO_JOB, Approval, Batch
from idadmin.stores import StoreConfig, StoreError
from idadmin.text.escape import visible

# Each kind runs one job at a time on each store. So no store waits for another, and no preview's search for an audit.
WORK: dict[str, Callable[[Run], None]] = {
    audits.KIND: audits.run_audit,
    references.KIND: references.run_search,
    rollback.KIND: rollback.run_selection,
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
    running: dict[threading.Thread, Run] = {}
    dispatcher = _start(_repeat, partial(start_jobs, running), POLL_SECONDS, stop)
    chores = [_start(_repeat, keep_schedule, SCHEDULE_SECONDS, stop), _start(_repeat, keep_house, HOUSE_SECONDS, stop)]
    chores.append(_start(_repeat, keep_requests, HOUSE_SECONDS, stop))
    for config, (span, every) in product(configs().values(), WATCHES):
        if config.writable:
            chores.append(_start(_repeat, partial(keep_watch, config, span), every.total_seconds(), stop))
    stop.wait()
    deadline = time.monotonic() + GRACE_SECONDS
    dispatcher.join(GRACE_SECONDS)
    for run in list(running.values()):
        run.hand_over()
    for thread in [*running, *chores]:
        thread.join(max(0, deadline - time.monotonic()))


def start_jobs(running: dict[threading.Thread, Run]) -> None:
    for thread in [thread for thread in running if not thread.is_alive()]:
        del running[thread]
    while job := queue.claim(list(configs()), WORK, busy=[(run.job.kind, run.job.store) for run in running.values()]):
        run = Run(job)
        running[_start(_execute, run)] = run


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
    Job.objects.filter(kind__in=[references.KIND, rollback.KIND], created__lt=old).delete()


def keep_requests() -> None:
    stale_requests.end_stale(approvals.outstanding())
    connection.close()


def keep_watch(config: StoreConfig, span: timedelta) -> None:
    try:
        if (store := get_store(config.name)).has_repairs:
            recheck.recheck_repairs(store, span)
    except StoreError as error:
        log.warning("Not all repairs of %s were rechecked. %s", config.name, visible(str(error)))
    finally:
        connection.close()  # Or each store would hold two idle connections to the state.


def _start(target: Callable[..., None], *args: object) -> threading.Thread:
    thread = threading.Thread(target=target, args=args, daemon=True)
    thread.start()
    return thread


def _execute(run: Run) -> None:
    try:
        job = run.execute(WORK[run.job.kind])
        log.info("The %s is %s. %s", job, job.status, job.note)
    except Exception:
        log.exception("The worker met an error, and goes on")
    finally:
        connection.close()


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
