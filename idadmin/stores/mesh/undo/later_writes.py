"""What a repair did, and what has happened at its path since."""

from dataclasses import dataclass, replace
from typing import cast

from idadmin.content import Content
from idadmin.identity.mesh import Key
from idadmin.stores.engine.rows import BEFORE, SavedImages, changed_since
from idadmin.stores.errors import Refused
from idadmin.stores.mesh.judge import stored
from idadmin.stores.mesh.judge.stored import Depth, Sighting, State
from idadmin.stores.mesh.repair.statements import Site, UndoData, read_site
from idadmin.stores.postgres.connection import Transaction
from idadmin.stores.postgres.queries import Queries
from idadmin.stores.types.journal import Entry
from idadmin.stores.types.nodes import Row
from idadmin.text.phrases import instant, write_key

query = Queries(__file__, "merge.sql")


@dataclass(frozen=True)
class Since:
    entry: Entry
    undo_data: UndoData
    target: Key
    site: Site
    seen: Sighting  # The path as it is now.
    former: dict[Key, Row]  # Its live rows before the repair.
    saved: SavedImages
    changed: list[str]  # The columns in which the repaired row has changed.

    @property
    def deleted(self) -> bool:
        """Whether the repaired row is gone. One with a lower version was created after a delete."""
        row = self.seen.live.get(self.target)
        return row is None or ("version" in self.changed and row.version < self.undo_data["version"])

    @property
    def untouched(self) -> bool:
        return not (self.deleted or self.changed)

    def later_writes(self) -> list[str]:
        seen, target = self.seen, self.target
        writes = [_write(seen.state(key)) for key in seen.keys if key != target]
        row, chain = seen.live.get(target), seen.chains.get(target)
        if self.deleted:
            writes.append(f"the row under {write_key(target)} was deleted")
        if row and "version" in self.changed:
            writes.append(_write(row))
        elif row and self.changed:
            writes.append(
                f"version {row.version} of {write_key(target)} was edited in place ({', '.join(self.changed)})"
            )
        elif chain and chain.version > self.undo_data["version"]:
            writes.append(_write(chain))
        return writes


def read_since(tx: Transaction, entry: Entry) -> Since:
    undo_data, (namespace, id_) = cast(UndoData, entry.undo_data), cast(list[str], entry.target)
    site = read_site(tx, entry.place, entry.address)
    if gone := set(undo_data["histories"]) - {history.schema for history in site.histories}:
        raise Refused(f"The history table in {', '.join(sorted(gone))} is gone, so {entry.id} cannot be undone.")
    if site.place.is_satellite and not undo_data["histories"]:
        site = replace(site, place=replace(site.place, histories=()))
    former, changed, *answers = tx.each(
        query("former_rows", entry=entry.id, label=BEFORE),
        changed_since(entry.id, site.table, {"namespace": namespace, "id": id_}),
        *stored.questions(site.place, [entry.address], Depth.SHOWN),
    )
    rows = [
        Row(
            place=entry.place,
            address=entry.address,
            key=(row.namespace, row.id),
            name=row.name or "",
            type=row.node_type or "",
            version=row.version or "",
            written=row.written,
            author=row.author or "",
            content=Content(row.content),
        )
        for row in former
    ]
    return Since(
        entry=entry,
        undo_data=undo_data,
        target=(namespace, id_),
        site=site,
        seen=next(iter(stored.collect(site.place, answers)), Sighting(site.place, entry.address, {}, {})),
        former={(row.key[0], row.key[1]): row for row in rows},
        saved=SavedImages(tx, entry.id),
        changed=[row.name for row in changed],
    )


def _write(state: State) -> str:
    by = f" by {state.author}" if state.author else ""
    at = f" at {instant(state.written)}" if state.written else ""
    return f"version {state.version} was written under {write_key(state.key)}{by}{at}"
