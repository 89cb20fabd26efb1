"""What people do with findings: ignore, mute, reopen and annotate them."""

from datetime import datetime, timedelta

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from idadmin.findings.models import ACTIVE, Activity, Finding, Mute, Status, with_date
from idadmin.findings.writes import SYSTEM, changing, insert, transition
from idadmin.stores import BadInput, NotFound, Refused, check_text
from idadmin.stores.registry import RULES
from idadmin.text.parse import required

REPEAT = timedelta(minutes=1)  # The same note again within this time was sent twice by accident.


def ignore(findings: QuerySet[Finding], by: str, reason: str, until: datetime | None = None) -> int:
    reason, until = required(reason, "reason"), wake_time(until)
    note = Activity(by=by, verb="ignored", text=with_date(reason, until))
    return transition(
        findings.filter(status__in=ACTIVE), Status.IGNORED, note, ignored_because=reason, ignored_until=until
    )


def reopen(findings: QuerySet[Finding], by: str, why: str = "") -> int:
    """Stop ignoring these findings, and mark new and regressed ones as seen."""
    marked = findings.filter(status__in=[Status.NEW, Status.REGRESSED])
    seen = transition(marked, Status.OPEN, Activity(by=by, verb="acknowledged"))
    ignored = findings.filter(status=Status.IGNORED)
    return seen + transition(ignored, Status.OPEN, Activity(by=by, verb="reopened", text=why))


def add_note(finding: Finding, by: str, text: str) -> None:
    note = {"by": by, "verb": "noted", "text": required(text, "note")}
    with transaction.atomic():
        Finding.objects.select_for_update().get(id=finding.id)  # The two clicks of a double click arrive together.
        if not finding.trail.filter(at__gt=timezone.now() - REPEAT, **note).exists():
            finding.trail.create(**note)


def withdraw_note(finding: Finding, id: int, by: str, is_admin: bool = False) -> None:
    """Erase a note's text. The trail still says that there was one, and who withdrew it."""
    note = finding.trail.filter(id=id, verb="noted").first()
    if note is None:
        raise NotFound("This finding has no such note.")
    if note.by != by and not is_admin:
        raise PermissionDenied("Only its author or an admin can withdraw a note.")
    with transaction.atomic():
        if finding.trail.filter(id=id).exclude(text="").update(text=""):
            finding.trail.create(by=by, verb="note withdrawn")


def mute(store: str, rule: str, folder: str, by: str, reason: str, until: datetime | None = None) -> int:
    """Ignore a warning in one folder or concept, now and in later audits."""
    if rule not in RULES or RULES[rule].severity != "warning":
        raise Refused("Only a warning can be ignored for a whole folder. Ignore errors one by one.")
    check_text(folder, "folder")
    reason, until, where = (
        required(reason, "reason"),
        wake_time(until),
        {"store": store, "rule": rule, "folder": folder},
    )
    with changing():
        muted = Mute.objects.filter(**where).first() or Mute(**where)
        if (muted.reason, muted.until) != (reason, until):
            muted.reason, muted.until, muted.by, muted.at = reason, until, by, timezone.now()
            muted.save()
            held, line = Finding.objects.filter(mute=muted), muted.line("folder's ignore changed") | {"at": muted.at}
            insert(Activity, [{"finding_id": id_, **line} for id_ in held.values_list("id", flat=True)])
            held.update(ignored_because=reason, ignored_until=until)
    active, note = Finding.objects.filter(status__in=ACTIVE, **where), Activity(**muted.line() | {"by": by})
    return transition(active, Status.IGNORED, note, ignored_because=reason, ignored_until=until, mute=muted)


def unmute(muted: Mute, by: str) -> int:
    reopened = reopen(Finding.objects.filter(mute=muted), by, "The folder is no longer ignored.")
    muted.delete()
    return reopened


def wake_expired() -> None:
    now = timezone.now()
    reopen(Finding.objects.filter(status=Status.IGNORED, ignored_until__lte=now), SYSTEM, "The date has passed.")
    if (expired := Mute.objects.filter(until__lte=now)).exists():
        expired.delete()


def wake_time(until: datetime | None) -> datetime | None:
    """Return when a finding that is ignored until then reopens. Today's date means the rest of today."""
    now = timezone.now()
    if until == now.replace(hour=0, minute=0, second=0, microsecond=0):
        return until + timedelta(days=1)
    if until and until <= now:
        raise BadInput(f"The date to ignore it until has passed already. Today is {now:%F} in UTC.")
    return until
