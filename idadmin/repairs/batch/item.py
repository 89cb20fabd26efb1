"""Repairs one item of a batch: it is planned again at its turn, and applied if it is still what was previewed."""

from collections.abc import Iterable
from functools import partial

from idadmin.repairs import service
from idadmin.repairs.batch.addresses import Addresses
from idadmin.repairs.batch.runner import Task
from idadmin.repairs.models import Item
from idadmin.stores import Refused, Store
from idadmin.stores.types import CONTENT_FROM, Plan, Reference, Repair, Signature


def searched(store: Store, item: Item) -> list[str]:
    """The ids whose references a plan has to know: the old ones, and a target that is new."""
    if not store.has_references:
        return []
    return [key[-1] for key in item.keys if key != item.target] + ([] if item.target in item.keys else item.target[-1:])


class Repairer:
    """Makes the tasks that repair items."""

    def __init__(self, store: Store, signature: Signature, items: Iterable[Item], follow_writes: bool) -> None:
        self._store, self._signature, self._follow_writes = store, signature, follow_writes
        self._nodes = Addresses(map(self._addresses, items))

    def task(self, item: Item, found: tuple[Reference, ...]) -> Task:
        request = Repair(item.address, item.place, follow_writes=self._follow_writes, references=found, shown=False)
        referrers = {each.address for each in found if each.exact and each.old != item.target[-1]}
        locks, check = self._nodes.changed_by(self._addresses(item), referrers), partial(self._check, item)
        return Task(locks, partial(service.apply_item, self._store, request, self._signature, check, locks))

    def _addresses(self, item: Item) -> set[str]:
        """Where the node is before and after its repair."""
        ids = searched(self._store, item)
        return {item.address, *ids, *(item.target if ids else ())}

    def _check(self, item: Item, plan: Plan) -> None:
        previewed = {"target": item.target, "content choice": item.content_from, "needs": item.needs}
        now = {"target": plan.key(), "content choice": plan.key(CONTENT_FROM) or plan.key(), "needs": plan.needs}
        changed = [name for name, value in now.items() if list(value or ()) != (previewed[name] or [])]
        if not set(plan.references.searched) <= set(searched(self._store, item)):
            changed.append("keys")
        if not (changed or self._follow_writes) and plan.content_stamp != item.content_stamp:
            changed.append("content")
        if changed:
            raise Refused(f"Its {' and '.join(changed)} changed since the preview.")
