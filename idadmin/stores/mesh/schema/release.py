"""The migration marker, which tells whether the installed release can read an id with a slash."""

from collections.abc import Sequence

from psycopg import sql

from idadmin.identity.mesh import MARKER_KEY, MARKER_SCHEMA, NODE_TABLE
from idadmin.stores.mesh.schema.reader import Rows
from idadmin.stores.postgres import Queries

query = Queries(__file__, "release.sql")

READS_SLASH_IDS = 54
RELEASE_QUERIES = (
    query("read", table=sql.Identifier(MARKER_SCHEMA, NODE_TABLE), namespace=MARKER_KEY[0], id=MARKER_KEY[1]),
    query("marker"),
)


def release_warning(results: Sequence[Rows]) -> str:
    """Say why an id with a slash may be unreadable here, if it may. `results` end with those of RELEASE_QUERIES."""
    [(has_table, version)] = results[-1]
    if not has_table or (version or 0) >= READS_SLASH_IDS:
        return ""
    found = "is missing or cannot be read" if version is None else f"is at {version}"
    return (
        f"The migration marker in {MARKER_SCHEMA}.{NODE_TABLE} {found}, and a release below {READS_SLASH_IDS} "
        "cannot read a node whose id has a slash."
    )
