"""The job table, with each job's lease and progress."""

import os
import socket
from datetime import timedelta

from django.db import models
from django.utils import timezone

LEASE = timedelta(seconds=30)


class Job(models.Model):
    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        STOPPED = "stopped"
        FAILED = "failed"
        INTERRUPTED = "interrupted"

    OPEN = (Status.QUEUED, Status.RUNNING)

    kind = models.TextField()
    store = models.TextField()
    subject = models.TextField(default="")
    params = models.JSONField(default=dict)
    result = models.JSONField(default=dict)
    resumable = models.BooleanField(default=False)
    crashes = models.IntegerField(db_default=0)  # How often its process died while it ran.
    by = models.TextField()
    status = models.TextField(choices=Status, default=Status.QUEUED, db_index=True)
    stop_requested = models.BooleanField(default=False)
    progress = models.FloatField(default=0)
    note = models.TextField(default="")
    holder = models.TextField(default="")
    host = models.TextField(default="")
    pid = models.IntegerField(default=0)
    heartbeat = models.DateTimeField(default=timezone.now)
    created = models.DateTimeField(default=timezone.now)
    finished = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["kind", "store", "subject", "-id"], name="latest_job")]
        constraints = [
            models.UniqueConstraint(
                fields=["kind", "store", "subject"],
                condition=models.Q(status__in=["queued", "running"]),
                name="jobs_never_overlap",
            )
        ]

    def __str__(self) -> str:
        return f"{self.kind} of {self.store}"

    @property
    def state(self) -> str:
        """The status to show: a job whose process died is interrupted, whether or not a worker has noticed."""
        return self.Status.INTERRUPTED if self.status == self.Status.RUNNING and not self._alive() else self.status

    @property
    def is_open(self) -> bool:
        return self.state in self.OPEN

    @property
    def percent(self) -> int:
        return int(self.progress * 100)

    def _alive(self) -> bool:
        if timezone.now() - self.heartbeat > LEASE:
            return False
        if self.host != socket.gethostname():
            return True
        try:
            os.kill(self.pid, 0)
        except OSError as error:
            return not isinstance(error, ProcessLookupError)
        return True
