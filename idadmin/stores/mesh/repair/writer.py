"""How rows are written in a mesh, where triggers copy them to history and to the mirror, and announce a delete."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from psycopg import sql

from idadmin.identity.mesh import (
    HISTORY_TABLE,
    MIRROR_SCHEMA,
    NODE_TABLE,
    Key,
    carries_permissions,
    is_mirrored,
    keys_of,
    path_of,
)
from idadmin.stores import NotFound, Refused
from idadmin.stores.engine import images, rows, step
from idadmin.stores.engine.writes import Effects, Write
from idadmin.stores.mesh.judge.stored import KeyState
from idadmin.stores.mesh.repair import permissions, statements, wording
from idadmin.stores.mesh.repair.statements import WITHDRAWN, DescribedPlace
from idadmin.stores.mesh.schema.doctor import MIRROR_TRIGGER
from idadmin.stores.mesh.schema.tables import keyed
from idadmin.stores.postgres import Table, Transaction, compose
from idadmin.stores.types import Entry, Step, Target

# Labels of images, which are a stored format.
MIRROR = "mirror"  # The mirror's copy of a row before the write.
RECORDED = "recorded"  # A version that history had already, so the trigger added none.
STALE_HUB = "its hub counts on from the old version, and those saves would change nothing"
NUMBERED = ["namespace", "id", "version"]


class MeshWriter:
    shown = {
        "type": "node_type",
        "version": "version",
        "written": "last_modified",
        "author": "last_modified_by",
        "content": "content",
    }

    def __init__(self, reverts: bool = False, described: DescribedPlace | None = None) -> None:
        """A revert may bring back a node that is mirrored or carries permissions, and is meant to change those.

        `described` is the place of all the writes, if the caller has read that already.
        """
        self._reverts, self._described = reverts, described

    def locate(self, table: Table, key: rows.RowKey) -> tuple[Target, Key]:
        return Target(str(table), path_of(_key(key))), _key(key)

    def lock(self, table: Table, key: rows.RowKey) -> sql.Composable:
        return compose("{} FOR UPDATE", rows.select(table, rows.matching(key)))

    def perform(self, tx: Transaction, writes: Sequence[Write], undoing: Entry | None) -> Effects:
        steps: list[Step] = []
        warnings: list[str] = []
        remaining = {path_of(_key(write.new)) for write in writes if write.new}
        paths = sorted({path_of(_key(key)) for write in writes for key in (write.old, write.new) if key})
        for write in writes:
            if write.table.name == HISTORY_TABLE:  # It has no triggers.
                steps.append(step(f"{_verb(write)} a version in history", write.statement(), 1))
                continue
            described = self._described or statements.describe_place(tx, str(write.table), paths[0])
            row = _read(tx, write)
            if not (self._reverts and None in (write.old, write.new)):
                _check_kept(write, row)
            node_type = row.new_type if write.new else row.old_type
            mirror = _mirror(tx, write.table, node_type)
            before, after = permissions.guard(tx, write.table, node_type)
            if after and self._reverts:
                before, after, warnings = [], [], [*warnings, permissions.REGRANT]
            if write.old and not write.new and not mirror:
                remaining |= _under_other_keys(tx, write.table, _key(write.old))
            saving = [] if undoing else _saving(write, row, described, mirror)
            reverting = _revert_triggers(tx, write, row, described, mirror, undoing) if undoing else []
            steps += [*before, *saving, *_writing(write, described, remaining), *reverting, *after]
            warnings += [warning for each in (described, mirror) if each for warning in wording.surprises(each)]
            warnings += [permissions.REBUILD] if after else []
        why = "hubs ignore a lower version, and keep the key that they read" if undoing else STALE_HUB
        return Effects(steps, list(dict.fromkeys(warnings)), [wording.recycle(path, why) for path in paths])


WRITER = MeshWriter()


def row_key(table: Table, key: Key) -> rows.RowKey:
    return {name: str(value) for name, value in statements.key_columns(table, key).items()}


def mirror_top(tx: Transaction, table: Table, state: KeyState) -> int:
    """Return the highest version of a node's copy in the mirror and in the mirror's own history."""
    mirror = _mirror(tx, table, state.type)
    tables = [mirror.table, *mirror.histories] if mirror else []
    found = tx.each(*(rows.select(each, keyed([state.key]), "max(version)") for each in tables))
    return max((version or 0 for [(version,)] in found), default=0)


def _key(key: rows.RowKey) -> Key:
    return key["namespace"], key["id"]


def _under_other_keys(tx: Transaction, table: Table, key: Key) -> set[str]:
    """Return the key's path if a row under another key has it too."""
    others = keyed(other for other in keys_of(path_of(key)) if other != key)
    return {path_of(key)} if tx.rows(rows.select(table, others)) else set()


def _read(tx: Transaction, write: Write) -> Any:
    """Return the row's type and version before and after."""
    values = [value(column) for column in ("node_type", "version") for value in (write.before, write.after)]
    columns = "{}::text AS old_type, {}::text AS new_type, {}::bigint AS old_version, {}::bigint AS new_version"
    return tx.rows(compose(f"SELECT {columns}", *values))[0]


def _check_kept(write: Write, row: Any) -> None:
    """Refuse a change that would strand the row's copy or its grants."""
    if write.old != write.new or row.old_type != row.new_type:
        for key, node_type in ((write.old, row.old_type), (write.new, row.new_type)):
            if key and (is_mirrored(node_type) or carries_permissions(path_of(_key(key)), node_type, write.table.name)):
                raise Refused("A node that is mirrored or carries permissions has to keep its row, key and type.")


def _mirror(tx: Transaction, table: Table, node_type: str | None) -> DescribedPlace | None:
    if is_mirrored(node_type) and MIRROR_TRIGGER in table.triggers:
        with suppress(NotFound):
            return statements.describe_place(tx, f"{MIRROR_SCHEMA}.{NODE_TABLE}", "")
    return None


def _saving(write: Write, row: Any, described: DescribedPlace, mirror: DescribedPlace | None) -> Iterator[Step]:
    """Save what tells an undo which rows the triggers have added or overwritten."""
    if write.new:
        key = _key(write.new)
        if mirror:
            yield step("Save the mirror's row in the journal", images.save(mirror.table, keyed([key]), MIRROR), None)
        for history in (*described.histories, *(mirror.histories if mirror else ())):
            saving = images.save(history, keyed([(*key, row.new_version or 0)]), RECORDED)
            yield step("Record whether history already has this version", saving, None)


def _writing(write: Write, described: DescribedPlace, remaining: set[str]) -> list[Step]:
    if write.old and not write.new and path_of(_key(write.old)) in remaining:
        return list(statements.delete_silently(described, [_key(write.old)]))
    return [step(f"{_verb(write)} the row", write.statement(), 1)]


def _verb(write: Write) -> str:
    return "Insert" if not write.old else "Update" if write.new else "Delete"


def _revert_triggers(
    tx: Transaction, write: Write, row: Any, described: DescribedPlace, mirror: DescribedPlace | None, entry: Entry
) -> Iterator[Step]:
    copied = [(*_key(write.new), row.new_version or 0)] if write.new else []
    written = [(*_key(write.old), row.old_version or 0)] if write.old else []
    yield from _clearing(tx, described, entry, copied, written)
    if mirror:
        table, key, saved = mirror.table, _key(write.new or write.old or {}), rows.SavedImages(tx, entry.id)
        former = compose("SELECT * FROM ({}) t WHERE {}", images.saved(table, entry.id, MIRROR, NUMBERED), keyed([key]))
        if found := tx.rows(former):
            columns = [name for name in saved.columns(table, MIRROR) if not table.columns[name].identity]
            image = rows.as_they_are(columns), saved.select(table, MIRROR), keyed([key])
            # A delete has taken the mirror's row along.
            put = rows.update(table, keyed([key]), {}, rows.copied(*image)) if write.new else rows.insert(table, *image)
            yield step("Restore the mirror's row", put, 1)
        elif write.new:
            yield from statements.delete_silently(mirror, [key])
        yield from _clearing(tx, mirror, entry, [*copied, *map(tuple, found)], written)


def _clearing(
    tx: Transaction, described: DescribedPlace, entry: Entry, copied: list[Any], written: list[Any]
) -> Iterator[Step]:
    """Remove from history what the trigger has just `copied` for the undo, and had `written` for the repair."""
    for history in described.histories:
        present, in_history = tx.each(
            rows.select(history, keyed(copied), ", ".join(NUMBERED)),
            images.saved(history, entry.id, RECORDED, NUMBERED),
        )
        if copies := [version for version in copied if version not in present]:
            yield step("Delete the trigger's copies from history", rows.delete(history, keyed(copies)), None)
        if added := [version for version in written if version not in in_history]:
            deleting = images.delete(history, keyed(added), WITHDRAWN)
            yield step("Remove the version that the repair wrote", deleting, None)
