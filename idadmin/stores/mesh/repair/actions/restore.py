"""Restore: insert a deleted node again from its history."""

from dataclasses import replace

from idadmin.identity.mesh import table_of
from idadmin.stores.mesh.repair.actions import merge
from idadmin.stores.mesh.repair.planner import RepairContext
from idadmin.stores.types.actions import Action
from idadmin.stores.types.plans import Plan


def plan(context: RepairContext) -> Plan:
    """History does not say which table a node was in, so it goes where the application will look."""
    site = context.site
    place = site.layout.find(site.place.schema, table_of(context.seen.path)) or site.place
    return merge.plan("restore", replace(context, site=replace(site, place=place)))


ACTION = Action("restore", lambda context: not context.seen.live, plan, merge.PARAMETERS)
