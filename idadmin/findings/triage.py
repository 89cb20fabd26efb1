"""What people do with findings: ignore, mute, reopen and annotate them."""

from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone

from idadmin.findings.models import ACTIVE, Activity, Finding, Mute, Status
from idadmin.findings.writes import SYSTEM, changing, transition
from idadmin.stores import BadInput, Refused, check_text
from idadmin.stores.registry import RULES
from idadmin.text.parse import required


def ignore(
    findings: QuerySet[Finding], by: str, reason: str, until: datetime | None = None, mute: Mute | None = None
) -> int:
    reason = _checked(reason, until)
    note = Activity(by=by, verb="ignored", text=f"{reason} (until {until:%F})" if until else reason)
    active = findings.filter(status__in=ACTIVE)
    return transition(active, Status.IGNORED, note, ignored_because=reason, ignored_until=until, mute=mute)


def reopen(findings: QuerySet[Finding], by: str, why: str = "") -> int:
    """Stop ignoring these findings, and mark new and regressed ones as seen."""
    marked = findings.filter(status__in=[Status.NEW, Status.REGRESSED])
    seen = transition(marked, Status.OPEN, Activity(by=by, verb="acknowledged"))
    ignored = findings.filter(status=Status.IGNORED)
    return seen + transition(ignored, Status.OPEN, Activity(by=by, verb="reopened", text=why))


def add_note(finding: Finding, by: str, text: str) -> None:
    Activity.objects.create(finding=finding, by=by, verb="noted", text=required(text, "note"))


def mute(store: str, rule: str, folder: str, by: str, reason: str, until: datetime | None = None) -> int:
    """Ignore a warning in one folder or concept, now and in later audits."""
    if rule not in RULES or RULES[rule].severity != "warning":
        raise Refused("Only a warning can be ignored for a whole folder. Ignore errors one by one.")
    check_text(folder, "folder")
    terms = {"reason": _checked(reason, until), "until": until, "by": by, "at": timezone.now()}
    with changing():
        muted, _ = Mute.objects.update_or_create(terms, store=store, rule=rule, folder=folder)
        Finding.objects.filter(mute=muted).update(ignored_because=muted.reason, ignored_until=until)
    return ignore(Finding.objects.filter(store=store, rule=rule, folder=folder), by, reason, until, muted)


def unmute(muted: Mute, by: str) -> int:
    reopened = reopen(Finding.objects.filter(mute=muted), by, "The folder is no longer ignored.")
    muted.delete()
    return reopened


def wake_expired() -> None:
    now = timezone.now()
    reopen(Finding.objects.filter(status=Status.IGNORED, ignored_until__lte=now), SYSTEM, "The date has passed.")
    if (expired := Mute.objects.filter(until__lte=now)).exists():
        expired.delete()


def _checked(reason: str, until: datetime | None) -> str:
    if until and until <= timezone.now():
        raise BadInput("The date to ignore it until has passed already.")
    return required(reason, "reason")
