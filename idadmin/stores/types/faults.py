"""Rules, the faults that they find, and the checks that an audit is made of."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, Literal, TypeVar

from idadmin.content.texts import masked

Key = tuple[str, ...]
Severity = Literal["error", "warning"]
T = TypeVar("T")

# The judgements that a repair can leave to a person, in the order in which they are listed.
NEEDS = {
    "key": "The evidence alone does not settle that the node belongs under this key.",
    "content": "The keys hold different content, and it is not plain which should be current.",
    "columns": "The live rows hold different values in a column beside the content, and only one can stay.",
    "times": "A time is impossible, or contradicts the order of versions, so it is not known what was written last.",
    "rollback": "The live row is an old version that came back, and the repair would make it the newest for good.",
    "numbers": "Versions of the kept key would get new numbers, and other nodes cite those numbers.",
    "short-id": "The short id changes. Clients hold it, and other ids are hashes of it.",
    "tenant": "A tenant's prefix is dropped, and two tenants can own one short id for different things.",
    "identity": "The node is an identity or a secret, so its id may be the subject of a token.",
    "revive": "It brings back an identity, a secret, a token or a grant as it was, and so may undo a revocation.",
    "partitioned": "The table has a partition column, so an engine that expects the prefix may still run.",
    "old-release": "The installed release cannot read a node whose id has a slash. Upgrade it, or keep another key.",
    "still-written": "The faulty id was written in the last 24 hours, so its writer probably still runs.",
}
BATCH_NEEDS = ("key", "short-id", "tenant", "identity", "partitioned", "old-release", "still-written")


def in_order(needs: Collection[str]) -> tuple[str, ...]:
    return tuple(need for need in NEEDS if need in needs) if needs else ()


@dataclass(frozen=True)
class Rule:
    """One thing that can be wrong. Pages, commands and the docs all draw on these words."""

    name: str
    severity: Severity
    meaning: str
    harm: str
    writer: str
    fix: str
    repair: str | None = None  # Its action, such as "merge". None: the fault is only explained.
    family: str = ""  # Rules of one family share a node's finding. Empty: a family of its own.


@dataclass(slots=True, unsafe_hash=True)  # Never changed, but a frozen one takes five times as long to make.
class Fault:
    """What a rule sees at one address. It holds no content, because idadmin's own state keeps it."""

    rule: Rule
    scope: str  # The table or label: what a Check covers.
    place: str
    address: str
    canonical: str  # The address that stays the same while the fault changes shape or comes back.
    folder: str  # Where the tree shows it.
    keys: tuple[Key, ...]  # Sorted.
    evidence: tuple[str, ...]
    target: Key | None = None
    content_from: Key | None = None  # The key whose content a repair keeps unless told otherwise.
    content_stamp: str = ""  # Changes with each write to that key. Empty if it is the target.
    needs: tuple[str, ...] = ()
    disputed: tuple[str, ...] = ()  # Of "key" and "content": evidence speaks against the suggested one.
    refusal: str = ""  # Why this node cannot be repaired although its rule has a repair, and the way forward.
    authors: tuple[str, ...] = ()  # Of the faulty writes, as are the two times.
    first_written: datetime | None = None
    last_written: datetime | None = None

    def __post_init__(self) -> None:
        self.authors = tuple(dict.fromkeys(map(masked, self.authors)))

    @property
    def repairable(self) -> bool:
        return self.rule.repair is not None and not self.refusal

    @property
    def safe(self) -> bool:
        return self.repairable and not self.needs


@dataclass(frozen=True)
class Piece(Generic[T]):
    """What one short read of a long search found."""

    found: Sequence[T]
    progress: float  # From 0 to 1, of the search that it belongs to.


@dataclass(frozen=True)
class Check:
    """Some rules over one scope, or over a part of it. An audit runs checks side by side, in threads.

    `run` holds no transaction while it yields. It may yield a fault twice, or faults of other rules. If it raises a
    StoreError, the audit reports the scope and goes on.
    """

    scope: str
    rules: frozenset[str]
    run: Callable[[], Iterator[Piece[Fault]]]
    weight: float = 1  # Its share of the work, in any unit that the store's checks agree on.
