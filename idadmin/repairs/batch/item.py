"""Repairs one item of a batch: it is planned again at its turn, and applied if it is still what was previewed."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from idadmin.repairs import service
from idadmin.repairs.batch.addresses import Addresses
from idadmin.repairs.batch.runner import Task
from idadmin.repairs.models import Batch, Item
from idadmin.stores import Refused, Store
from idadmin.stores.types import CONTENT_FROM, Plan, Reference, Signature


def searched(store: Store, item: Item) -> list[str]:
    """The ids whose references a plan has to know: the old ones, and a target that is new."""
    if not store.has_references:
        return []
    return [key[-1] for key in item.keys if key != item.target] + ([] if item.target in item.keys else item.target[-1:])


def moves_ids(store: Store, batch: Batch) -> bool:
    """Whether references have to follow. A batch's items are of one sort in this, so the first tells."""
    return any(searched(store, item) for item in batch.items.order_by("id")[:1])


def check(store: Store, item: Item, follow_writes: bool, plan: Plan) -> None:
    """Refuse a plan that is not what was previewed."""
    previewed = {"target": item.target, "content choice": item.content_from or item.target}
    now = {"target": plan.key(), "content choice": plan.key(CONTENT_FROM) or plan.key()}
    changed = [name for name, value in now.items() if list(value or ()) != list(previewed[name] or ())]
    if not changed and (added := set(plan.needs) - set(item.needs) - item.own_needs):
        raise Refused(f"It needs a judgement that the batch has not made: {', '.join(sorted(added))}.")
    if (set(plan.needs) ^ set(item.needs)) - item.own_needs:
        changed.append("needs")
    if any(item.decided.intersection(fault.disputed) for fault in plan.faults if fault.target == plan.key()):
        changed.append("evidence")
    if not set(plan.references.searched) <= set(searched(store, item)):
        changed.append("keys")
    is_same = plan.content_stamp == item.content_stamp and item.fingerprint in ("", plan.fingerprint)
    if not (changed or follow_writes or is_same):
        changed.append("content")
    if changed:
        raise Refused(f"Its {' and '.join(changed)} changed since the preview.")


class Repairer:
    """Makes the tasks that repair items."""

    def __init__(self, store: Store, signature: Signature, items: Iterable[Item], follow_writes: bool) -> None:
        self._store, self._signature, self._follow_writes = store, signature, follow_writes
        self._nodes = Addresses(map(self._addresses, items))

    def task(self, item: Item, found: tuple[Reference, ...]) -> Task:
        request = replace(item.request, follow_writes=self._follow_writes, references=found, shown=False)
        referrers = {each.address for each in found if each.exact and each.old != item.target[-1]}
        locks = self._nodes.changed_by(self._addresses(item), referrers)
        checked = partial(check, self._store, item, self._follow_writes)
        return Task(locks, partial(service.apply_item, self._store, request, self._signature, checked, locks))

    def _addresses(self, item: Item) -> set[str]:
        """Where the node is before and after its repair."""
        ids = searched(self._store, item)
        return {item.address, *ids, *(item.target if ids else ())}
