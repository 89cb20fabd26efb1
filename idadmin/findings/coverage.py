"""What a store's audits have left unchecked. Having no findings means nothing while there is such a gap."""

from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Max

from idadmin.findings import audits
from idadmin.jobs.models import Job


class Unread(NamedTuple):
    """A table that could not be checked for these rules."""

    scope: str
    rules: list[str]
    message: str


@dataclass(frozen=True)
class Coverage:
    store: str
    latest: Job | None  # It may still be running.
    full: Job | None  # The last audit of all rules that ran to its end.
    rules: list[str]  # Those that were audited on their own since, or ever if there is no `full`.
    unfinished: Job | None  # The last audit that ended early, unless later ones have checked its rules.
    unread: list[Unread]

    @property
    def is_complete(self) -> bool:
        return bool(self.full) and not self.unfinished and not self.unread


def coverage_of(store: str) -> Coverage:
    latest = audits.audits_of(store).first()
    if latest is None or (latest.status == Job.Status.DONE and not latest.params["rules"]):
        full, later = latest, []
    else:
        full = audits.last_full(store)
        later = _ended_since(store, full)
    rechecked: set[str] = set()
    unfinished, unread = None, []
    for job in [*later, *filter(None, [full])]:
        if job.status == Job.Status.DONE:
            unread += _unread(job, rechecked)
            rechecked.update(job.params["rules"])
        elif not (job.params["rules"] and rechecked.issuperset(job.params["rules"])):
            unfinished = unfinished or job
    return Coverage(store, latest, full, sorted(rechecked), unfinished, unread)


def _ended_since(store: str, full: Job | None) -> list[Job]:
    """Newest first, and only the last of each selection of rules and each status: a cron job can leave thousands."""
    since = audits.audits_of(store).filter(id__gt=full.id if full else 0)
    last_of_each = since.order_by().values("params__rules", "status").annotate(last=Max("id")).values("last")
    return [job for job in Job.objects.filter(id__in=last_of_each).order_by("-id") if not job.is_open]


def _unread(job: Job, rechecked: set[str]) -> list[Unread]:
    return [
        Unread(problem["scope"], [rule for rule in problem["rules"] if rule not in rechecked], problem["message"])
        for problem in job.result["problems"]
        if not (problem["rules"] and rechecked.issuperset(problem["rules"]))
    ]
