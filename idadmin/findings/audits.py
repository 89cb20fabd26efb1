"""An audit: a job that runs rules over a whole store, and brings its findings up to date."""

from collections.abc import Collection, Sequence
from contextlib import closing
from datetime import datetime, timedelta
from functools import partial

from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from idadmin.batching import batched
from idadmin.config.state import large_cache
from idadmin.config.stores import get_store
from idadmin.findings import record, triage
from idadmin.findings.inbox import Selection
from idadmin.findings.models import ACTIVE, Finding, Status
from idadmin.findings.run_checks import run_checks
from idadmin.findings.writes import CHUNK, PER_COMMIT, changing, in_chunks, in_ranges
from idadmin.jobs import queue
from idadmin.jobs.models import Job
from idadmin.jobs.running import Run
from idadmin.stores import Store, StoreError
from idadmin.stores.retries import through_outage
from idadmin.stores.types import Check, Fault, Piece

KIND = "audit"
UNREPORTED = "unreported"
CHECKING_SHARE = 0.95


def start(
    store: str, by: str, rules: Sequence[str] = (), throttle: int = 100, here: bool = False, reported: bool = True
) -> Job:
    """Queue an audit of these rules, or of all. Two never overlap on one store.

    One that only prepares a batch is not `reported`: it leaves what is new for the next audit to report.
    """
    params = {"rules": list(rules), "throttle": throttle} | ({} if reported else {UNREPORTED: True})
    return queue.enqueue(KIND, store, by=by, params=params, here=here)


def audits_of(store: str) -> QuerySet[Job]:
    return queue.jobs_of(KIND, store)


def is_complete(job: Job) -> bool:
    return job.status == Job.Status.DONE and not job.result["problems"]


def last_full(store: str) -> Job | None:
    """The latest audit of all rules that ran to its end, though perhaps with problems."""
    return audits_of(store).filter(status=Job.Status.DONE, params__rules=[]).first()


def schedule(store: str, every: timedelta, throttle: int) -> None:
    if not audits_of(store).filter(params__rules=[], created__gt=timezone.now() - every).exists():
        start(store, "schedule", throttle=throttle)


def run_audit(run: Run) -> None:
    """Audit a store. The result has the `problems`, a replica's `lag` in seconds, and open `errors` and `warnings`."""
    with large_cache():
        AuditRun(run, get_store(run.job.store)).perform()


class AuditRun:
    def __init__(self, run: Run, store: Store) -> None:
        self.run = run
        self.store = store
        self.rules = {rule.name for rule in store.rules if rule.name in (run.job.params["rules"] or [rule.name])}
        self.findings = Finding.objects.filter(store=store.name, rule__in=self.rules)
        self.started = timezone.now()
        self.unchecked: dict[tuple[str, str], set[str]] = {}

    def perform(self) -> None:
        triage.wake_expired()
        lag = through_outage(self.store.lag, self.run.pause)
        checks = through_outage(partial(self.store.checks, self.rules), self.run.pause)
        self._check(checks)
        self.run.report(CHECKING_SHARE, "Confirming what is gone")
        self._resolve(checks)
        self._report_dropped_scopes({check.scope for check in checks})
        if UNREPORTED not in self.run.job.params:
            self._open_reported()
        counts = Selection(store=(self.store.name,)).facets()["severity"]
        self.run.job.result = {
            "errors": counts.get("error", 0),
            "warnings": counts.get("warning", 0),
            "lag": None if lag is None else lag.total_seconds(),
            "problems": [
                {"scope": scope, "rules": sorted(rules), "message": message}
                for (scope, message), rules in sorted(self.unchecked.items())
            ],
        }

    def _open_reported(self) -> None:
        """Keep as new only what was first seen since the previous audit of its rule."""
        earlier = audits_of(self.store.name).filter(status=Job.Status.DONE).exclude(params__has_key=UNREPORTED)
        reported = Q(pk__in=[])
        for rules, ended in earlier.order_by().values_list("params__rules").annotate(Max("finished")):
            reported |= Q(rule__in=rules or self.rules, first_seen__lte=ended)
        for part in in_ranges(self.findings.filter(reported, status=Status.NEW)):
            with changing():
                part.update(status=Status.OPEN)

    def _check(self, checks: list[Check]) -> None:
        whole = sum(check.weight for check in checks) or 1
        reached: dict[int, float] = {}
        done = 0.0
        note = "Starting"
        faults: list[Fault] = []
        with closing(run_checks(checks, self.run.job.params["throttle"])) as events:
            for event in events:
                if event:
                    check, outcome = event
                    progress = outcome.progress if isinstance(outcome, Piece) else 1
                    done += check.weight * (progress - reached.get(id(check), 0))
                    reached[id(check)], note = progress, f"Checking {check.scope}"
                    if isinstance(outcome, Piece):
                        faults += [fault for fault in outcome.found if fault.rule.name in self.rules]
                    elif outcome:
                        self._could_not_check(check.scope, check.rules, str(outcome))
                if len(faults) >= PER_COMMIT:
                    self._record(faults)
                self.run.report(CHECKING_SHARE * done / whole, note)
        self._record(faults)

    def _record(self, faults: list[Fault]) -> None:
        self._recheck(record.record(self.store.name, faults, self.started, may_lag=True))
        faults.clear()

    def _resolve(self, checks: list[Check]) -> None:
        """Look up each finding that was not seen, because a row can slip between two ranges of a scan."""
        checked = {(check.scope, rule) for check in checks for rule in check.rules}
        checked -= {(scope, rule) for (scope, _), rules in self.unchecked.items() for rule in rules}
        for chunk in in_chunks(self.findings.filter(last_seen__lt=self.started).exclude(status=Status.RESOLVED)):
            self._recheck([finding for finding in chunk if (finding.scope, finding.rule) in checked])
            self.run.pause(0)

    def _recheck(self, findings: list[Finding]) -> None:
        for scope in {finding.scope for finding in findings}:
            there = [finding for finding in findings if finding.scope == scope]
            try:
                for chunk in batched(there, CHUNK):
                    through_outage(partial(record.recheck, self.store, chunk), self.run.pause)
            except StoreError as error:
                self._could_not_check(scope, {finding.rule for finding in there}, str(error))

    def _report_dropped_scopes(self, scopes: set[str]) -> None:
        for scope, rule in self.findings.filter(status__in=ACTIVE).values_list("scope", "rule").distinct():
            if scope not in scopes:
                self._could_not_check(
                    scope, [rule], "It no longer exists. Its findings stay open until you ignore them."
                )

    def _could_not_check(self, scope: str, rules: Collection[str], message: str) -> None:
        self.unchecked.setdefault((scope, message), set()).update(self.rules.intersection(rules))


def trend(store: str, most: int) -> list[tuple[datetime, int, int]]:
    """Return when the latest audits ended, and the errors and warnings that each left open, oldest first."""
    done = audits_of(store).filter(status=Job.Status.DONE)[:most]
    return [(job.finished or job.created, job.result["errors"], job.result["warnings"]) for job in done][::-1]
