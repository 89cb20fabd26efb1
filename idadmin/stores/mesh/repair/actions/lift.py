"""Lift: raise a live row's version above the top of its history."""

from dataclasses import replace

from idadmin.identity.digest import digest_id
from idadmin.stores.engine import writes
from idadmin.stores.mesh.repair.merge import HEADROOM
from idadmin.stores.mesh.repair.planner import RepairContext
from idadmin.stores.mesh.repair.statements import stamps
from idadmin.stores.mesh.repair.writer import WRITER, mirror_top, row_key
from idadmin.stores.mesh.rules import VERSION_BEHIND_HISTORY
from idadmin.stores.types import Action, Plan


def applies(context: RepairContext) -> bool:
    return context.target in context.node.live and any(each.rule is VERSION_BEHIND_HISTORY for each in context.faults)


def plan(context: RepairContext) -> Plan:
    tx, table, row, [fault] = context.tx, context.described.table, context.winner, context.faults
    version = max(*(state.version for state in context.node.states), mirror_top(tx, table, row)) + HEADROOM
    key = row_key(table, row.key)
    write = writes.Write(table, key, key, stamps(table, version), only_copy=False)
    sentence = f"Lift {fault.address} from version {row.version} to {version}, above its history. Its content stays."
    planned = writes.plan(tx, WRITER, context.repair, "lift", sentence, [write])
    # The row's own writes leave the preview good, so that a busy node can be lifted.
    fingerprint = digest_id("lift", fault.needs, planned.summary.warnings)
    return replace(planned, fingerprint=fingerprint, needs=fault.needs, faults=context.faults)


ACTION = Action("lift", applies, plan)
