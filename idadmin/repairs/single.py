"""Applies one previewed repair or undo."""

from dataclasses import dataclass

from idadmin.repairs import aftermath, approvals
from idadmin.stores.base import Store
from idadmin.stores.errors import Refused, StoreError
from idadmin.stores.faults import NEEDS, Fault
from idadmin.stores.plans import Entry, Plan, Repair, Request


@dataclass(frozen=True)
class Outcome:
    entry: Entry
    repeated: bool = False  # The plan had been applied before, and nothing ran now.
    remaining: tuple[Fault, ...] = ()  # What the rules see at the address afterwards.
    unchecked: str = ""  # Why they could not look.


def apply(store: Store, request: Request, plan_id: str, by: str, reason: str, override: bool = False) -> Outcome:
    """Apply the plan that was previewed under this id. Any StoreError but Unavailable means that nothing changed."""
    earlier = store.engine.entries(id=plan_id)
    if earlier and not earlier[0].undone:
        return Outcome(earlier[0], repeated=True)
    signature = approvals.sign(store.name, plan_id, by, reason, override)

    def check(plan: Plan) -> None:
        if isinstance(request, Repair) and plan.needs and request.to is None:
            needs = " ".join(NEEDS[need] for need in plan.needs)
            raise Refused(f"This repair is not safe ({', '.join(plan.needs)}), so name its key with --to. {needs}")
        if isinstance(request, Repair) and plan.sought and request.references is None:
            raise Refused("The search for references to the old id has not finished. Preview the repair again.")

    entry, plan = store.engine.apply(request, plan_id, signature, check)
    if plan is None:
        return Outcome(entry, repeated=True)
    aftermath.announce(store.name, entry)
    approvals.close(plan_id)
    try:
        faults = aftermath.after_repair(store, plan, entry) if entry.is_repair else aftermath.after_undo(store, [entry])
    except StoreError as error:
        return Outcome(entry, unchecked=str(error))
    return Outcome(entry, remaining=tuple(faults))
