"""Puts the old id back in the rows whose references a repair rewrote."""

from datetime import datetime

from psycopg import sql

from idadmin.stores.engine import images, journal
from idadmin.stores.engine.steps import step
from idadmin.stores.memql.judge.judge import Judge
from idadmin.stores.memql.repair.find_references import Holder, holders, obstacle
from idadmin.stores.memql.repair.merge import appended_copy
from idadmin.stores.memql.repair.rewrite_references import LABEL, backward, forward, query
from idadmin.stores.memql.repair.statements import moves_of
from idadmin.stores.memql.repair.wording import named
from idadmin.stores.memql.schema.tables import HEARTBEATS
from idadmin.stores.memql.undo.part import Reversal
from idadmin.stores.postgres.connection import Transaction
from idadmin.stores.types.journal import Entry
from idadmin.text.phrases import counted, instant

Key = tuple[str, datetime]
Trace = list[tuple[Key, Key]]  # The key of an image, and the key that its row, or a copy of it, has now.


def undo_references(judge: Judge, entry: Entry) -> tuple[Reversal, dict[str, sql.Composable]]:
    """Return the reversal, and by table the condition for a row `t` that it restores."""
    reversal = Reversal()
    tables = {name: holder for name, holder in holders(judge.layout).items() if name in entry.undo_data["referrers"]}
    return reversal, {name: _undo_table(judge.tx, entry, holder, reversal) for name, holder in tables.items()}


def _undo_table(tx: Transaction, entry: Entry, holder: Holder, reversal: Reversal) -> sql.Composable:
    table, olds, new = holder.table, entry.undo_data["rewritten"], entry.address
    partition = ["partition"] if "partition" in table.columns else []
    saved = images.saved(table, entry.id, LABEL, ["id", "createdAt", "createdBy", "payload", *partition])
    keys = query("image_keys", images=saved)
    trace = _trace(tx, entry, holder, [tuple(row) for row in tx.rows(keys)], reversal)
    same_partition = sql.SQL("t.partition = was.partition" if partition else "true")
    shared = {
        "table": table.sql,
        "originals": _originals(saved, trace),
        "same_row": query("same_row", reach=holder.reach, same_partition=same_partition),
        "fenced": holder.fenced,
        "compressed": holder.compressed,
        "olds": olds,
        "new": new,
    }
    rows = tx.rows(query("rewritten", forward=forward("was.payload", olds, new), **shared))
    for row in rows:
        if row.changed or obstacle(row):
            what = f"is now {obstacle(row)}" if not row.changed else "has changed since"
            reversal.later.append(f"The rewritten reference in {named([row.id])} at {instant(row.at)} {what}.")
            break
    if count := sum(not obstacle(row) for row in rows):
        restore = query("restore", payload=backward(olds, new), **shared)
        title = f"Restore the references in {counted(count, 'row')} of {table.name}"
        hold = step(f"Lock the rewritten rows of {table.name}", query("hold_rewritten", **shared), count)
        reversal.steps += [hold, step(title, restore, count)]
        reversal.done["restore the references in", "row"] += count
    return query("has_key", keys=query("original_keys", originals=shared["originals"]))


def _trace(tx: Transaction, entry: Entry, holder: Holder, keys: list[Key], reversal: Reversal) -> Trace:
    """Follow the rows through the later repairs that stand, and through the undos of earlier ones."""
    trace, seq = [(key, key) for key in keys], entry.seq
    while True:
        touching = journal.entries(tx, addresses={id for _, (id, _) in trace})
        later = [each for each in touching if each.seq > seq and not each.undone]
        if not later:
            return trace
        repair, seq = later[-1], later[-1].seq
        followed = _follow(tx, repair, holder, trace)
        # A row that the repair collapsed has no move.
        if repair.is_repair and (followed != trace or any(id in repair.old_ids for _, (id, _) in trace)):
            address = named([repair.address])
            reversal.later.append(f"The later repair {repair.id} moved a rewritten reference to {address}.")
        trace = followed


def _follow(tx: Transaction, repair: Entry, holder: Holder, trace: Trace) -> Trace:
    if holder.table.name == HEARTBEATS:
        ids = {old[0]: new[0] for old, new in tx.rows(images.saved_moves(holder.table, repair.id))}
        return [(was, (ids.get(id, id), at)) for was, (id, at) in trace]
    rows = tx.rows(query("later_moves", moves=moves_of(holder.table, repair.id)))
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
