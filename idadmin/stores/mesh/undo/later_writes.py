"""Read what a repair did, and what has been written at its path since."""

from dataclasses import replace
from typing import cast

from idadmin.content import Content
from idadmin.content.texts import masked
from idadmin.identity.mesh import Key
from idadmin.stores import Refused
from idadmin.stores.engine.rows import BEFORE, SavedImages, changed_since
from idadmin.stores.mesh.judge import stored
from idadmin.stores.mesh.repair.statements import UndoData, describe_place
from idadmin.stores.postgres import Queries, Transaction
from idadmin.stores.types import Entry, Row
from idadmin.text.phrases import instant, write_key

query = Queries(__file__, "later_writes.sql")


class ChangesSinceRepair:
    def __init__(self, tx: Transaction, entry: Entry, shown: bool) -> None:
        self.entry, self.undo_data = entry, cast(UndoData, entry.undo_data)
        namespace, id_ = self.target = cast(Key, tuple(entry.target or ()))
        described = describe_place(tx, entry.place, entry.address)
        if gone := set(self.undo_data["histories"]) - {history.schema for history in described.histories}:
            raise Refused(f"The history table in {', '.join(sorted(gone))} is gone, so {entry.id} cannot be undone.")
        if described.place.is_satellite and not self.undo_data["histories"]:
            described = replace(described, place=replace(described.place, histories=()))
        self.described, place = described, described.place
        former, changed, saved, *results = tx.each(
            query("former_rows", entry=entry.id, label=BEFORE),
            changed_since(entry.id, described.table, {"namespace": namespace, "id": id_}),
            SavedImages.counting(entry.id),
            *stored.queries(place, [entry.address], stored.Detail.SHOWN if shown else stored.Detail.LISTED),
        )
        nodes = stored.collect(place, results)
        self.node = nodes[0] if nodes else stored.StoredNode(place, entry.address, {}, {})  # As it is now.
        self.changed = [row.name for row in changed]  # The repaired row's columns that have changed.
        self.saved = SavedImages(tx, entry.id, saved)
        self.former: dict[Key, Row] = {}  # The live rows before the repair.
        for row in former:
            fields = row._asdict() | {"content": Content(row.content)}
            key = fields.pop("namespace"), fields.pop("id")
            self.former[key] = Row(entry.place, entry.address, key, **fields)

    @property
    def deleted(self) -> bool:
        """Whether the repaired row is gone. One with a lower version was created after a delete."""
        row = self.node.live.get(self.target)
        return row is None or ("version" in self.changed and row.version < self.undo_data["version"])

    def later_writes(self) -> list[str]:
        node, target = self.node, self.target
        writes = [_describe(node.state(key)) for key in node.keys if key != target]
        row, history = node.live.get(target), node.history.get(target)
        if self.deleted:
            writes.append(f"the row under {write_key(target)} was deleted")
        if row and "version" in self.changed:
            writes.append(_describe(row))
        elif row and (columns := ", ".join(self.changed)):
            writes.append(f"version {row.version} of {write_key(target)} was edited in place ({columns})")
        elif history and history.version > self.undo_data["version"]:
            writes.append(_describe(history))
        return writes


def _describe(state: stored.KeyState) -> str:
    by = f" by {masked(state.author)}" if state.author else ""
    at = f" at {instant(state.written)}" if state.written else ""
    return f"version {state.version} was written under {write_key(state.key)}{by}{at}"
