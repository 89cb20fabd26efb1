"""Guard a write whose triggers rebuild the permission tables."""

from psycopg import sql

from idadmin.identity.mesh import GROUP_TYPES, MIRROR_SCHEMA, is_mirrored, rebuilds_permissions
from idadmin.stores import Refused
from idadmin.stores.engine import step
from idadmin.stores.mesh.schema.doctor import MAX_NAMES
from idadmin.stores.postgres import Queries, Table, Transaction, joined
from idadmin.stores.types import Step
from idadmin.text.phrases import first_few

query = Queries(__file__, "permissions.sql")

REBUILD = (
    "Writing this node rebuilds the permission tables, which are locked until the commit. If they are out of date, the "
    "rebuild would change someone's access, and nothing is applied: restart the portal first, which rebuilds them."
)
REGRANT = (
    "Writing this node rebuilds the permission tables, which are locked until the commit. People gain and lose access "
    "as the written content says."
)
OUT_OF_DATE = (
    "The permission tables are out of date, so the rebuild that this write starts would change someone's access. "
    "Restart the portal, which rebuilds them, and apply it again."
)


def guard(tx: Transaction, table: Table, node_type: str | None) -> tuple[list[Step], list[Step]]:
    """Return the steps to run before and after such a write, which roll it back if any permission changes.

    Refuse a login that cannot rebuild the tables.
    """
    if not rebuilds_permissions(node_type, table.name):
        return [], []
    # A group's members may hold grants in any partition.
    schemas = [table.schema, *([MIRROR_SCHEMA] if is_mirrored(node_type) else ())]
    tables = tx.rows(query("permission_tables", schemas=schemas, all=node_type in GROUP_TYPES))
    if foreign := [f"{table.schema}.{table.name}" for table in tables if not table.owned]:
        raise Refused(
            "Writing this node rebuilds the permission tables, which renames them, so only their owner can do it. "
            f"The repair login does not own {first_few(foreign, MAX_NAMES)}. Use the owner's login for this repair."
        )
    if not tables:
        return [], []
    digests = joined((query("digest", table=sql.Identifier(table.schema, table.name)) for table in tables), " || ")
    before = step("Take a checksum of the permission tables", query("remember", digests=digests), 1)
    return [before], [step("Check that no permission changed", query("unchanged", digests=digests), 1, OUT_OF_DATE)]
