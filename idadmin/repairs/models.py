"""Approvals and batches. What was really applied stands in each store's journal."""

from datetime import datetime, timedelta
from operator import attrgetter
from typing import Self

from django.db import models
from django.utils import timezone

from idadmin.findings.models import Status
from idadmin.jobs import queue
from idadmin.jobs.models import Job
from idadmin.stores.types import CONTENT_FROM, FOLLOWS_WRITES, Plan, Repair
from idadmin.text.phrases import counted, instant

APPROVAL_LIFE = timedelta(hours=4)
BATCH_JOB, UNDO_JOB = "batch", "batch undo"  # Kinds of job.


class Approval(models.Model):
    """A second operator's consent to one plan, batch or undo, named by its id."""

    class End(models.TextChoices):
        DECLINED = "declined"
        WITHDRAWN = "withdrawn"
        STALE = "stale"

    store = models.TextField()
    subject = models.TextField(unique=True)
    sentence = models.TextField()
    url = models.TextField()  # Of the preview.
    reason = models.TextField()
    asked_by = models.TextField()
    asked_at = models.DateTimeField(default=timezone.now)
    approved_by = models.TextField(default="")
    approved_at = models.DateTimeField(null=True)
    rate = models.FloatField(null=True)  # A batch may not go faster.
    basis = models.JSONField(null=True)  # What shows whether its plan still holds.
    ended = models.TextField(choices=End, default="")
    ended_by = models.TextField(default="")
    ended_at = models.DateTimeField(null=True)
    note = models.TextField(default="")  # Why it ended.

    def __str__(self) -> str:
        return self.subject

    @property
    def expires(self) -> datetime | None:
        return self.approved_at and self.approved_at + APPROVAL_LIFE

    @property
    def holds(self) -> bool:
        return self.state == "approved"

    @property
    def state(self) -> str:
        if self.ended or self.expires is None:
            return self.ended or "waiting"
        return "approved" if timezone.now() < self.expires else "expired"

    @property
    def ending(self) -> str:
        """How the request came to nothing, if it did."""
        if self.state == "expired":
            return f"{self.approved_by} approved the request, but that expired unused at {instant(self.expires)}."
        if self.ended == self.End.STALE:
            return f"The request is stale. {self.note}"
        how = f"{self.ended_by} {'withdrew' if self.ended == self.End.WITHDRAWN else 'declined'} the request"
        return self.ended and f"{how} at {instant(self.ended_at)}{f': {self.note}' if self.note else '.'}"

    @property
    def pace(self) -> str:
        if self.rate:
            return f"At most {self.rate:g} a second."
        return "No limit on its rate." if self.subject.startswith("batch-") else ""


class Batch(models.Model):
    """A fixed list of repairs. Its id is a digest of that list."""

    id = models.TextField(primary_key=True)
    store = models.TextField()
    contents = models.TextField(db_index=True)  # Shared by batches of the same list, such as one made after an undo.
    selection = models.TextField()  # In words.
    terms = models.JSONField(null=True)  # The `Terms` of a batch of findings, to preview it again with other decisions.
    exceptions = models.JSONField()  # How many were left out for each reason. `left_out` lists them.
    follow_writes = models.BooleanField(default=False)
    by = models.TextField()
    created = models.DateTimeField(default=timezone.now)
    started = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.id

    @property
    def sentence(self) -> str:
        actions = self.tally("action")
        verb = (next(iter(actions)) if len(actions) == 1 else "") or "repair"
        nodes = counted(sum(actions.values()), "node")
        words = f"{verb.capitalize()} {nodes} in {self.store}, each in a transaction of its own."
        return f"{words} {FOLLOWS_WRITES}" if self.follow_writes else words

    @property
    def job(self) -> Job | None:
        return queue.jobs_of(BATCH_JOB, self.store, self.id).first()

    @property
    def undo_job(self) -> Job | None:
        return queue.jobs_of(UNDO_JOB, self.store, self.id).first()

    def unfinished(self) -> "models.QuerySet[Item]":
        return self.items.filter(outcome__in=[Item.Outcome.PENDING, Item.Outcome.FAILED]).order_by("id")

    def regressed(self) -> "models.QuerySet[Item]":
        return self.items.filter(outcome=Item.Outcome.REPAIRED, finding__status=Status.REGRESSED)

    def has_work_left(self) -> bool:
        """A job that was cut short may have done every repair, but not the search for references that follows them."""
        return self.unfinished().exists() or bool((job := self.job) and job.status != Job.Status.DONE)

    def is_undone(self) -> bool:
        job = self.undo_job
        return bool(job and (job.status in Job.OPEN or self.items.filter(outcome=Item.Outcome.UNDONE).exists()))

    def is_busy(self) -> bool:
        return any(job and job.is_open for job in (self.job, self.undo_job))

    def tally(self, by: str = "outcome") -> dict[str, int]:
        """Count the items by outcome, rule or action."""
        return dict(self.items.values_list(by).annotate(models.Count("id")).order_by(by))


class Item(models.Model):
    """One request of a batch, what was previewed of it, and how it ended."""

    class Outcome(models.TextChoices):
        PENDING = "pending"
        REPAIRED = "repaired"
        SKIPPED = "skipped"
        FAILED = "failed"
        UNDONE = "undone"

    batch = models.ForeignKey(Batch, on_delete=models.CASCADE, related_name="items")
    finding = models.ForeignKey("findings.Finding", models.PROTECT, null=True, related_name="+", db_index=False)
    rule = models.TextField()  # Without a finding, the name of its action.
    # The request:
    place = models.TextField()
    address = models.TextField()
    action = models.TextField(default="")  # Empty: the fault decides.
    choices = models.JSONField(default=dict)
    # What its plan has to have at its turn:
    keys = models.JSONField()
    target = models.JSONField()
    content_from = models.JSONField(null=True)
    content_stamp = models.TextField(default="")
    fingerprint = models.TextField(default="")  # Empty: any.
    needs = models.JSONField()
    # Who made the faulty write, or the version that it replaces, and when:
    author = models.TextField(default="")
    written = models.DateTimeField(null=True)
    # How it ended:
    outcome = models.TextField(choices=Outcome, default=Outcome.PENDING)
    message = models.TextField(default="")
    entry = models.TextField(default="", db_index=True)

    def __str__(self) -> str:
        return self.address

    @classmethod
    def of(cls, request: Repair, plan: Plan) -> Self:
        """Make the item that applies this plan, or is skipped."""
        target = plan.key() or ()
        is_new = target[-1] in plan.references.searched
        live = [row for row in plan.summary.before if row.live and row.written]  # History does not say who deleted.
        replaced = max(live, key=attrgetter("written"), default=None)
        return cls(
            author=replaced.author if replaced else "",
            written=replaced.written if replaced else None,
            rule=plan.action,
            place=request.place or plan.place,
            address=request.address,
            action=plan.action,
            choices=dict(request.choices),
            keys=sorted({row.key for row in plan.summary.before} | (set() if is_new else {target})),
            target=target,
            content_from=plan.key(CONTENT_FROM) or target,
            content_stamp=plan.content_stamp,
            fingerprint=plan.fingerprint,
            needs=plan.needs,
        )

    @property
    def decided(self) -> set[str]:
        """The needs for which it takes what its finding suggests."""
        return set(self.needs) - self.own_needs if self.finding_id else set()

    @property
    def own_needs(self) -> set[str]:
        """Those that its request answers, whether or not its plan has them."""
        return {"content"} if CONTENT_FROM.name in self.choices else set()

    @property
    def request(self) -> Repair:
        choices = {name: tuple(value) if isinstance(value, list) else value for name, value in self.choices.items()}
        return Repair(self.address, self.place, choices, self.action or None)


class LeftOut(models.Model):
    """Something that was selected for a batch, and is not in it."""

    batch = models.ForeignKey(Batch, on_delete=models.CASCADE, related_name="left_out")
    finding = models.TextField(default="")  # Its id, if it is one.
    place = models.TextField()
    address = models.TextField()
    why = models.TextField()  # A few words that many share, such as "created since".
    detail = models.TextField(default="")  # About this one alone. Masked, and no content.

    def __str__(self) -> str:
        return self.address
