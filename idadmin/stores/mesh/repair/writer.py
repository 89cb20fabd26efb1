"""How rows are written in a mesh, where triggers copy them to history and to the mirror, and announce a delete."""

from collections.abc import Iterator, Sequence
from typing import Any

from psycopg import sql

from idadmin.identity.mesh import Key, carries_permissions, is_mirrored, path_of
from idadmin.stores.engine import images, rows
from idadmin.stores.engine.rows import RowKey, SavedImages, matching
from idadmin.stores.engine.steps import step
from idadmin.stores.engine.writes import Effects, Write
from idadmin.stores.errors import Refused
from idadmin.stores.mesh.judge.stored import State
from idadmin.stores.mesh.repair import permissions, statements, wording
from idadmin.stores.mesh.repair.statements import WITHDRAWN, Site, keyed
from idadmin.stores.mesh.schema.doctor import MIRROR_TRIGGER
from idadmin.stores.postgres.catalog import Table
from idadmin.stores.postgres.connection import Transaction
from idadmin.stores.postgres.queries import compose
from idadmin.stores.types.journal import Entry
from idadmin.stores.types.plans import Step, Target

# Labels of images, which are a stored format.
MIRROR = "mirror"  # The mirror's copy of a row before the write.
RECORDED = "recorded"  # A version that history had already, so the trigger added none.
COUNTS_ON = "its hub counts on from the old version, and those saves would change nothing"
NUMBERED = ["namespace", "id", "version"]


class MeshWriter:
    shown = {
        "type": "node_type",
        "version": "version",
        "written": "last_modified",
        "author": "last_modified_by",
        "content": "content",
    }

    def locate(self, table: Table, key: RowKey) -> tuple[Target, Key]:
        return Target(str(table), path_of(_key(key))), _key(key)

    def lock(self, table: Table, key: RowKey) -> sql.Composable:
        return compose("{} FOR UPDATE", rows.select(table, matching(key)))

    def perform(self, tx: Transaction, writes: Sequence[Write], undoing: Entry | None) -> Effects:
        steps: list[Step] = []
        warnings: list[str] = []
        remaining = {path_of(_key(write.new)) for write in writes if write.new}
        paths = sorted({path_of(_key(key)) for write in writes for key in (write.old, write.new) if key})
        for write in writes:
            site, row = statements.read_site(tx, str(write.table), paths[0]), _read(tx, write)
            mirror = _mirror(tx, write.table, row.new_type)
            before, after = permissions.guard(tx, write.table, row.new_type)
            steps += before
            if undoing:
                steps += _undoing(tx, write, row, site, mirror, undoing, remaining)
            else:
                steps += [*_saving(write, row, site, mirror), *_writing(write, site, remaining)]
            steps += after
            warnings += [warning for each in (site, mirror) if each for warning in wording.surprises(each)]
            warnings += [permissions.REBUILD] if after else []
        why = "hubs ignore a lower version, and keep the key that they read" if undoing else COUNTS_ON
        return Effects(steps, list(dict.fromkeys(warnings)), [wording.recycle(path, why) for path in paths])


WRITER = MeshWriter()


def row_key(table: Table, key: Key) -> RowKey:
    return {name: str(value) for name, value in statements.key_columns(table, key).items()}


def mirror_top(tx: Transaction, table: Table, node: State) -> int:
    """Return the highest version of a node's copy in the mirror and in the mirror's own history."""
    mirror = _mirror(tx, table, node.type)
    tables = [mirror.table, *mirror.histories] if mirror else []
    found = tx.each(*(rows.select(each, keyed([node.key]), "max(version)") for each in tables))
    return max((version or 0 for [(version,)] in found), default=0)


def _key(key: RowKey) -> Key:
    return key["namespace"], key["id"]


def _read(tx: Transaction, write: Write) -> Any:
    """Return the row's type and version before and after. Refuse a change that would strand its copy or its grants."""
    values = [value(column) for column in ("node_type", "version") for value in (write.before, write.after)]
    columns = "{}::text AS old_type, {}::text AS new_type, {}::bigint AS old_version, {}::bigint AS new_version"
    [row] = tx.rows(compose(f"SELECT {columns}", *values))
    if write.old != write.new or row.old_type != row.new_type:
        for key, node_type in ((write.old, row.old_type), (write.new, row.new_type)):
            if key and (is_mirrored(node_type) or carries_permissions(path_of(_key(key)), node_type, write.table.name)):
                raise Refused("A node that is mirrored or carries permissions has to keep its row, key and type.")
    return row


def _mirror(tx: Transaction, table: Table, node_type: str | None) -> Site | None:
    return statements.read_mirror_site(tx) if is_mirrored(node_type) and MIRROR_TRIGGER in table.triggers else None


def _saving(write: Write, row: Any, site: Site, mirror: Site | None) -> Iterator[Step]:
    """Save what tells an undo which rows the triggers have added or overwritten."""
    if write.new:
        key = _key(write.new)
        if mirror:
            yield step("Save the mirror's row in the journal", images.save(mirror.table, keyed([key]), MIRROR), None)
        for history in (*site.histories, *(mirror.histories if mirror else ())):
            saving = images.save(history, keyed([(*key, row.new_version or 0)]), RECORDED)
            yield step("Note whether history has this version already", saving, None)


def _writing(write: Write, site: Site, remaining: set[str]) -> list[Step]:
    if write.old and not write.new and path_of(_key(write.old)) in remaining:
        return statements.quiet_removal(site, [_key(write.old)])
    verb = "Insert" if not write.old else "Update" if write.new else "Delete"
    return [step(f"{verb} the row", write.statement(), 1)]


def _undoing(
    tx: Transaction, write: Write, row: Any, site: Site, mirror: Site | None, entry: Entry, remaining: set[str]
) -> Iterator[Step]:
    yield from _writing(write, site, remaining)
    copied = [(*_key(write.new), row.new_version or 0)] if write.new else []
    written = [(*_key(write.old), row.old_version or 0)] if write.old else []
    yield from _clearing(tx, site, entry, copied, written)
    if mirror and write.new:
        table, key, saved = mirror.table, _key(write.new), SavedImages(tx, entry.id)
        former = compose("SELECT * FROM ({}) t WHERE {}", images.saved(table, entry.id, MIRROR, NUMBERED), keyed([key]))
        if found := tx.rows(former):
            columns = [name for name in saved.columns(table, MIRROR) if not table.columns[name].identity]
            copying = rows.copied(rows.as_they_are(columns), saved.select(table, MIRROR), keyed([key]))
            yield step("Give the mirror's row its former values", rows.update(table, keyed([key]), {}, copying), 1)
        else:
            yield from statements.quiet_removal(mirror, [key])
        yield from _clearing(tx, mirror, entry, [*copied, *map(tuple, found)], written)


def _clearing(tx: Transaction, site: Site, entry: Entry, copied: list[Any], written: list[Any]) -> Iterator[Step]:
    """Remove from history what the trigger has just `copied` for the undo, and had `written` for the repair."""
    for history in site.histories:
        present, recorded = tx.each(
            rows.select(history, keyed(copied), ", ".join(NUMBERED)),
            images.saved(history, entry.id, RECORDED, NUMBERED),
        )
        if copies := [version for version in copied if version not in present]:
            yield step("Delete what the trigger has just copied", rows.delete(history, keyed(copies)), None)
        if own := [version for version in written if version not in recorded]:
            yield step("Remove the version that the repair wrote", images.delete(history, keyed(own), WITHDRAWN), None)
