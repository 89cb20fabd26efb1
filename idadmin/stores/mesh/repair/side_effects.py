"""What a lift's triggers do beyond the node's own tables: they write the mirror, and rebuild permissions."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from psycopg import sql

from idadmin.identity.mesh import GROUP_TYPES, MIRROR_SCHEMA, Key, is_mirrored, rebuilds_permissions
from idadmin.stores.engine import images
from idadmin.stores.engine.steps import step
from idadmin.stores.errors import Refused
from idadmin.stores.mesh.judge.stored import State
from idadmin.stores.mesh.repair import statements
from idadmin.stores.mesh.repair.statements import MIRROR, WITHDRAWN, Site, keyed
from idadmin.stores.mesh.schema.doctor import MIRROR_TRIGGER, NAMED
from idadmin.stores.postgres.connection import Transaction
from idadmin.stores.postgres.queries import Queries, joined
from idadmin.stores.types.plans import Step
from idadmin.text.phrases import first_few

query = Queries(__file__, "side_effects.sql")

REBUILD = (
    "Writing this node rebuilds the permission tables, which are locked until the commit. If they are out of date, the "
    "rebuild would change someone's access, and nothing is applied: restart the portal first, which rebuilds them."
)
OUT_OF_DATE = (
    "The permission tables are out of date, so the rebuild that this write starts would change someone's access. "
    "Restart the portal, which rebuilds them, and apply it again."
)


@dataclass(frozen=True)
class Mirror:
    """A node's copy in the mirror, before a lift."""

    site: Site
    key: Key
    version: int | None  # None: the copy is missing.
    top: int  # Of the copy and its own history.

    def saving(self) -> Step:
        saving = images.save(self.site.table, keyed([self.key]), MIRROR)
        return step("Save the mirror's row in the journal", saving, int(self.version is not None))


def read_mirror(tx: Transaction, site: Site, node: State) -> Mirror | None:
    if not (is_mirrored(node.type) and MIRROR_TRIGGER in site.table.triggers):
        return None
    mirror, where = statements.read_mirror_site(tx), keyed([node.key])
    if mirror is None:
        return None
    tops = (query("top", table=history.sql, where=where) for history in mirror.histories)
    copy, *found = tx.each(query("mirrored", table=mirror.table.sql, where=where), *tops)
    top = max((row.version for rows in (copy, *found) for row in rows), default=0)
    return Mirror(mirror, node.key, copy[0].version if copy else None, top)


def restoring_mirror(
    tx: Transaction, mirror: Site, entry: str, key: Key, columns: list[str], *, lifted: int, former: Iterable[int]
) -> Iterator[Step]:
    """Put the copy back as its image has it, once the source's undo has overwritten it. No `columns`: it was missing.

    The mirror's history loses the `lifted` version, and the `former` ones that only the undo's own writes add.
    """
    table, versions = mirror.table, [(*key, version) for version in sorted(set(former))]
    if columns:
        values = statements.as_they_are(name for name in columns if not table.columns[name].identity)
        copying = statements.copied(values, images.saved(table, entry, MIRROR, columns), keyed([key]))
        yield step("Give the mirror's row its former values", statements.update(table, keyed([key]), {}, copying), 1)
    else:
        yield from statements.quiet_removal(mirror, [key])
    for history in mirror.histories:
        present = set(map(tuple, tx.rows(statements.select(history, keyed(versions), "namespace, id, version"))))
        if copies := [version for version in versions if version not in present]:
            deleting = statements.query("delete", table=history.sql, where=keyed(copies))
            yield step("Delete what the mirror's trigger has just copied", deleting, None)
        deleting = images.delete(history, keyed([(*key, lifted)]), WITHDRAWN)
        yield step("Remove the lifted version from the mirror's history", deleting, None)


def permission_guard(tx: Transaction, site: Site, node: State) -> tuple[list[Step], list[Step]]:
    """The steps before and after a write that rebuilds permissions, which roll it back if any of them changes."""
    if not rebuilds_permissions(node.type, site.table.name):
        return [], []
    # A group's members may hold grants in any partition.
    schemas = [site.table.schema, *([MIRROR_SCHEMA] if is_mirrored(node.type) else ())]
    tables = tx.rows(query("permission_tables", schemas=schemas, all=node.type in GROUP_TYPES))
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
