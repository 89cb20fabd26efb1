"""A query for nodes, and what a store gives to answer it. Package `query` parses the one and confirms the other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Protocol

from idadmin.content.fields import FieldPath, FieldTest
from idadmin.stores.types.nodes import Row

# The widths that a chart's bars can have. Each divides the next, so that narrow bars add up to wide ones exactly.
BAR_SECONDS = (60, 300, 900, 3600, 3 * 3600, 6 * 3600, *(days * 86400 for days in (1, 7, 14, 28, 84, 336, 1008)))
BAR_ORIGIN = 4 * 86400  # A Monday.
MOST_BARS = 60


@dataclass(frozen=True)
class NodeQuery:
    """Conditions that must all hold. One and the same version has to fit `authors`, `after` and `before`."""

    under: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    authors: tuple[str, ...] = ()
    after: datetime | None = None  # At or after.
    before: datetime | None = None
    tests: tuple[FieldTest, ...] = ()
    refers: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    deleted: bool = False
    faulty: bool = False
    fields: tuple[FieldPath, ...] = ()  # To return with each node. They select nothing.

    @property
    def tests_versions(self) -> bool:
        return bool(self.authors or self.after or self.before)

    @property
    def needs_content(self) -> bool:
        return bool(self.tests or self.refers or self.fields)


class Position(NamedTuple):
    """How far a query has come."""

    cursor: str  # Goes on from here. Empty at the end.
    covered: str  # In words.
    progress: float


class Candidates(NamedTuple):
    """What one short read found: rows that may match, in order, with those of one address together."""

    rows: Sequence[Row]
    # None if the read stopped at its last row. That row may match by a masked value, so its position must not show.
    end: Position | None
    unread: Sequence[str] = ()


class Writes(NamedTuple):
    """The number of one author's versions in one bar of a chart."""

    author: str  # Not masked yet.
    start: int | None  # In seconds since 1970. None: the time is unset or impossible.
    seconds: int
    versions: int


class Finder(Protocol):
    """One run of one query on one store, for one thread. It holds no transaction between calls, or while it yields."""

    def candidates(self, after: str) -> Iterator[Candidates]:
        """Narrow by the stored values. The last piece ends with an empty cursor."""

    def position(self, row: Row) -> Position:
        """Take note that a row of the latest piece matches, and return the position just past it."""

    def folder(self, row: Row) -> str:
        """Return the folder that lists a row."""

    def complete(self, rows: Sequence[Row]) -> list[Row]:
        """Fill in these candidates, with their content if the query needs it. Drop those that no longer qualify."""

    def judged(self, rows: Sequence[Row]) -> tuple[list[Row], Sequence[str]]:
        """Return the rows with their faults, and what could not be read for that."""

    def writes(self, rows: Sequence[Row]) -> list[Writes]:
        """Count the versions of these nodes that fit the query. No content is read."""

    def statements(self) -> Iterator[str]:
        """Yield the query in the store's own language, without the cuts into pieces."""
