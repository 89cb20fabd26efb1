"""What browsing a store gives: folders, rows, histories and search results."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from idadmin.content import Columns, Content
from idadmin.content.texts import masked
from idadmin.stores.types.faults import Fault, Key

NO_COLUMNS = Columns()


class Fact(NamedTuple):
    name: str
    value: str


class Link(NamedTuple):
    label: str
    address: str


@dataclass(frozen=True)
class Row:
    """The current state of one key. Its name, type and author are masked here, whoever makes it."""

    place: str
    address: str
    key: Key
    ref: str = ""  # Names this row to `Store.snapshots`.
    name: str = ""
    type: str = ""
    version: str = ""  # As shown: a number, or a capped count of versions.
    written: datetime | None = None
    author: str = ""
    live: bool = True  # False: only history is left under this key.
    tombstone: bool = False  # The row itself says that the node is deleted.
    faults: tuple[Fault, ...] = ()
    flaw: tuple[int, int] | None = None  # The offending span of the key's last part.
    # Only on a node's own page and in a plan:
    content: Content | None = None
    columns: Columns = NO_COLUMNS  # Where the page compares several rows.
    facts: tuple[Fact, ...] = ()  # Masked by the store, which knows those that are addresses.

    def __post_init__(self) -> None:
        for field in ("name", "type", "author"):
            if (text := getattr(self, field)) not in self.address:
                object.__setattr__(self, field, masked(text))

    @property
    def deleted(self) -> bool:
        return self.tombstone or not self.live

    @property
    def own_name(self) -> str:
        """The name, unless it only repeats the end of the address."""
        return "" if self.address.endswith(self.name) else self.name


@dataclass(frozen=True)
class Child:
    """One line of a folder: a node, a folder, or both. The rows of a duplicate stand together."""

    label: str
    path: str
    is_folder: bool
    rows: tuple[Row, ...] = ()
    versions: str = ""  # How many a folder holds, as shown: counted or estimated. Empty if that is not known.


@dataclass(frozen=True)
class Listing:
    children: tuple[Child, ...]
    next: str = ""
    notes: tuple[str, ...] = ()  # What could not be read, or how far a filter looked.
    partial: bool = False  # Some table could not be read.
    previous: str = ""


@dataclass(frozen=True)
class Browse:
    """A request for one page of a folder. A cursor stands between two entries, so it serves in both directions."""

    path: str = ""
    after: str = ""  # The `next` of the page before,
    type: str = ""
    deleted: bool = False  # Of the nodes, list only the deleted ones, also those of which only history is left.
    before: str = ""  # or else the `previous` of the page after.

    @property
    def cursor(self) -> str:
        return self.before or self.after

    @property
    def looks_further(self) -> str:
        """The note for a page that is not full, because it stopped looking."""
        onward = "previous" if self.before else "next"
        return f"A page looks at only a part of a large folder. The {onward} page looks further."

    def listing(self, children: Iterable[Child], onward: str, notes: Iterable[str], partial: bool = False) -> Listing:
        """Make the page. `onward` is the cursor at which reading stopped, or empty if it reached the folder's end."""
        previous, next = (onward, self.before) if self.before else (self.after, onward)
        return Listing(tuple(children), next, tuple(notes), partial, previous)


@dataclass(frozen=True)
class Node:
    """Every key at one address in one place, and the keys that duplicate them."""

    address: str
    place: str
    places: tuple[str, ...]  # Every place where the address occurs.
    folder: str
    rows: tuple[Row, ...]
    faults: tuple[Fault, ...] = ()
    links: tuple[Link, ...] = ()  # The nodes that it names outside its content. Masked values give no link.
    notes: tuple[str, ...] = ()
    unread: tuple[str, ...] = ()  # What could not be read, so that a key, a version or a fault may be missing.

    @property
    def deleted(self) -> bool:
        return bool(self.rows) and all(row.deleted for row in self.rows)


@dataclass(frozen=True)
class Version:
    key: Key
    ref: str  # Names this version to `Store.snapshots`.
    number: str  # Empty where a store tells versions apart by time alone.
    written: datetime | None
    author: str = ""
    collides: bool = False  # Another key has a version with this number, or at this instant.
    note: str = ""
    is_current: bool = False  # It is the key's live row.
    earlier: str = ""  # In a page of history: the ref of the key's version before this one.

    def __post_init__(self) -> None:
        object.__setattr__(self, "author", masked(self.author))

    @property
    def order(self) -> tuple[datetime, int, bool, str]:
        """Sorts versions of different keys from old to new."""
        return self.written or datetime.min.replace(tzinfo=UTC), int(self.number or 0), self.is_current, self.ref

    def follows(self, other: "Version") -> bool:
        """Within one key the numbers decide, since times can be equal or wrong."""
        if self.key != other.key:
            return self.order > other.order
        mine, theirs = ((each.is_current, int(each.number or 0), each.order) for each in (self, other))
        return mine > theirs


class Snapshot(NamedTuple):
    """All that a store holds of one version."""

    version: Version
    content: Content
    columns: Columns = NO_COLUMNS

    @classmethod
    def of(cls, row: Row) -> "Snapshot":
        """Return the snapshot of a row on a node's page."""
        number = "" if row.live else row.version
        version = Version(row.key, row.ref, number, row.written, row.author, is_current=row.live)
        return cls(version, row.content or Content(None), row.columns)


@dataclass(frozen=True)
class History:
    """One page of the versions of all keys of a node, newest first."""

    versions: tuple[Version, ...] = ()
    next: str = ""
    previous: str = ""  # Going backwards from here gives the newer versions.


@dataclass(frozen=True)
class Hits:
    """What the indexes find for a text, best first, at most a page."""

    rows: tuple[Row, ...] = ()
    more: bool = False  # The search stopped early. A scan finds the rest.
    unread: tuple[str, ...] = ()  # What could not be read.


@dataclass(frozen=True)
class Scan:
    """One bounded step of a search that no index serves."""

    rows: tuple[Row, ...] = ()
    next: str = ""
    looked: str = ""  # How far the search has come, in words.
    unread: tuple[str, ...] = ()  # What this step could not read.


@dataclass(frozen=True)
class Diagnosis:
    facts: tuple[Fact, ...]
    problems: tuple[str, ...] = ()  # What stops idadmin from doing its work.
    advice: tuple[str, ...] = ()  # What only slows or limits it.
    grants: str = ""  # The SQL for a least-privilege reader and repairer.
