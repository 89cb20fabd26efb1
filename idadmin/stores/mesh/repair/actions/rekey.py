"""Rekey: move a path's only row, and its history, to another split of that path."""

from functools import partial

from idadmin.stores.mesh.repair.actions import merge
from idadmin.stores.mesh.repair.planner import RepairContext
from idadmin.stores.types.actions import Action


def applies(context: RepairContext) -> bool:
    seen = context.seen
    return bool(seen.live) and len(seen.keys) == 1 and context.target not in seen.live


ACTION = Action("rekey", applies, partial(merge.plan, "rekey"), merge.PARAMETERS)
