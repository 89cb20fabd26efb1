"""Turns what the rules see into findings: new, changed, reopened, regressed or resolved."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any

import orjson
from django.utils import timezone

from idadmin.batching import batched
from idadmin.findings.models import Activity, Finding, Mute, Status, finding_id
from idadmin.findings.writes import NOT_IGNORED, PER_COMMIT, SYSTEM, changing, insert, transition
from idadmin.stores import Store
from idadmin.stores.types import Fault

UPDATED = [field.name for field in Finding._meta.fields if not field.primary_key]

FieldsById = dict[str, dict[str, Any]]  # The columns that a fault fills, by its finding's id.
Mutes = dict[tuple[str, str], Mute]


def record(store: str, faults: Iterable[Fault], seen_at: datetime, may_lag: bool = False) -> list[Finding]:
    """Record the faults that a read begun at `seen_at` found.

    A read that `may_lag` can predate a repair, so it regresses nothing: the resolved findings that it saw are returned,
    to be rechecked.
    """
    found = {finding_id(store, fault): fault for fault in faults}
    to_recheck: list[Finding] = []
    for part in batched(found.items(), PER_COMMIT):
        unknown = {id_: _fields(id_, fault) for id_, fault in part}
        with changing():
            mutes = {(mute.rule, mute.folder): mute for mute in Mute.objects.filter(store=store)}
            differing = _mark_seen(unknown, seen_at)
            _add(store, unknown, seen_at, mutes)
            to_recheck += _revise(differing, seen_at, may_lag, mutes)
    return to_recheck


def recheck(store: Store, findings: Iterable[Finding], also: Iterable[tuple[str, str]] = ()) -> list[Fault]:
    """Look on the primary at these findings, and `also` at (place, address) pairs. Resolve those that are gone."""
    started = timezone.now()
    findings = list(findings)
    by_place: dict[str, set[str]] = defaultdict(set)
    for place, address in [*also, *((f.place, address) for f in findings for address in (f.address, f.canonical))]:
        by_place[place].add(address)
    faults = [fault for place, addresses in by_place.items() for fault in store.examine(place, addresses, primary=True)]
    record(store.name, faults, started)
    gone = {f.id for f in findings if f.status != Status.RESOLVED} - {finding_id(store.name, f) for f in faults}
    _resolve(gone, started)
    return faults


def _resolve(ids: Collection[str], looked_at: datetime) -> None:
    unseen = Finding.objects.filter(id__in=ids, last_seen__lte=looked_at).exclude(status=Status.RESOLVED)
    transition(unseen, Status.RESOLVED, Activity(by=SYSTEM, verb="resolved", text="A check no longer finds it."))


def _mark_seen(found: FieldsById, seen_at: datetime) -> FieldsById:
    """Take the known findings out of `found`, and return those that are resolved or look different now."""
    unchanged, differing, resolved = [], {}, Status.RESOLVED.value
    for id_, status, digest in Finding.objects.filter(id__in=list(found)).values_list("id", "status", "sighting"):
        fields = found.pop(id_)
        if status != resolved and digest == fields["sighting"]:
            unchanged.append(id_)
        else:
            differing[id_] = fields
    Finding.objects.filter(id__in=unchanged, last_seen__lt=seen_at).update(last_seen=seen_at)
    return differing


def _add(store: str, found: FieldsById, seen_at: datetime, mutes: Mutes) -> None:
    times = {"first_seen": seen_at, "last_seen": seen_at, "changed": seen_at}
    not_ignored = {"ignored_because": "", "ignored_until": None, "mute_id": None}
    new = {"store": store, "status": Status.NEW.value, **times, **not_ignored}
    for id_, fields in found.items():
        fields.update(new, id=id_, **_muted(fields, mutes))
    insert(Finding, list(found.values()))
    if mutes:
        lines = {mute.id: {"at": seen_at, **mute.line()} for mute in mutes.values()}
        insert(Activity, [{"finding_id": id_, **lines[row["mute_id"]]} for id_, row in found.items() if row["mute_id"]])


def _revise(found: FieldsById, seen_at: datetime, may_lag: bool, mutes: Mutes) -> list[Finding]:
    written, to_recheck, trail = [], [], []
    for finding in Finding.objects.filter(id__in=list(found)):
        if finding.status == Status.RESOLVED and (may_lag or finding.changed > seen_at):
            to_recheck.append(finding)
            continue
        trail += _update(finding, found[finding.id] | {"last_seen": seen_at})
        if finding.status in (Status.NEW, Status.REGRESSED) and (mute := mutes.get((finding.rule, finding.folder))):
            _assign(finding, _muted(found[finding.id], mutes))
            trail.append(Activity(finding=finding, **mute.line()))
        written.append(finding)
    Finding.objects.bulk_create(written, update_conflicts=True, unique_fields=["id"], update_fields=UPDATED)
    Activity.objects.bulk_create(trail)
    return to_recheck


def _muted(fields: dict[str, Any], mutes: Mutes) -> dict[str, Any]:
    if mute := mutes.get((fields["rule"], fields["folder"])):
        terms = {"ignored_because": mute.reason, "ignored_until": mute.until, "mute_id": mute.id}
        return {"status": Status.IGNORED.value, **terms}
    return {}


def _assign(finding: Finding, fields: dict[str, Any]) -> None:
    for name, value in fields.items():
        setattr(finding, name, value)


def _update(finding: Finding, fields: dict[str, Any]) -> list[Activity]:
    keys = [list(key) for key in fields["keys"]]  # As JSON gives them back.
    gained = any(key not in finding.keys for key in keys)
    if finding.status == Status.RESOLVED:
        fields, verb, text = fields | {"status": Status.REGRESSED}, "regressed", "The fault is back."
    elif finding.rule != fields["rule"]:
        verb, text = "changed", f"It was {finding.rule}, and is now {fields['rule']}."
    elif finding.keys != keys:
        verb, text = "changed", "It gained a key." if gained else "It lost a key."
    else:
        verb = text = ""
    if finding.status == Status.IGNORED and (gained or finding.rule != fields["rule"]):
        fields, verb = fields | NOT_IGNORED | {"status": Status.OPEN}, "reopened"
    _assign(finding, fields)
    if not verb:
        return []
    finding.changed = timezone.now()
    return [Activity(finding=finding, by=SYSTEM, verb=verb, text=text)]


def _fields(id_: str, fault: Fault) -> dict[str, Any]:
    fields = {
        "scope": fault.scope,
        "place": fault.place,
        "canonical": fault.canonical,
        "rule": fault.rule.name,
        "severity": fault.rule.severity,
        "address": fault.address,
        "folder": fault.folder,
        "keys": fault.keys,
        "target": fault.target,
        "content_from": fault.content_from,
        "content_stamp": fault.content_stamp,
        "needs": fault.needs,
        "repairable": fault.repairable,
        "safe": fault.safe,
        "refusal": fault.refusal,
        "evidence": fault.evidence,
        "authors": sorted(fault.authors),
        "first_written": fault.first_written,
        "last_written": fault.last_written,
        "position": f"{fault.rule.severity} {fault.rule.name} {fault.address[:200]} {id_}",
    }
    fields["sighting"] = hashlib.sha1(orjson.dumps(fields), usedforsecurity=False).hexdigest()
    return fields
