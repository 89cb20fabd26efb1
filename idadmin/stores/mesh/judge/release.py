"""Whether the installed release can read an id with a slash, by its migration marker."""

from collections.abc import Sequence
from typing import NamedTuple

from psycopg import sql

from idadmin.identity.mesh import MARKER_KEY, MARKER_SCHEMA, NODE_TABLE, Key
from idadmin.stores.mesh.schema.reader import Rows
from idadmin.stores.postgres.queries import Queries

query = Queries(__file__, "release.sql")

READS_SLASH_IDS = 54
QUESTIONS = (
    query("read", table=sql.Identifier(MARKER_SCHEMA, NODE_TABLE), namespace=MARKER_KEY[0], id=MARKER_KEY[1]),
    query("marker"),
)


class Release(NamedTuple):
    expected: bool  # The marker's table exists.
    version: int | None  # None: it cannot be read.

    @classmethod
    def of(cls, answers: Sequence[Rows]) -> "Release":
        """From the answers to QUESTIONS."""
        return cls(*answers[-1][0])

    @property
    def doubt(self) -> str:
        """Why a slash id may be unreadable here. Empty if nothing says so."""
        if not self.expected or (self.version or 0) >= READS_SLASH_IDS:
            return ""
        found = "is missing or cannot be read" if self.version is None else f"is at {self.version}"
        return (
            f"The migration marker in {MARKER_SCHEMA}.{NODE_TABLE} {found}, and a release below {READS_SLASH_IDS} "
            "cannot read a node whose id has a slash."
        )

    def doubt_about(self, target: Key) -> str:
        return self.doubt if "/" in target[1] else ""
