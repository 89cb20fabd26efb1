"""Runs one claimed job, with a heartbeat that also carries its progress."""

import logging
import threading
from collections.abc import Callable

from django.db import DatabaseError, connection
from django.utils import timezone

from idadmin.jobs.models import Job
from idadmin.jobs.queue import abandon
from idadmin.stores import StoreError

BEAT_SECONDS = 0.5

log = logging.getLogger(__name__)
Watcher = Callable[[float, str], None]


class Stopped(Exception):
    """Ends a job early, keeping what it has done. The message says why."""


class Run:
    """The handle through which a job's work reports and is stopped. The work leaves its result in `job.result`."""

    def __init__(self, job: Job, watcher: Watcher | None = None) -> None:
        self.job = job
        self._watcher = watcher
        self._stopping = threading.Event()
        self._handing_over = False
        self._leased = Job.objects.filter(id=job.id, holder=job.holder, status=Job.Status.RUNNING)

    def report(self, progress: float, note: str) -> None:
        """Record progress, and raise Stopped if a stop was requested."""
        self.job.progress, self.job.note = progress, note
        if self._watcher:
            self._watcher(progress, note)
        self.pause(0)

    def part(self, start: float, share: float) -> Watcher:
        """Return a `report` for the share of the work that begins at `start`."""
        return lambda done, note: self.report(start + share * done, note)

    def pause(self, seconds: float) -> None:
        if self._stopping.wait(seconds):
            raise Stopped("Stopped on request.")

    def hand_over(self) -> None:
        """Stop at the next step and release the lease, because this process is shutting down."""
        self._handing_over = True
        self._stopping.set()

    def execute(self, work: Callable[["Run"], None]) -> Job:
        done = threading.Event()
        heartbeat = threading.Thread(target=self._beat, args=[done], daemon=True)
        heartbeat.start()
        try:
            work(self)
            self.job.progress = 1
            self._finish(Job.Status.DONE, "")
        except (Stopped, KeyboardInterrupt) as stop:
            if self._handing_over:
                abandon(self.job)
            else:
                self._finish(Job.Status.STOPPED, str(stop) or "Stopped from the keyboard.")
        except StoreError as error:
            self._finish(Job.Status.FAILED, str(error))
        except DatabaseError as error:
            self._finish(Job.Status.FAILED, f"idadmin's own state failed: {error}.")
        except Exception:
            log.exception("The %s failed", self.job)
            self._finish(Job.Status.FAILED, "idadmin met an error of its own. Its log has the details.")
        finally:
            done.set()
            heartbeat.join()
        self.job.refresh_from_db()
        return self.job

    def _finish(self, status: str, note: str) -> None:
        job = self.job
        self._leased.update(status=status, note=note, progress=job.progress, result=job.result, finished=timezone.now())

    def _beat(self, done: threading.Event) -> None:
        while not done.wait(BEAT_SECONDS):
            try:
                alive = self._leased.update(heartbeat=timezone.now(), progress=self.job.progress, note=self.job.note)
                if not alive or self._leased.filter(stop_requested=True).exists():
                    self._stopping.set()
            except DatabaseError:
                connection.close()  # The next beat reconnects.
        connection.close()
