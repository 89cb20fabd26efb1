"""What is known of a batch: from its store's journal, and from idadmin's state if it ran here."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from time import monotonic
from typing import NamedTuple

from django.utils import timezone

from idadmin.batching import batched
from idadmin.repairs.after_commit import targets
from idadmin.repairs.batch import outcomes
from idadmin.repairs.models import Batch, Item
from idadmin.stores import NotFound, Store, StoreError, Unavailable
from idadmin.stores.types import Entry, Fault

CHECKED_AT_ONCE = 200


class Node(NamedTuple):
    """One address of the batch, and what became of it."""

    address: str
    place: str
    outcome: str
    repaired_as: str  # Its address after the repair.
    entry: str
    message: str


class Write(NamedTuple):
    """The writes that made one node's repair necessary."""

    rule: str
    authors: list[str]
    first: datetime | None
    last: datetime | None
    found: datetime | None


@dataclass(frozen=True)
class Facts:
    store: Store
    id: str
    batch: Batch | None  # None: it ran from another installation.
    repairs: list[Entry]  # Oldest first, as are the undos.
    undos: list[Entry]
    nodes: list[Node]

    @property
    def standing(self) -> list[Entry]:
        return [entry for entry in self.repairs if not entry.undone]


@dataclass
class Check:
    """What the rules see now where the repairs that stand were made."""

    at: datetime = field(default_factory=timezone.now)
    checked: int = 0  # Repairs, not addresses.
    faults: dict[tuple[str, str, str], Fault] = field(default_factory=dict)
    problems: dict[str, None] = field(default_factory=dict)  # Why some were not checked.


def gather(store: Store, id: str) -> Facts:
    batch = Batch.objects.filter(id=id, store=store.name).first()
    entries = list(store.journal.all_entries(batch=id)) if store.has_repairs else []
    repairs = [entry for entry in reversed(entries) if entry.is_repair]
    if not (batch or repairs):
        raise NotFound(f"{store.name} has no batch with this id.")
    undos = list(store.journal.all_entries(undoing=id))[::-1] if any(entry.undone for entry in repairs) else []
    if batch:
        outcomes.refresh(store, [batch])
    return Facts(store, id, batch, repairs, undos, _nodes(batch.items.order_by("id") if batch else (), repairs))


def _nodes(items: Iterable[Item], repairs: list[Entry]) -> list[Node]:
    """The journal has the last word: a running batch notes its items late, and another installation not at all."""
    unclaimed = {entry.id: entry for entry in repairs}
    by_address = {(entry.place, address): entry.id for entry in repairs for address in entry.addresses}
    nodes = []
    for item in items:
        if entry := unclaimed.pop(item.entry or by_address.get((item.place, item.address), ""), None):
            nodes.append(_repaired(item.address, entry))
        else:
            nodes.append(Node(item.address, item.place, item.outcome, "", "", item.message))
    return nodes + [_repaired(each.undo_data.get("request", [each.address])[0], each) for each in unclaimed.values()]


def _repaired(address: str, entry: Entry) -> Node:
    outcome = Item.Outcome.UNDONE if entry.undone else Item.Outcome.REPAIRED
    return Node(address, entry.place, outcome.value, entry.address, entry.id, "")


def writes(batch: Batch) -> list[Write]:
    """A finding knows more than its item, but only until its node is written again."""
    of_finding = [f"finding__{name}" for name in ("authors", "first_written", "last_written", "first_seen")]
    found = []
    for rule, author, written, *seen in batch.items.values_list("rule", "author", "written", *of_finding):
        authors, _, last, first_seen = seen
        is_as_previewed = authors is not None and written in (None, last)
        found.append(
            Write(rule, *seen)
            if is_as_previewed
            else Write(rule, [author] * bool(author), written, written, first_seen)
        )
    return found


def check(facts: Facts, seconds: float | None = None) -> Check:
    """Look on the primary, for about `seconds` at most."""
    result, began = Check(), monotonic()
    by_place: dict[str, list[Entry]] = defaultdict(list)
    for entry in facts.standing:
        by_place[entry.place].append(entry)
    for chunk in (chunk for entries in by_place.values() for chunk in batched(entries, CHECKED_AT_ONCE)):
        if seconds is not None and monotonic() - began > seconds:
            result.problems["A page has no time to check more. The command `idadmin report` checks them all."] = None
            break
        try:
            result.faults |= {(each.place, each.address, each.rule.name): each for each in _faults(facts.store, chunk)}
            result.checked += len(chunk)
        except StoreError as error:
            result.problems[str(error)] = None
            if isinstance(error, Unavailable):
                break
    return result


def _faults(store: Store, entries: Iterable[Entry]) -> list[Fault]:
    addresses: dict[str, set[str]] = defaultdict(set)
    for place, address in targets(list(entries)):
        addresses[place].add(address)
    return [fault for place in addresses for fault in store.examine(place, addresses[place], primary=True)]
