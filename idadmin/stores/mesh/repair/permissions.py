"""Guards a write whose triggers rebuild the permission tables."""

from psycopg import sql

from idadmin.identity.mesh import GROUP_TYPES, MIRROR_SCHEMA, is_mirrored, rebuilds_permissions
from idadmin.stores.engine.steps import step
from idadmin.stores.errors import Refused
from idadmin.stores.mesh.schema.doctor import NAMED
from idadmin.stores.postgres.catalog import Table
from idadmin.stores.postgres.connection import Transaction
from idadmin.stores.postgres.queries import Queries, joined
from idadmin.stores.types.plans import Step
from idadmin.text.phrases import first_few

query = Queries(__file__, "permissions.sql")

REBUILD = (
    "Writing this node rebuilds the permission tables, which are locked until the commit. If they are out of date, the "
    "rebuild would change someone's access, and nothing is applied: restart the portal first, which rebuilds them."
)
OUT_OF_DATE = (
    "The permission tables are out of date, so the rebuild that this write starts would change someone's access. "
    "Restart the portal, which rebuilds them, and apply it again."
)


def guard(tx: Transaction, table: Table, node_type: str | None) -> tuple[list[Step], list[Step]]:
    """The steps before and after a write that rebuilds permissions, which roll it back if any of them changes."""
    if not rebuilds_permissions(node_type, table.name):
        return [], []
    # A group's members may hold grants in any partition.
    schemas = [table.schema, *([MIRROR_SCHEMA] if is_mirrored(node_type) else ())]
    tables = tx.rows(query("permission_tables", schemas=schemas, all=node_type in GROUP_TYPES))
    if foreign := [f"{table.schema}.{table.name}" for table in tables if not table.owned]:
        raise Refused(
            "Writing this node rebuilds the permission tables, which renames them, so only their owner can do it. "
            f"The repair login does not own {first_few(foreign, NAMED)}. Use the owner's login for this repair."
        )
    if not tables:
        return [], []
    digests = joined((query("digest", table=sql.Identifier(table.schema, table.name)) for table in tables), " || ")
    return (
        [step("Note everyone's permissions", query("note", digests=digests), 1)],
        [
            step(
                "Check that no permission changed",
                query("unchanged", digests=digests),
                1,
                OUT_OF_DATE,
            )
        ],
    )
