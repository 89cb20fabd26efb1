"""The undo of a repair's rewritten references."""

from datetime import datetime

from psycopg import sql

from idadmin.stores.engine import images, journal, step
from idadmin.stores.memql.judge.judge import Judge
from idadmin.stores.memql.repair.find_references import ReferencingTable, obstacle, referencing_tables
from idadmin.stores.memql.repair.merge import appended_copy
from idadmin.stores.memql.repair.rewrite_references import LABEL, backward, forward
from idadmin.stores.memql.repair.statements import moves_of
from idadmin.stores.memql.repair.wording import named
from idadmin.stores.memql.schema.tables import HEARTBEATS
from idadmin.stores.memql.undo.part import UndoPart
from idadmin.stores.postgres import Queries, Query, Transaction, compose
from idadmin.stores.types import Entry
from idadmin.text.phrases import counted, instant

query = Queries(__file__, "references.sql")

Key = tuple[str, datetime]
Trace = list[tuple[Key, Key]]  # The key of an image, and the key that its row, or a copy of it, has now.


def undo_references(judge: Judge, entry: Entry) -> tuple[UndoPart, dict[str, sql.Composable]]:
    """Return this part of the undo, and by table the condition for a row `t` that it restores."""
    part, tables = UndoPart(), referencing_tables(judge.layout)
    names = [name for name in tables if name in entry.undo_data["referrers"]]
    return part, {name: _undo_table(judge.tx, entry, tables[name], part) for name in names}


def _undo_table(tx: Transaction, entry: Entry, referrer: ReferencingTable, part: UndoPart) -> sql.Composable:
    table, olds, new = referrer.table, entry.undo_data["rewritten"], entry.address
    partition = ["partition"] if "partition" in table.columns else []
    saved = images.saved(table, entry.id, LABEL, ["id", "createdAt", "createdBy", "payload", *partition])
    keys = [tuple(row) for row in tx.rows(images.saved(table, entry.id, LABEL, ["id", "createdAt"]))]
    trace = _trace(tx, entry, referrer, keys, part)
    part.referrers.update(id for _, (id, _) in trace)
    originals = _originals(saved, trace)
    same_partition = sql.SQL("t.partition = was.partition" if partition else "true")
    shared = {"originals": originals, "same_partition": same_partition, "olds": olds, "new": new}

    def during(times: list[datetime], name: str, **arguments: object) -> Query:
        return referrer.during(times, lambda part: query(name, **part.sql_args, **shared, **arguments))

    expected = forward("was.payload", olds, new)
    rows = tx.rows(during([at for _, (_, at) in trace], "rewritten", forward=expected))
    for row in rows:
        if row.changed or obstacle(row):
            what = f"is now {obstacle(row)}" if not row.changed else "has changed since"
            part.later.append(f"The rewritten reference in {named([row.id])} at {instant(row.at)} {what}.")
            break
    if times := [row.at for row in rows if not obstacle(row)]:
        count, restore = len(times), during(times, "restore", payload=backward(olds, new))
        title = f"Restore the references in {counted(count, 'row')} of {table.name}"
        lock = step(f"Lock the rewritten rows of {table.name}", during(times, "lock"), count)
        part.steps += [lock, step(title, restore, count)]
        part.done["restore the references in", "row"] += count
    return compose('(t.id, t."createdAt") IN (SELECT now_id, now_at FROM {})', originals)


def _trace(tx: Transaction, entry: Entry, referrer: ReferencingTable, keys: list[Key], part: UndoPart) -> Trace:
    """Follow the rows through the later repairs that are not undone, and through the undos of earlier ones."""
    trace, seq = [(key, key) for key in keys], entry.seq
    while True:
        touching = journal.entries(tx, addresses={id for _, (id, _) in trace})
        later = [each for each in touching if each.seq > seq and not each.undone]
        if not later:
            return trace
        repair, seq = later[-1], later[-1].seq
        followed = _follow(tx, repair, referrer, trace)
        # A row that the repair collapsed has no move.
        if repair.is_repair and (followed != trace or any(id in repair.old_ids for _, (id, _) in trace)):
            address = named([repair.address])
            part.later.append(f"The later repair {repair.id} moved a rewritten reference to {address}.")
        trace = followed


def _follow(tx: Transaction, repair: Entry, referrer: ReferencingTable, trace: Trace) -> Trace:
    if referrer.table.name == HEARTBEATS:
        ids = {old[0]: new[0] for old, new in tx.rows(images.saved_moves(referrer.table, repair.id))}
        return [(was, (ids.get(id, id), at)) for was, (id, at) in trace]
    rows = tx.rows(moves_of(referrer.table, repair.id))
    moved = {(row.old_id, row.old_at): (row.new_id, row.new_at) for row in rows}
    followed = [(was, moved.get(now, now)) for was, now in trace]
    if copy := appended_copy(repair):
        followed += [(was, copy[1]) for was, now in trace if now == copy[0]]
    return followed


def _originals(saved: sql.Composable, trace: Trace) -> sql.SQL:
    elsewhere = {was for was, now in trace if was != now}
    pairs = [(*was, *now) for was, now in trace if was in elsewhere]
    ids, ats, now_ids, now_ats = ([pair[column] for pair in pairs] for column in range(4))
    return query("originals", images=saved, ids=ids, ats=ats, now_ids=now_ids, now_ats=now_ats)
