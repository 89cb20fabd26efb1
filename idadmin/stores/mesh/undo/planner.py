"""Chooses how an entry is undone: a merge moves histories back, and any other action has row writes to invert."""

from idadmin.stores.engine import writes
from idadmin.stores.mesh.repair.statements import BY_KEY
from idadmin.stores.mesh.repair.writer import WRITER
from idadmin.stores.mesh.schema.tables import split_place
from idadmin.stores.mesh.undo import merge
from idadmin.stores.postgres.connection import Transaction
from idadmin.stores.types.journal import Entry
from idadmin.stores.types.plans import Plan, Undo


def plan_undo(tx: Transaction, entry: Entry, request: Undo) -> Plan:
    tx.queue(BY_KEY)
    recorded = entry.undo_data.get("writes")
    if recorded is None and entry.action == "lift":  # 0.1.0 saved the same images, but listed no writes.
        key = dict(zip(("namespace", "id"), entry.target or (), strict=True))
        recorded = [{"table": split_place(entry.place), "old": key, "new": key}]
    if recorded is None:
        return merge.plan(tx, entry, request.keep_later)
    return writes.plan_undo(tx, WRITER, entry, recorded, request.keep_later)
