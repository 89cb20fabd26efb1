"""Rekey: move a path's only row, and its history, to another split of that path."""

from functools import partial

from idadmin.stores.mesh.repair.actions import merge
from idadmin.stores.mesh.repair.planner import RepairContext
from idadmin.stores.types import Action


def applies(context: RepairContext) -> bool:
    node = context.node
    return bool(node.live) and len(node.keys) == 1 and context.target not in node.live


ACTION = Action("rekey", applies, partial(merge.plan, "rekey"), merge.PARAMETERS)
