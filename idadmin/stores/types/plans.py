"""Repairs as data: what an operator asks for, and the plan that answers it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Generic, Literal, NamedTuple, TypeVar, cast

from idadmin.stores.errors import Refused
from idadmin.stores.types.faults import Fault, Key
from idadmin.stores.types.nodes import Row, Snapshot
from idadmin.text.phrases import instant

FOLLOWS_WRITES = "It follows writes: the newest version at that moment goes live, even one that no preview has shown."
REPAIR_AUTHOR = "idadmin"  # Of a version that a repair writes. The journal says who asked for it.

Value = Key | str | bool
Context = TypeVar("Context")  # What the kind's planner has read of the node, with the request.


class Parameter(NamedTuple):
    """Something that an operator can choose for an action. Pages and commands build their fields from these."""

    name: str
    type: Literal["key", "text", "time", "flag"]
    label: str
    help: str


# Every action takes this one: naming the key is how an operator confirms a repair that is not safe.
TO = Parameter("to", "key", "The key to keep", "The key to keep, as a JSON list.")
CONTENT_FROM = Parameter(
    "content_from", "key", "The content to keep", "The key whose content to keep. With --all: newest or kept."
)


class Reference(NamedTuple):
    """One stored row that mentions an id. Jobs store it as JSON, so it holds no content."""

    old: str
    table: str
    address: str
    version: str
    how: str  # In a few words, such as "whole string" or "object key".
    exact: bool  # False: it is listed, and not rewritten.


@dataclass(frozen=True)
class Repair:
    """A request to repair one node."""

    address: str
    place: str | None = None
    choices: Mapping[str, Value] = field(default_factory=dict)  # By parameter. One that is left out has its default.
    action: str | None = None  # None: the first default action that applies.
    large: bool = False
    follow_writes: bool = False  # Take the content's newest version, even one that no preview has shown.
    references: tuple[Reference, ...] | None = None  # What the search for the plan's `searched` ids found, if it ran.
    shown: bool = True  # False: nobody looks at the plan, so its rows get no content.

    def key(self, parameter: Parameter) -> Key | None:
        return cast(Key | None, self.choices.get(parameter.name))


@dataclass(frozen=True)
class Undo:
    entry: str
    keep_later: bool = False
    references: tuple[Reference, ...] | None = None
    large: bool = False  # Its preview may take longer than a page.
    shown: bool = True  # As in a Repair.


Request = Repair | Undo


class Target(NamedTuple):
    place: str
    address: str


@dataclass(frozen=True)
class Step:
    """One statement as it runs, or one for each period of time. It holds keys and numbers, never content."""

    title: str
    sql: str
    rows: int | None  # How many rows it must change or return. None: any number.
    refusal: str = ""  # What another number means, if trying again cannot change it.
    statements: tuple[str, ...] = ()  # What is sent, unless that is just `sql`.
    is_prepared: bool = False  # It only reads, and is slow the first time on a connection.


class Option(NamedTuple):
    """A key that the operator can choose, and what speaks for it."""

    key: Key
    evidence: tuple[str, ...]

    @classmethod
    def of(cls, row: Row) -> "Option":
        """Return the option of taking this row's content."""
        return cls(row.key, (f"Written {instant(row.written)}{f' by {row.author}' if row.author else ''}.",))


class Choice(NamedTuple):
    """The value that a plan has for a parameter, and what else it could be."""

    parameter: Parameter
    value: Value
    options: tuple[Option, ...] = ()
    takes_typed: bool = False  # The operator may type a key that is not among the options.
    scopes: tuple[str, ...] = ()  # Addresses at which a typed key goes to all of a duplicate, then to each key alone.


class Difference(NamedTuple):
    """A column beside the content in which the live rows of a merge differ."""

    column: str
    values: tuple[tuple[Key, str], ...]  # Masked and shortened. Empty: the row has no value there.
    kept: Key
    conflict: bool  # Several rows have a value, so one is dropped.


class Move(NamedTuple):
    """Where a range of one key's versions ends up in the merged history."""

    key: Key
    old: str
    new: str  # Empty: set aside in the journal.
    written: datetime | None
    versions: int = 1  # More than 1 where `old` and `new` are ranges.


@dataclass(frozen=True)
class Summary:
    """What a preview shows of a plan."""

    sentence: str
    warnings: tuple[str, ...] = ()
    follow_up: tuple[str, ...] = ()  # What the operator has to do afterwards.
    before: tuple[Row, ...] = ()
    after: tuple[Row, ...] = ()
    differences: tuple[Difference, ...] = ()
    moves: tuple[Move, ...] = ()  # Oldest first, folded into at most a page or two.
    reverted: tuple[Snapshot, Snapshot] | None = None  # The current version, and the older one that replaces it.


@dataclass(frozen=True)
class References:
    """What a plan does to the rows that name its node."""

    old_ids: tuple[str, ...] = ()  # The ids that it removes.
    searched: tuple[str, ...] = ()  # The ids that must be searched for before it is applied.
    rewritten: tuple[Reference, ...] = ()
    dangling: tuple[Reference, ...] = ()  # They name a removed id, and cannot be rewritten.
    harmless: tuple[Reference, ...] = ()


@dataclass(frozen=True)
class Plan:
    action: str
    targets: tuple[Target, ...]  # Every address that it changes. The first is where the node is afterwards.
    steps: tuple[Step, ...]
    rows: int  # How many rows it rewrites.
    fingerprint: str  # Changes when the preview no longer holds.
    summary: Summary
    choices: tuple[Choice, ...] = ()
    needs: tuple[str, ...] = ()  # As its fault has them, plus what the operator's own choices add.
    faults: tuple[Fault, ...] = ()  # What the rules see there now.
    content_stamp: str = ""  # As a fault has it. It is part of the id, unless the plan follows writes.
    references: References = References()
    undo_data: dict[str, Any] = field(default_factory=dict)  # JSON for its own undo. Readers see it: no content.
    id: str = ""  # The engine sets it.
    referrers: tuple[str, ...] = ()  # The addresses of the rows whose references an undo restores.
    last_entry: str = ""  # The journal entry that it follows at its addresses. The engine sets it.

    @property
    def place(self) -> str:
        return self.targets[0].place

    @property
    def address(self) -> str:
        return self.targets[0].address

    def key(self, parameter: Parameter = TO) -> Key | None:
        return next((cast(Key, choice.value) for choice in self.choices if choice.parameter == parameter), None)


@dataclass(frozen=True)
class Action(Generic[Context]):
    """One sort of repair, such as a merge. Each is a module in its kind's `repair/actions`."""

    name: str
    applies: Callable[[Context], bool]
    plan: Callable[[Context], Plan]
    parameters: tuple[Parameter, ...] = ()
    is_default: bool = True  # False: it runs only when a request names it.


@dataclass(frozen=True)
class Amendment:
    """Rewrites the references that a journaled repair or undo has left, as a part of its entry."""

    steps: tuple[Step, ...] = ()
    rows: int = 0
    undo_data: dict[str, Any] = field(default_factory=dict)  # The entry's afterwards.
    references: References = References()


class Stale(Refused):
    """The store changed since the preview. `plan` is the fresh one."""

    def __init__(self, message: str, plan: Plan) -> None:
        super().__init__(message)
        self.plan = plan
