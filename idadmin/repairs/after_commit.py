"""What follows a commit: the log line, and the findings."""

import logging
from collections.abc import Sequence

from django.db import DatabaseError, transaction
from django.utils import timezone

from idadmin.findings import record
from idadmin.findings.models import Activity, Finding, Status, finding_id
from idadmin.findings.writes import NOT_IGNORED, changing
from idadmin.repairs.models import Item
from idadmin.stores import Store
from idadmin.stores.types import Entry, Fault, Plan, Target
from idadmin.text.escape import visible

LOGGED_IF_SET = ("batch", "undoes", "approved_by", "override")

log = logging.getLogger("idadmin.repairs")


def announce(store: str, entry: Entry) -> None:
    line = f"{entry.action} {entry.id} store={store} place={entry.place} address={entry.address} by={entry.by}"
    extras = [f"{name}={value}" for name in LOGGED_IF_SET if (value := getattr(entry, name))]
    log.info("%s", visible(" ".join([line, *extras])))


def state_failure(error: DatabaseError) -> str:
    return f"idadmin's own state failed ({error}), so its findings are behind. The store's journal is complete."


def after_repair(store: Store, plan: Plan | None, entry: Entry) -> list[Fault]:
    """Resolve the finding, even one that no audit had recorded, so that its return is a regression."""
    if plan is None:  # An earlier attempt has committed, and may have ended there.
        there = Finding.objects.filter(store=store.name, place=entry.place, address__in=entry.addresses)
        return record.recheck(store, there, targets([entry]))
    record.record(store.name, plan.faults, timezone.now(), may_lag=True)
    repairable = sorted((fault for fault in plan.faults if fault.repairable), key=lambda fault: fault.rule.severity)
    for fault in repairable[:1]:
        if _mends(plan, fault):
            mark_repaired([(finding_id(store.name, fault), entry)])
        else:
            # What the repair leaves of the fault was never gone, so only the recheck may resolve it.
            _note(finding_id(store.name, fault), entry).save()
    findings = Finding.objects.filter(id__in=[finding_id(store.name, fault) for fault in plan.faults])
    return record.recheck(store, findings, targets([entry]))


def mark_repaired(mended: Sequence[tuple[str, Entry]]) -> None:
    """Each pair is a finding's id and the entry of its repair."""
    _mark(mended, Status.RESOLVED)


def _mark(pairs: Sequence[tuple[str, Entry]], status: str) -> None:
    ids = [id_ for id_, _ in pairs]
    with changing():
        Finding.objects.filter(id__in=ids).update(status=status, changed=timezone.now(), **NOT_IGNORED)
        Activity.objects.bulk_create(_note(id_, entry) for id_, entry in pairs)


def after_undo(store: Store, undos: Sequence[Entry]) -> list[Fault]:
    """A fault that an undo brings back is open again. It is no regression: no writer did it."""
    repairs = {undo.undoes: undo for undo in undos}
    mended = Activity.objects.filter(entry__in=list(repairs), verb="repaired", finding__store=store.name)
    noted = set(Activity.objects.filter(entry__in=[undo.id for undo in undos]).values_list("entry", flat=True))
    pairs = list(mended.values_list("finding_id", "entry"))
    with transaction.atomic():
        _mark([(id_, repairs[repair]) for id_, repair in pairs if repairs[repair].id not in noted], Status.OPEN)
        Item.objects.filter(entry__in=list(repairs)).update(outcome=Item.Outcome.UNDONE)
    return record.recheck(store, Finding.objects.filter(id__in=[id_ for id_, _ in pairs]), targets(undos))


def _mends(plan: Plan, fault: Fault) -> bool:
    """Whether the plan takes every key of the fault, and to the key that the rule asks for."""
    return set(fault.keys) <= {row.key for row in plan.summary.before} and fault.target in (None, plan.key())


def _note(finding: str, entry: Entry) -> Activity:
    verb = "repaired" if entry.is_repair else "undone"
    return Activity(finding_id=finding, by=entry.by, verb=verb, text=entry.reason, entry=entry.id)


def targets(entries: Sequence[Entry]) -> list[Target]:
    return [target for entry in entries for target in entry.targets]
