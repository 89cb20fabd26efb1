"""What every kind of store offers. Nothing outside this package asks which kind it has."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, ClassVar

from idadmin.stores.config import StoreConfig
from idadmin.stores.cursors import ForeignVersion
from idadmin.stores.errors import Refused
from idadmin.stores.types.engine import Engine, Journal
from idadmin.stores.types.faults import Check, Fault, Key, Piece, Rule
from idadmin.stores.types.journal import Entry
from idadmin.stores.types.lookups import Lookup
from idadmin.stores.types.nodes import (
    Browse,
    Diagnosis,
    Fact,
    History,
    Hits,
    Link,
    Listing,
    Node,
    Scan,
    Snapshot,
    Version,
)
from idadmin.stores.types.plans import Action, Amendment, Reference
from idadmin.stores.types.queries import Finder, NodeQuery


class Store(ABC):
    """One inspected database, shared by threads. A method raises nothing but a StoreError.

    Cursors (`after`) and refs travel in URLs, so a store refuses those that it cannot read.
    """

    kind: ClassVar[str]
    rules: ClassVar[Sequence[Rule]]
    actions: ClassVar[Sequence[Action[Any]]] = ()
    separator: ClassVar[str]  # Between the segments of a folder's path.
    language: ClassVar[str] = "SQL"  # Of its queries.
    keeps_deleted: ClassVar[bool] = False  # A deleted node leaves its history, or a tombstone.
    has_references: ClassVar[bool] = False  # A repair rewrites them.
    finds_referrers: ClassVar[bool] = False

    def __init__(self, config: StoreConfig) -> None:
        self.config = config
        self.name = config.name

    @abstractmethod
    def close(self) -> None: ...

    def crumbs(self, folder: str) -> list[Link]:
        """The folders from the top down to this one."""
        segments = folder.split(self.separator) if folder else []
        return [Link(segment, self.separator.join(segments[:depth])) for depth, segment in enumerate(segments, 1)]

    @abstractmethod
    def browse(self, request: Browse) -> Listing: ...

    @abstractmethod
    def node(self, address: str, place: str | None = None) -> Node:
        """The node in that place, or else in the likeliest one. Raises NotFound, or PartlyRead if it cannot tell."""

    def history(self, node: Node, cursor: str = "", backwards: bool = False) -> History:
        """The page that starts at the cursor or, going backwards or past the oldest version, ends there."""
        return History()

    def seek(self, node: Node, target: int | datetime) -> str:
        """The cursor of the version with this number or the next below it, or of the newest one at this time."""
        return ""

    def snapshots(self, node: Node, refs: Sequence[str]) -> list[Snapshot]:
        """Read rows or versions of this node. Raises NotFound, also for the ref of another node."""
        rows = {row.ref: row for row in node.rows}
        if not rows.keys() >= set(refs):
            raise ForeignVersion
        return [Snapshot.of(rows[ref]) for ref in refs]

    def describe(self, node: Node, ref: str) -> Version:
        """Enough of a version to name it, and to tell whether it follows another."""
        return self.snapshots(node, [ref])[0].version

    @abstractmethod
    def search(self, readings: Sequence[str]) -> Hits:
        """What indexes find for the readings of a pasted text."""

    def scan(self, readings: Sequence[str], after: str = "") -> Scan:
        """The next step in looking for what `search` cannot find."""
        return Scan()

    def parse(self, text: str) -> list[Fact]:
        """How this store reads an address, stored or not. Empty if it does not look like one."""
        return []

    def look_up(self, texts: Sequence[str]) -> Lookup:
        """What is at those of a content's strings that read as addresses. Only the first LINK_LOOKUPS are checked."""
        return Lookup()

    def referrers(self, address: str, after: str = "") -> Scan:
        """The next step in looking for the nodes that name this one. A masked value is no match."""
        raise Refused(
            f"idadmin does not look for references in a {self.kind} store, so it cannot tell what names this."
        )

    @abstractmethod
    def finder(self, wanted: NodeQuery, background: bool = False) -> Finder:
        """Begin a query. In the `background`, as for an export, reads are larger, may take longer and are retried."""

    @abstractmethod
    def checks(self, rules: Collection[str]) -> list[Check]:
        """The work of an audit of these rules. Every scope has a check, even an empty one."""

    @abstractmethod
    def examine(self, place: str, addresses: Collection[str], primary: bool = False) -> list[Fault]:
        """Every fault that the rules see now at these addresses, stored or canonical.

        With `primary`, it reads through the repair connection if there is one, which never lags.
        """

    def lag(self) -> timedelta | None:
        """How far the store is behind its primary. None if it is no replica."""
        return None

    @abstractmethod
    def diagnose(self) -> Diagnosis: ...

    @property
    def engine(self) -> Engine:
        raise self._no_repairs()

    @property
    def journal(self) -> Journal:
        raise self._no_repairs()

    def _no_repairs(self) -> Refused:
        return Refused(f"idadmin explains the faults of a {self.kind} store, but does not repair them.")

    @property
    def has_repairs(self) -> bool:
        return bool(self.actions)

    def can(self, action: str) -> bool:
        return any(each.name == action for each in self.actions)

    def possible_keys(self, address: str) -> Sequence[Key] | None:
        """The keys that a node at this address can have. None: any that the rules allow, so the operator types it."""
        return None

    def split_moved(self, table: str, recorded: Sequence[str]) -> tuple[Key, str]:
        """Read one side of a move in the journal: the node's key, and which of its versions, in words."""
        return tuple(recorded), ""

    def find_references(self, ids: Collection[str], since: datetime | None = None) -> Iterator[Piece[Reference]]:
        """Every mention of these ids, or those in rows dated `since` or later, in short reads and under no lock."""
        return iter(())

    def follow_references(self, entry: Entry, found: Sequence[Reference]) -> Amendment:
        """Rewrite those of these mentions that name an id which the entry removed, and sort the rest."""
        return Amendment()
