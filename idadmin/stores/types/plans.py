"""Repairs as data: what is asked for, the plan that answers it, and the journal entry that records it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from idadmin.stores.errors import Refused
from idadmin.stores.types.faults import Fault, Key
from idadmin.stores.types.nodes import Row

FOLLOWS_WRITES = "It follows writes: the newest version at that moment goes live, even one that no preview has shown."


class Reference(NamedTuple):
    """One stored row that mentions an old id. It holds no content, so a job can keep it as JSON."""

    old: str
    table: str
    address: str
    version: str
    how: str  # In a few words, such as "whole string" or "object key".
    exact: bool  # False: it is listed, and left alone.


@dataclass(frozen=True)
class Repair:
    """What an operator asks for. A choice left as None falls to the default."""

    address: str
    place: str | None = None
    to: Key | None = None
    content_from: Key | None = None
    keep_numbers: bool = False
    large: bool = False
    follow_writes: bool = False  # Take the newest version of `content_from`, even one that no preview has shown.
    references: tuple[Reference, ...] | None = None  # What the search for the plan's `searched` ids found, if it ran.
    shown: bool = True  # False: nobody will look at the plan's `before` and `after`, so they get no content.


@dataclass(frozen=True)
class Undo:
    entry: str
    keep_later: bool = False
    references: tuple[Reference, ...] | None = None


Request = Repair | Undo


@dataclass(frozen=True)
class Step:
    """One statement, exactly as it runs. It holds keys and numbers, never content."""

    title: str
    sql: str
    rows: int | None  # How many rows it must change or return. None: any number.
    refusal: str = ""  # What another number means, if trying again cannot change it.


class Option(NamedTuple):
    """A key that the operator can choose, and what speaks for it."""

    key: Key
    evidence: tuple[str, ...]


class Difference(NamedTuple):
    """A column beside the content in which the live rows of a merge differ."""

    column: str
    values: tuple[tuple[Key, str], ...]  # Masked and shortened. Empty: the row has no value there.
    kept: Key
    conflict: bool  # Several rows have a value, so one is dropped.


class Move(NamedTuple):
    """Where a run of one key's versions ends up in the merged history."""

    key: Key
    old: str
    new: str  # Empty: set aside in the journal.
    written: datetime | None
    versions: int = 1  # More than 1 where `old` and `new` are ranges.


@dataclass(frozen=True)
class Plan:
    action: str  # merge, rekey, restore, lift or undo
    place: str
    address: str  # Where the node is afterwards.
    addresses: tuple[str, ...]  # Every address that it touches, old and new.
    fingerprint: str  # Changes when the preview no longer holds.
    sentence: str  # What is kept, moved and removed.
    steps: tuple[Step, ...]  # The last ones check keys and current content.
    rows: int  # How many rows it rewrites.
    target: Key | None = None
    content_from: Key | None = None
    content_stamp: str = ""  # As a fault has it. It is part of the id, unless the plan follows writes.
    keep_numbers: bool = False
    needs: tuple[str, ...] = ()  # As its fault has them, plus what the operator's own choices add.
    faults: tuple[Fault, ...] = ()  # What the rules see there now.
    options: tuple[Option, ...] = ()
    takes_typed_key: bool = False  # The operator may type a key that is not among the options.
    numbers_collide: bool = False  # So `keep_numbers` makes a difference.
    before: tuple[Row, ...] = ()
    after: tuple[Row, ...] = ()
    differences: tuple[Difference, ...] = ()
    moves: tuple[Move, ...] = ()  # Oldest first, folded into at most a page or two of runs.
    sought: tuple[str, ...] = ()  # The ids that it removes, whose references follow.
    searched: tuple[str, ...] = ()  # The ids whose references must be searched for before it is applied.
    rewritten: tuple[Reference, ...] = ()
    dangling: tuple[Reference, ...] = ()  # They name a removed id, and cannot be rewritten.
    left_alone: tuple[Reference, ...] = ()  # Harmless matches.
    warnings: tuple[str, ...] = ()
    aftercare: tuple[str, ...] = ()
    memo: dict[str, Any] = field(default_factory=dict)  # JSON that its undo needs. Readers see it: no content.
    id: str = ""  # The engine sets it.


@dataclass(frozen=True)
class Amendment:
    """Rewrites the references that a journaled repair or undo has left, as a part of its entry."""

    steps: tuple[Step, ...] = ()
    rows: int = 0
    memo: dict[str, Any] = field(default_factory=dict)  # The entry's memo afterwards.
    dangling: tuple[Reference, ...] = ()
    left_alone: tuple[Reference, ...] = ()


class Stale(Refused):
    """The store changed since the preview. `plan` is the fresh one."""

    def __init__(self, message: str, plan: Plan) -> None:
        super().__init__(message)
        self.plan = plan
