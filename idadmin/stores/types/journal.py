"""What the journal records."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from idadmin.stores.errors import Refused
from idadmin.stores.types.plans import TO, Plan, Request, Target, Undo


@dataclass(frozen=True)
class Signature:
    """Who answers for a repair, and why."""

    by: str
    reason: str
    batch: str | None = None
    approved_by: str | None = None
    override: bool = False  # An admin went ahead without the approval that the store requires.


@dataclass(frozen=True)
class Entry:
    """A repair, an undo or a pruning in the journal."""

    id: str
    seq: int
    at: datetime
    action: str
    place: str
    address: str
    addresses: list[str]
    target: list[str] | None
    sentence: str
    rows: int
    old_ids: list[str]
    warnings: list[str]
    follow_up: list[str]
    undo_data: dict[str, Any]
    undoes: str | None
    pruned: bool
    by: str
    reason: str
    batch: str | None
    approved_by: str | None
    override: bool
    undone_by: str | None = None

    @property
    def undone(self) -> bool:
        return self.undone_by is not None

    @property
    def is_repair(self) -> bool:
        return self.action not in ("undo", "prune")

    @property
    def targets(self) -> tuple[Target, ...]:
        """The first is the entry's own place and address."""
        places = self.undo_data.get("targets") or [(self.place, address) for address in self.addresses]
        return tuple(dict.fromkeys(Target(*each) for each in [(self.place, self.address), *places]))

    def check_repeat(self, request: Request) -> None:
        """Refuse a request that names this entry's plan, unless it is the same request and the entry stands."""
        if not self._answers(request):
            raise Refused(
                f"{self.id} is the {self.action} of {self.address} in {self.place}, which is not what you ask for now. "
                "Nothing was applied."
            )
        if self.undone:
            raise Refused(f"{self.id} was applied and then undone. Preview the repair again if you still want it.")

    def _answers(self, request: Request) -> bool:
        if isinstance(request, Undo):
            return self.undoes == request.entry
        address, place, typed_key = self.undo_data.get("request", (self.address, None, None))
        key = request.key(TO)
        return (
            self.is_repair
            and request.action in (None, self.action)
            and request.address in (address, *self.addresses)
            and request.place in (None, place, self.place)
            and (key is None or list(key) in (typed_key, self.target))
        )


class Applied(NamedTuple):
    entry: Entry
    plan: Plan | None  # None: this plan had been applied before, and nothing ran now.


class Pruning(NamedTuple):
    repairs: int  # These can no longer be undone.
    images: int
    kept: int  # Images that exist nowhere else.
