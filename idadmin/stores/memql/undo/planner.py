"""Chooses how an entry is undone: a merge moves versions back, and any other action has row writes to invert."""

from idadmin.stores.engine import writes
from idadmin.stores.memql.judge.judge import Judge
from idadmin.stores.memql.repair.writer import WRITER
from idadmin.stores.memql.undo import merge
from idadmin.stores.types.journal import Entry
from idadmin.stores.types.plans import Plan, Undo


def plan_undo(judge: Judge, entry: Entry, request: Undo) -> Plan:
    if recorded := entry.undo_data.get("writes"):
        return writes.plan_undo(judge.tx, WRITER, entry, recorded, request.keep_later)
    return merge.plan(judge, entry, request)
