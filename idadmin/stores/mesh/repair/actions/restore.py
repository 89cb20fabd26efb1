"""Restore: insert a deleted node again from its history."""

from dataclasses import replace

from idadmin.identity.mesh import table_of
from idadmin.stores.mesh.repair.actions import merge
from idadmin.stores.mesh.repair.planner import RepairContext
from idadmin.stores.types import Action, Plan


def plan(context: RepairContext) -> Plan:
    """Restore into the table that the path selects, as history does not record which table a node was in."""
    described = context.described
    place = described.layout.find(described.place.schema, table_of(context.node.path)) or described.place
    return merge.plan("restore", replace(context, described=replace(described, place=place)))


ACTION = Action("restore", lambda context: not context.node.live, plan, merge.PARAMETERS)
