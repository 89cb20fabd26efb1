"""What the engine and the journal of any kind of store offer."""

from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from typing import Protocol, TypedDict, Unpack

from idadmin.stores.types.journal import Applied, Entry, Pruning, Signature
from idadmin.stores.types.plans import Plan, Request


class EntryFilter(TypedDict, total=False):
    """Selects the journal's entries that meet every given condition."""

    id: str
    batch: str
    undoing: str  # The undos of this batch's repairs.
    addresses: Collection[str]
    ending: Collection[str]  # The last segments of an address, in any case. No index serves this.
    # Each of these three holds words, which all have to occur, in any case. No index serves them.
    reason: str
    person: str  # Who applied it, or who approved it.
    address: str  # Any address that it touched.
    before: int | None  # A `seq`.
    after: int  # A `seq`. The limit then keeps the oldest of the later entries.


class Journal(Protocol):
    def exists(self) -> bool: ...

    def definition(self) -> str:
        """Return the statements that create it."""

    def entries(self, limit: int | None = None, **where: Unpack[EntryFilter]) -> list[Entry]:
        """Return them newest first."""

    def entry(self, id: str) -> Entry | None:
        return next(iter(self.entries(id=id)), None)

    def all_entries(self, **where: Unpack[EntryFilter]) -> Iterator[Entry]:
        """Yield them newest first, reading a page at a time."""
        while page := self.entries(500, **where):
            yield from page
            where["before"] = page[-1].seq

    def batch_counts(self, batches: list[str]) -> dict[str, tuple[int, int]]:
        """Return how many repairs of each batch stand, and how many are undone."""

    def key_moves(self, entry: str, limit: int) -> list[tuple[str, list[str], list[str]]]:
        """Return the table, old key and new key of the first rows that an entry moved."""

    def prunable(self, before: datetime) -> Pruning: ...


class Engine(Protocol):
    """Only `repairs.service` calls it."""

    def preview(self, request: Request, seconds: float | None = None) -> Plan:
        """Plan without locking. Each query gets `seconds`, or else as long as it would when applied."""

    def apply(
        self,
        request: Request,
        plan_id: str | None,
        signature: Signature,
        check: Callable[[Plan], None] = ...,
        addresses: Collection[str] = (),
    ) -> Applied:
        """Lock, plan again, and apply that plan once, if it has the previewed id and `check` does not raise.

        A request that names all the `addresses` that it changes may run beside others.
        """

    def require_ready(self) -> None:
        """Raise now what would refuse every repair."""

    def enable(self) -> bool:
        """Create the journal. Return False if it was there."""

    def prune(self, before: datetime, signature: Signature) -> Pruning:
        """Remove old images, and record who did."""
