"""Revert: append an older version's state as the newest version, also after a tombstone."""

import json
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from psycopg import sql

from idadmin.identity.digest import digest_id
from idadmin.stores import ForeignVersion, NotFound, Refused, pack, unpack
from idadmin.stores.engine import reverts, rows, step, writes
from idadmin.stores.engine.reverts import Revert
from idadmin.stores.memql.browse.content import GONE, read_versions
from idadmin.stores.memql.browse.node import row_of, shown_type
from idadmin.stores.memql.judge.judge import Judge
from idadmin.stores.memql.judge.preconditions import TOKEN_SUBJECTS
from idadmin.stores.memql.judge.stored import CLOCK_SKEW, CurrentRow, compared_columns
from idadmin.stores.memql.repair.planner import RepairContext
from idadmin.stores.memql.repair.statements import VersionSteps
from idadmin.stores.memql.repair.writer import WRITER, row_key
from idadmin.stores.memql.schema import payloads
from idadmin.stores.memql.schema.periods import bound
from idadmin.stores.memql.schema.tables import SECRETS, NodeTable
from idadmin.stores.postgres import FIRST_INSTANT, LAST_INSTANT, Queries, compose, joined
from idadmin.stores.types import REPAIR_AUTHOR, REVERT, REVIVE, Action, Fact, Plan, SeveralKeys, Unchanged
from idadmin.text.phrases import instant

query = Queries(__file__, "revert.sql")

PROVENANCE = {"kind": "migration", "name": "idadmin-revert"}


def plan(context: RepairContext) -> Plan:
    asked, judge, members = Revert.of(context.repair), context.judge, context.group.members
    if len(members) > 1:
        raise SeveralKeys(f"{asked.address} is stored under {len(members)} ids. Merge them first, and then revert it.")
    [current] = members
    old, last, others = _read(judge, asked, current)
    if old.digest == last.digest and current.is_heartbeat:
        raise Unchanged(f"{current.id} is as it was {asked.then}, but for its heartbeat, of which no history is kept.")
    if old.digest == last.digest or (old.deleted and current.deleted):
        raise asked.unchanged()
    if old.deleted:
        raise asked.was_deleted()
    asked.refuse_others(others, old.content_digest)
    if old.retired or last.retired:
        raise Refused(f"{current.id} belongs to a library file that was retired for good, so it must not change.")
    if old.partition != current.partition:
        raise Refused(f"That version of {current.id} lies in another partition, and may be a different thing.")
    if current.written == LAST_INSTANT or old.written == FIRST_INSTANT:
        raise Refused(f"A row of {current.id} has no finite time in the years 1 to 9999. Give it its real createdAt.")
    return _plan(context, asked, current, old, last)


def _read(judge: Judge, asked: Revert, current: CurrentRow) -> tuple[Any, Any, list[Any]]:
    """Read the old version, the last one, and a later write by another than the named author."""
    place, nodes, at = judge.place, judge.place.nodes, asked.as_of
    if at is None:
        id, at, _ = unpack(asked.ref, str, datetime, str)
        if id != current.id:
            raise ForeignVersion
    if current.written <= at and (asked.as_of or current.written == at):
        raise asked.unchanged()
    shared = {**place.sql_args, "id": current.id, "at": at, "retired": judge.layout.is_retired()}
    shared |= {"digest": _digest(nodes), "type": nodes.column("type"), "is_deleted": payloads.is_deleted()}
    last_version = VersionSteps(place).row(current._replace(written=current.last_version))
    others = [nodes.in_all_chunks(asked.others(query("later", **shared)))] if asked.author else []
    old, last, *found = judge.tx.each(
        nodes.in_all_chunks(query("old_version", **shared)), query("state", **shared, row=last_version), *others
    )
    if not last or (asked.ref and not (old and old[0].written == at)):
        raise NotFound(GONE)
    if not old:
        judge.read([current.id])
        raise asked.created_since(judge.histories[current.id].first)
    return old[0], last[0], found[0] if found else []


def _digest(nodes: NodeTable) -> sql.SQL:
    """A schema counts by its `$id`. The rest may be inline or shared, and mean the same."""
    schema = sql.SQL("t.schema::jsonb -> '$id'")
    values = (schema if name == "schema" else sql.Identifier("t", name) for name in compared_columns(nodes))
    return compose("md5(ROW({})::text)", joined([payloads.PAYLOAD, *values]))


def _plan(context: RepairContext, asked: Revert, current: CurrentRow, old: Any, last: Any) -> Plan:
    judge, place, table = context.judge, context.judge.place, context.judge.place.nodes.table
    versions = VersionSteps(place)
    # The newest row is the current one, so this one has to follow even a row that is dated ahead.
    at = max(old.now, current.written + timedelta.resolution)
    copied = [name for name in table.written if not table.columns[name].identity]
    values: dict[str, object] = {**rows.as_they_are(copied), "createdBy": REPAIR_AUTHOR}
    values |= {"provenance": json.dumps(PROVENANCE)} if "provenance" in table.written else {}
    source = versions.row(current._replace(written=old.written, last_version=old.written))
    write = writes.Write(table, None, row_key(place.concept, current.id, at), values, source)
    verb = f"Bring back the deleted {current.id} with" if current.deleted else f"Revert {current.id} to"
    sentence = f"{verb} its version{reverts.origin(old.written, old.author)}, appended as a new version."
    # A heartbeat leaves the preview good, or no node that has them could be reverted.
    states = digest_id("memql", current.last_version.isoformat(), last.digest, old.written.isoformat(), old.digest)
    shown = _shown(context, current, old)
    planned = writes.plan(judge.tx, WRITER, context.repair, REVERT, sentence, [write], shown, states)
    # Only some writers take memQL's lock.
    between = {"after": bound(max(current.last_version, at - CLOCK_SKEW)), "before": bound(at)}
    overtaken = query("overtaken", **place.sql_args, under=versions.under([current.id]), **between)
    planned = replace(planned, steps=(*planned.steps, step("Check that no write came in between", overtaken, 0)))
    is_ahead = at > old.now + CLOCK_SKEW
    needs = [REVIVE] * _gives_access(judge, current) + ["times"] * is_ahead
    return asked.finish(planned, old.written, needs, [_ahead(current)] * is_ahead)


def _shown(context: RepairContext, current: CurrentRow, old: Any) -> writes.Shown:
    before, provenance = row_of(context.judge, current, ()), Fact("Provenance", ": ".join(PROVENANCE.values()))
    after = replace(before, type=shown_type(current._replace(type=old.type)), version=f"{current.versions + 1:,}")
    after = replace(after, written=None, author=REPAIR_AUTHOR, tombstone=False, facts=(provenance,))
    if not context.repair.shown:
        return writes.Shown((before,), (after,))
    now, then = read_versions(context.judge, [before.ref, pack(current.id, old.written, old.partition)])
    return writes.Shown.of(before, after, now, then)


def _gives_access(judge: Judge, current: CurrentRow) -> bool:
    concept = judge.place.concept
    is_credential = judge.place.nodes.name == SECRETS or any(map(reverts.names_credential, concept.split(":")))
    return is_credential or concept.startswith("v1:identity:") or (current.deleted and concept in TOKEN_SUBJECTS)


def _ahead(current: CurrentRow) -> str:
    return (
        f"Its newest row is dated {instant(current.written)}, so the new version is dated just after that. "
        "Until then, no write by the application becomes current."
    )


ACTION = Action(REVERT, lambda context: True, plan, reverts.PARAMETERS, is_default=False)
