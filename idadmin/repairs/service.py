"""Applies one previewed repair or undo."""

from dataclasses import dataclass, replace

from django.db import DatabaseError

from idadmin.repairs import after_commit, approvals
from idadmin.repairs.references import Search
from idadmin.stores.base import Store
from idadmin.stores.errors import Refused, StoreError
from idadmin.stores.types.faults import NEEDS, Fault
from idadmin.stores.types.journal import Applied, Entry
from idadmin.stores.types.plans import Plan, Repair, Request


@dataclass(frozen=True)
class Outcome:
    entry: Entry
    repeated: bool = False  # The plan had been applied before, and nothing ran now.
    remaining: tuple[Fault, ...] = ()  # What the rules see at the address afterwards.
    unchecked: str = ""  # Why they could not look, or why what they saw was not recorded.


def apply(
    store: Store,
    request: Request,
    plan_id: str,
    by: str,
    reason: str,
    override: bool = False,
    search: Search | None = None,
) -> Outcome:
    """Apply the plan that was previewed under this id. Any StoreError but Unavailable means that nothing changed."""
    if earlier := store.engine.applied(request, plan_id):
        return _settle(store, Applied(earlier, None))
    signature = approvals.sign(store.name, plan_id, by, reason, override)
    store.engine.require_ready()
    if search:
        search.catch_up()
        request = replace(request, references=search.of())

    def check(plan: Plan) -> None:
        if isinstance(request, Repair) and plan.needs and request.to is None:
            needs = " ".join(NEEDS[need] for need in plan.needs)
            raise Refused(f"This repair is not safe ({', '.join(plan.needs)}), so name its key with --to. {needs}")
        if plan.searched and request.references is None:
            raise Refused("The search for references has not finished. Preview it again.")

    return _settle(store, store.engine.apply(request, plan_id, signature, check))


def _settle(store: Store, applied: Applied) -> Outcome:
    """Bring idadmin's own state up to date. The store has committed, and no failure here may hide that."""
    entry, plan = applied
    outcome = Outcome(entry, repeated=plan is None)
    if plan:
        after_commit.announce(store.name, entry)
    try:
        approvals.close(entry.id)
        faults = (
            after_commit.after_repair(store, plan, entry)
            if entry.is_repair
            else after_commit.after_undo(store, [entry])
        )
    except StoreError as error:
        return replace(outcome, unchecked=str(error))
    except DatabaseError as error:
        return replace(outcome, unchecked=after_commit.state_failure(error))
    return replace(outcome, remaining=tuple(faults))
