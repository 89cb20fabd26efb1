"""What the journal records."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from idadmin.stores.types.plans import Plan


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
    sought: list[str]
    warnings: list[str]
    aftercare: list[str]
    memo: dict[str, Any]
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


class Applied(NamedTuple):
    entry: Entry
    plan: Plan | None  # None: this plan had been applied before, and nothing ran now.


class Pruning(NamedTuple):
    repairs: int  # These can no longer be undone.
    images: int
    kept: int  # Images that exist nowhere else.
