"""Revert: write an older version's state as the newest version, also of a deleted node."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from psycopg import sql

from idadmin.identity.digest import digest_id
from idadmin.identity.mesh import Key, carries_permissions, is_mirrored, keys_of, table_of
from idadmin.stores import NotFound, Refused
from idadmin.stores.engine import reverts, rows, step, writes
from idadmin.stores.engine.reverts import Revert
from idadmin.stores.engine.writes import Write
from idadmin.stores.mesh.browse import history
from idadmin.stores.mesh.browse.content import GONE, StoredAt, read_snapshots, stored_at
from idadmin.stores.mesh.judge.stored import ref_of
from idadmin.stores.mesh.repair import statements
from idadmin.stores.mesh.repair.merge import CREATION, HEADROOM
from idadmin.stores.mesh.repair.planner import RepairContext
from idadmin.stores.mesh.repair.writer import MeshWriter, mirror_top, row_key
from idadmin.stores.mesh.schema.tables import BOOKKEEPING, Relation, keyed, payload
from idadmin.stores.postgres import FIRST_INSTANT, Queries, Table, compose, joined
from idadmin.stores.types import REPAIR_AUTHOR, REVERT, REVIVE, Action, NoHistory, Plan, SeveralKeys, Step
from idadmin.text.phrases import instant

query = Queries(__file__, "revert.sql")

UNDATED_DELETE = "A mesh does not record when or by whom a node was deleted. It may have been deleted on purpose."


class OldVersion(NamedTuple):
    at: StoredAt
    row: Any  # As the query `version` reads it.


def plan(context: RepairContext) -> Plan:
    asked, node, described = Revert.of(context.repair), context.node, context.described
    if len(node.current) > 1:
        first = "Merge its rows" if node.live else "Restore it"
        raise SeveralKeys(f"{node.path} is stored under {len(node.current)} keys. {first} first, and then revert it.")
    if not node.live:  # History does not record which table a node was in.
        place = described.layout.find(described.place.schema, table_of(node.path)) or described.place
        context = replace(context, described=replace(described, place=place))
    candidates = _candidates(context, asked)
    old = max(candidates, key=lambda each: (each.row.written or FIRST_INSTANT, each.row.version))
    if old.row.is_current or (old.row.deleted and _is_deleted(context)):
        raise asked.unchanged()
    if old.row.deleted:
        raise asked.was_deleted()
    if asked.author:
        asked.refuse_others(context.tx.rows(_others(context, asked, old, candidates)), old.row.content_digest)
    return _plan(context, asked, old)


def _candidates(context: RepairContext, asked: Revert) -> list[OldVersion]:
    """Read the version that was asked for or, of each key and history table, the highest one of that time."""
    tx, node, place = context.tx, context.node, context.described.place
    live = next(iter(node.live.values()), None)
    if asked.as_of is None:
        wanted = [stored_at(place, node.path, asked.ref)]
        if not wanted[0].table.is_history:
            raise asked.unchanged() if wanted[0].key in node.live else NotFound(GONE)
    elif live and live.written and live.written <= asked.as_of:
        raise asked.unchanged()
    else:
        streams = [(table, key) for table in place.histories for key in node.history]
        found = tx.each(*(history.written_by(*stream, asked.as_of) for stream in streams))
        numbered = zip(streams, found, strict=True)
        wanted = [StoredAt(*stream, row.version) for stream, [row] in numbered if row.version is not None]
    read = zip(wanted, tx.each(*(_version(context, each) for each in wanted)), strict=True)
    if candidates := [OldVersion(at, row) for at, found in read for row in found]:
        return candidates
    raise _missing(context, asked)


def _version(context: RepairContext, at: StoredAt) -> sql.SQL:
    table, old = context.described.place.table, at.table
    both = {"table": table.source, "history": old.source, "payload": payload("t", table, old)}
    conditions = {"live": keyed(context.node.live), "where": keyed([(*at.key, at.version)])}
    return query("version", author=old.author, deleted=old.is_deleted, **both, **conditions)


def _missing(context: RepairContext, asked: Revert) -> Refused:
    """Tell a node that is new from one whose old versions are not kept."""
    node = context.node
    if asked.as_of is None:
        return NotFound(GONE)
    created = next((live.created for live in node.live.values()), None)
    oldest = min(node.history.values(), key=lambda each: each.first_version, default=None)
    if created > asked.as_of if created else oldest and oldest.first_version <= 1:
        return asked.created_since(oldest.first_written if oldest else created)
    why = f"its oldest version is of {instant(oldest.first_written)}" if oldest else "the store keeps no history of it"
    return NoHistory(f"It is not known what {node.path} was {asked.then}: {why}.")


def _others(context: RepairContext, asked: Revert, old: OldVersion, candidates: list[OldVersion]) -> sql.SQL:
    node, place = context.node, context.described.place
    starts = {(each.at.table, each.at.key): each.at.version for each in candidates}

    def later(table: Relation, key: Key) -> sql.SQL:
        condition: object = True
        if (table, key) in starts:
            condition = compose("t.version > {}", starts[table, key])
        elif table.is_history:
            condition = compose("t.last_modified > {}", asked.as_of or old.row.written)
        return query("later", table=table.source, author=table.author, key=keyed([key]), later=condition)

    versions = [later(table, key) for table in place.histories for key in node.history]
    versions += [later(place.table, key) for key in node.live]
    return asked.others(joined(versions, " UNION ALL "))


def _plan(context: RepairContext, asked: Revert, old: OldVersion) -> Plan:
    tx, node, table, [current] = context.tx, context.node, context.described.table, context.node.current
    live, source = node.live.get(current.key), context.described.catalog(old.at.table)
    top = max(*(state.version for state in node.states), mirror_top(tx, table, replace(current, type=old.row.type)))
    version, key, where = top + HEADROOM, row_key(table, current.key), keyed([(*old.at.key, old.at.version)])
    values = rows.as_they_are(_carried(table, source)) | statements.stamps(table, version)
    is_unsaved = bool(live and not live.in_history)
    changes = [Write(table, key if live else None, key, values, rows.select(source, where, "*"), only_copy=is_unsaved)]
    if is_unsaved:
        changes.insert(0, _copy_to_history(context, top + 1))
    verb = f"Bring back the deleted {node.path} with" if _is_deleted(context) else f"Revert {node.path} to"
    number = f" as version {version}" if "version" in table.columns else ""
    sentence = (
        f"{verb} its version {old.row.version}{reverts.origin(old.row.written, old.row.author)}, written{number}."
    )
    sentence += f" The live row, which history lacks, is kept there as version {top + 1}." * is_unsaved
    states = digest_id("mesh", current.key, live and live.row_digest, top, str(source), old.at[1:], old.row.digest)
    writer, shown = MeshWriter(reverts=True, described=context.described), _shown(context, old, version)
    planned = writes.plan(tx, writer, context.repair, REVERT, sentence, changes, shown, states)
    planned = replace(planned, targets=planned.targets[-1:], steps=tuple(_guarded(context, source, where, planned)))
    needs = [REVIVE] if any(_gives_access(context, each) for each in (current.type, old.row.type)) else []
    return asked.finish(planned, old.row.written, needs, _warnings(context, old, values))


def _carried(table: Table, source: Table) -> list[str]:
    """List the columns that history holds, known or not. An update leaves all others as they are."""
    shared = (name for name in table.written if name in source.written)
    return [name for name in shared if name not in BOOKKEEPING and not table.columns[name].identity]


def _copy_to_history(context: RepairContext, version: int) -> Write:
    """The trigger skips a write whose number history has already, so the live row may be that content's only copy."""
    table, history, [key] = context.described.table, context.described.histories[0], context.node.live
    new = {**row_key(history, key), "version": str(version)}
    return Write(history, None, new, statements.copied_to(history, table), rows.select(table, keyed([key]), "*"))


def _guarded(context: RepairContext, source: Table, where: sql.Composable, planned: Plan) -> Iterator[Step]:
    node, table = context.node, context.described.table
    yield statements.all_locked(node.live)
    yield step("Lock the old version against pruning", compose("{} FOR SHARE", rows.select(source, where)), 1)
    yield from planned.steps
    others = keyed(key for key in keys_of(node.path) if key != node.latest.key)
    yield step("Check that no other key has a live row", rows.select(table, others), 0)


def _shown(context: RepairContext, old: OldVersion, version: int) -> writes.Shown:
    node, place, columns = context.node, context.described.place, context.described.table.columns
    before = node.row(node.latest.key)
    after = replace(before, place=str(place), name=old.row.name, type=old.row.type, live=True, tombstone=False)
    author = REPAIR_AUTHOR if "last_modified_by" in columns else ""
    after = replace(after, version=str(version) if "version" in columns else "", written=None, author=author)
    if not context.repair.shown:
        return writes.Shown((before,), (after,))
    now, then = read_snapshots(context.tx, place, node.path, [before.ref, ref_of(*old.at)])
    return writes.Shown.of(before, after, now, then)


def _is_deleted(context: RepairContext) -> bool:
    return all(live.deleted for live in context.node.live.values())


def _gives_access(context: RepairContext, node_type: str) -> bool:
    carries = carries_permissions(context.node.path, node_type, context.described.table.name)
    return carries or is_mirrored(node_type) or reverts.names_credential(node_type)


def _warnings(context: RepairContext, old: OldVersion, values: dict[str, Any]) -> Iterator[str]:
    node, table = context.node, context.described.table
    if not node.live:
        yield UNDATED_DELETE
        if lost := [name for name in table.written if name in CREATION or name not in {*values, *BOOKKEEPING}]:
            yield f"History cannot bring back {', '.join(lost)}: they get their defaults."
    elif context.described.place.is_satellite:
        yield f"No trigger copies the rows of {table} to history, so it may lack the versions in between."
    for live in node.live.values():
        if live.created and old.row.written and live.created > old.row.written:
            yield f"It was deleted, and created again at {instant(live.created)}. That version is from before."


ACTION = Action(REVERT, lambda context: True, plan, reverts.PARAMETERS, is_default=False)
