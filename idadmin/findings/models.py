"""Findings and what people did with them. No model holds a store's content."""

from datetime import datetime
from typing import Any

from django.db import models
from django.utils import timezone

from idadmin.identity.digest import digest_id
from idadmin.stores.registry import RULES
from idadmin.stores.types import NEEDS, Fault, Rule


class Status(models.TextChoices):
    NEW = "new"  # First seen since the audit before the latest.
    OPEN = "open"
    REGRESSED = "regressed"
    IGNORED = "ignored"
    RESOLVED = "resolved"


ACTIVE = (Status.NEW, Status.OPEN, Status.REGRESSED)


def finding_id(store: str, fault: Fault) -> str:
    return digest_id("finding", store, fault.place, fault.canonical, fault.rule.family or fault.rule.name)


def with_date(reason: str, until: datetime | None) -> str:
    return f"{reason} (until {until:%F})" if until else reason


class Mute(models.Model):
    """Ignores one warning in a whole folder or concept, also for findings yet to come."""

    store = models.TextField()
    rule = models.TextField()
    folder = models.TextField()
    reason = models.TextField()
    until = models.DateTimeField(null=True)
    by = models.TextField()
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.rule} in {self.folder}"

    def line(self, verb: str = "ignored with its folder") -> dict[str, Any]:
        """Return the columns of the line that these terms leave in a finding's trail."""
        return {"by": self.by, "verb": verb, "text": with_date(self.reason, self.until), "entry": ""}


class Finding(models.Model):
    """A fault, followed over time. The fields from `rule` to `last_written` are as it was last seen."""

    id = models.TextField(primary_key=True)
    store = models.TextField()
    scope = models.TextField()
    place = models.TextField()
    canonical = models.TextField()
    rule = models.TextField()
    severity = models.TextField()
    address = models.TextField()
    folder = models.TextField()
    keys = models.JSONField()
    target = models.JSONField(null=True)
    content_from = models.JSONField(null=True)
    content_stamp = models.TextField(default="")
    needs = models.JSONField()
    repairable = models.BooleanField()
    safe = models.BooleanField()
    refusal = models.TextField()
    evidence = models.JSONField()
    authors = models.JSONField()
    first_written = models.DateTimeField(null=True)
    last_written = models.DateTimeField(null=True)
    position = models.TextField()  # The inbox's order, as one short value to page by.
    sighting = models.TextField()  # A digest of the fields above.
    status = models.TextField(choices=Status)
    first_seen = models.DateTimeField()
    last_seen = models.DateTimeField()
    changed = models.DateTimeField()
    ignored_because = models.TextField(default="")
    ignored_until = models.DateTimeField(null=True)
    mute = models.ForeignKey(Mute, null=True, on_delete=models.SET_NULL, db_index=False)

    class Meta:
        # With an index that starts with a facet, SQLite would sort all that facet's findings for each page or chunk.
        # So the covering indexes of migration 0003 start with `scope`. Add them again if the table is rebuilt.
        indexes = [
            models.Index(fields=["position", "status", "store", "rule", "severity", "safe"], name="finding_order"),
            models.Index(
                fields=["ignored_until"], condition=models.Q(ignored_until__isnull=False), name="finding_wake"
            ),
        ]

    def __str__(self) -> str:
        return self.id

    @property
    def definition(self) -> Rule:
        return RULES[self.rule]

    @property
    def active(self) -> bool:
        return self.status in ACTIVE

    @property
    def missing_target(self) -> list[str] | None:
        """The key that the node should have, unless one of its rows has it."""
        return None if self.target in self.keys else self.target

    @property
    def is_certain(self) -> bool:
        return "key" not in self.needs

    @property
    def judgements(self) -> list[tuple[str, str]]:
        return [(need, NEEDS[need]) for need in self.needs]


class Activity(models.Model):
    """One event in a finding's history."""

    finding = models.ForeignKey(Finding, on_delete=models.CASCADE, related_name="trail")
    at = models.DateTimeField(default=timezone.now)
    by = models.TextField()
    verb = models.TextField()
    text = models.TextField(default="")
    entry = models.TextField(default="", db_index=True)  # The journal entry of a repair or an undo.

    def __str__(self) -> str:
        return f"{self.verb} by {self.by}"

    @property
    def is_withdrawn(self) -> bool:
        return self.verb == "noted" and not self.text


class Revision(models.Model):
    """One row that every change to findings updates first, to serialise writers and invalidate cached counts."""

    token = models.TextField()

    def __str__(self) -> str:
        return self.token


class Origin(models.Model):
    """The database behind a store that was given as a URL, so that two of one name never share findings."""

    name = models.TextField(primary_key=True)
    server = models.TextField()
    database = models.TextField()

    def __str__(self) -> str:
        return self.name
