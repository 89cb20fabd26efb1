"""The undo of a revert. Its appended version has a key of its own, so later writes leave that row as it is."""

from dataclasses import replace
from datetime import datetime

from idadmin.content.texts import masked
from idadmin.stores import LaterWrites, Refused
from idadmin.stores.engine import step, writes
from idadmin.stores.memql.judge.judge import Judge
from idadmin.stores.memql.repair.statements import VersionSteps
from idadmin.stores.memql.repair.wording import named
from idadmin.stores.memql.repair.writer import WRITER
from idadmin.stores.types import Entry, Plan, Undo
from idadmin.text.phrases import instant


def plan_undo(judge: Judge, entry: Entry, request: Undo) -> Plan:
    [appended] = recorded = entry.undo_data["writes"]
    planned = writes.plan_undo(judge.tx, WRITER, entry, recorded, request.keep_later)
    if not planned.rows:
        return planned
    id = named([entry.address])
    current = next(iter(judge.read_as_stored([entry.address])), None)
    if current is None or current.versions == 1:
        raise Refused(f"Retention has pruned the other versions of {id}, so an undo would delete the node.")
    warnings = planned.summary.warnings
    if current.written > datetime.fromisoformat(appended["new"]["createdAt"]):
        by = f" by {named([masked(current.author)])}" if current.author else ""
        later = f"{id} was written after the revert, at {instant(current.written)}{by}."
        if not request.keep_later:
            raise LaterWrites(f"{later} An exact undo is no longer possible.")
        warnings = (f"{later} It is kept, and stays current.", *warnings)
    remains = step("Check that the node keeps a version", VersionSteps(judge.place).any_version([entry.address]), 1)
    return replace(planned, steps=(*planned.steps, remains), summary=replace(planned.summary, warnings=warnings))
