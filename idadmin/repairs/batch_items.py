"""Repairs one item of a batch: it is planned again at its turn, and applied if it is still what was previewed."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import partial

from idadmin.repairs.models import Item
from idadmin.stores.base import Store
from idadmin.stores.errors import Refused
from idadmin.stores.plans import Entry, Plan, Reference, Repair, Signature


def sought(store: Store, items: Iterable[Item]) -> set[str]:
    """The old ids whose references these items rewrite."""
    if not store.has_references:
        return set()
    return {key[-1] for item in items for key in item.keys if key != item.target}


class Repairer:
    """It talks only to the store, so any thread may use it."""

    def __init__(self, store: Store, signature: Signature, items: Iterable[Item], found: Iterable[Reference]) -> None:
        self._store, self._signature = store, signature
        self._owners = {address: item for item in items for address in self._addresses(item)}
        self._found: dict[str, list[Reference]] = defaultdict(list)
        for reference in found:
            self._found[reference.old].append(reference)

    def repair(self, item: Item) -> Entry:
        found = tuple(reference for old in sought(self._store, [item]) for reference in self._found.get(old, ()))
        request, check = Repair(item.address, item.place, references=found, shown=False), partial(self._check, item)
        return self._store.engine.apply(request, None, self._signature, check, self._claims(item, found)).entry

    def _claims(self, item: Item, found: Collection[Reference]) -> set[str]:
        """A referrer that is an item too may be under its old id or its new one by now."""
        referrers = {reference.address for reference in found if reference.exact}
        moving = [item, *(self._owners[address] for address in referrers if address in self._owners)]
        return referrers.union(*map(self._addresses, moving))

    def _addresses(self, item: Item) -> set[str]:
        """Where the node is before and after its repair."""
        old = sought(self._store, [item])
        return {item.address, *old, *(item.target if old else ())}

    def _check(self, item: Item, plan: Plan) -> None:
        previewed = {"target": item.target, "content choice": item.content_from, "needs": item.needs}
        now = {"target": plan.target, "content choice": plan.content_from, "needs": plan.needs}
        changed = [name for name, value in now.items() if list(value or ()) != (previewed[name] or [])]
        if not set(plan.sought) <= sought(self._store, [item]):
            changed.append("keys")
        if changed:
            raise Refused(f"Its {' and '.join(changed)} changed since the preview.")
