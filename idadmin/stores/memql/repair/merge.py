"""What bringing some ids under one changes, row by row. A rekey is a merge into an id that has no rows."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from psycopg import sql

from idadmin.identity.digest import digest_id
from idadmin.identity.memql.mentions import could_name_another
from idadmin.stores.memql.browse.content import PAYLOAD
from idadmin.stores.memql.judge.preconditions import Terms
from idadmin.stores.memql.repair import rewrite_references
from idadmin.stores.memql.repair.find_references import is_dangling, sort_mentions
from idadmin.stores.memql.repair.side_tables import SideRow, plan_sides
from idadmin.stores.memql.repair.statements import Versions
from idadmin.stores.memql.repair.version_collisions import Crowding
from idadmin.stores.memql.schema.tables import HEARTBEATS, Layout
from idadmin.stores.postgres.connection import Transaction
from idadmin.stores.types.journal import Entry
from idadmin.stores.types.plans import Reference, References, Step


class Merge:
    def __init__(
        self, tx: Transaction, layout: Layout, terms: Terms, target: str, references: Sequence[Reference]
    ) -> None:
        self._versions = Versions(terms.place)
        self.terms, self.target = terms, target
        self.sources = sorted(source.id for source in terms.sources)
        self.unclear = [
            id for id in self.sources if terms.trails[id].others or could_name_another(terms.place.concept, id)
        ]
        self.crowding = Crowding(tx, self._versions, terms)
        self.sides = plan_sides(tx, layout, terms, target)

        # A heartbeat that is left under the target, without any version, must not become current either.
        last = terms.last_written
        top = max([last.written, *(row.written for side in self.sides for row in side.kept if row.written)])
        self.copies = (
            top > last.written or terms.differ(terms.kept, last) or bool(terms.differing_columns([terms.kept, last]))
        )
        self.newest = top + timedelta(microseconds=1) if self.copies else top

        nodes = terms.place.nodes
        self.rewrites = rewrite_references.Rewrites(layout, references, self.sources, self.unclear)
        own_tables = [nodes.name, HEARTBEATS] if nodes.heartbeats else [nodes.name]
        self.rewrites.read(tx, own_tables, [target, *self.sources], self.newest)
        self._mentions_of_target = [found for found in references if found.old == target]
        kept = terms.kept
        self._names_itself = self.rewrites.covers(
            (HEARTBEATS if kept.is_heartbeat else nodes.name, kept.id, kept.written)
        )
        removed = {(nodes.name, id, at) for id, at in self.crowding.collapsed}
        removed |= {(HEARTBEATS, row.id, row.written) for side in self.sides for row in side.removed if row.written}
        self.referrers = self.rewrites.counts(removed, nodes.name if self.copies and self._names_itself else None)

    @property
    def action(self) -> str:
        return "merge" if len(self.terms.members) > 1 else "rekey"

    @property
    def references(self) -> References:
        """A new target is searched for too: its undo has to know which rows had named it before."""
        searched = (*self.sources, *([] if self.terms.resident else [self.target]))
        mentions = sort_mentions(self.rewrites.left_alone, self.terms.place.concept, self.target)
        return References(tuple(self.sources), searched, tuple(self.rewrites.rewritten), *mentions)

    @property
    def versions(self) -> int:
        return sum(source.versions for source in self.terms.sources)

    @property
    def versions_after(self) -> int:
        return sum(member.versions for member in self.terms.members) - len(self.crowding.collapsed) + self.copies

    @property
    def rows(self) -> int:
        beside = sum(len(side.moved(self.target)) + len(side.removed) for side in self.sides)
        return self.versions + self.copies + beside + sum(self.referrers.values())

    @property
    def payload(self) -> sql.Composable:
        """The SQL of what the kept row `t` holds afterwards."""
        return (
            rewrite_references.forward("t.payload", self.rewrites.olds, self.target) if self._names_itself else PAYLOAD
        )

    def steps(self) -> tuple[Step, ...]:
        """Heartbeats move before any version is deleted, because a trigger drops the heartbeat of an emptied id."""
        versions, target, kept = self._versions, self.target, self.terms.kept
        plain = {source.id: source.versions - self.crowding.settled(source.id) for source in self.terms.sources}
        original = versions.is_at(kept.id, kept.last_version)
        return (
            *([versions.hold("the original", original, 1)] if self.copies and kept.id != target else ()),
            versions.note_content(kept, self.payload),
            *(versions.append_copy(kept, target, self.newest) if self.copies else ()),
            *(step for side in self.sides for step in side.steps(target)),
            *self.crowding.steps(target),
            *(versions.move(id, target, rows, versions.up_to(id, self.newest)) for id, rows in plain.items() if rows),
            *self.rewrites.steps(target, self.referrers),
            *([versions.save_copy(target, self.newest)] if self.copies else ()),
            *versions.checks(self.sources, target, self.newest),
        )

    @property
    def fingerprint(self) -> str:
        """It leaves out what the kept key's writers append, so that a busy node can be repaired."""
        kept, trails = self.terms.kept, self.terms.trails
        others = [
            [member.id, member.versions, str(trails[member.id].first), str(member.written), trails[member.id].digest]
            for member in self.terms.members
            if member is not kept
        ]

        def keys(rows: list[SideRow]) -> list[list[str]]:
            return sorted([row.id, *row.slot] for row in rows if row.id != kept.id)

        beside = {side.side.table.name: found for side in self.sides if (found := keys(side.kept + side.removed))}
        return digest_id("rows", kept.id, others, beside)

    @property
    def undo_data(self) -> dict[str, Any]:
        """A stored format, which every later release has to undo. The journal's moves map [id, instant] pairs."""
        kept, resident = self.terms.kept, self.terms.resident
        copy = {
            "id": kept.id,
            "of": kept.written.isoformat(),
            "last_version": kept.last_version.isoformat(),
            "collapsed": (kept.id, kept.last_version) in self.crowding.collapsed,
        }
        return {
            "newest": self.newest.isoformat(),  # Whatever is later was written after the repair.
            "resident": resident.versions if resident else 0,
            "copy": copy if self.copies else None,  # It stands at `newest`.
            "collapsed": self._versions.table.written if self.crowding.collapsed else [],  # The columns of the images.
            "sides": {side.side.table.name: side.undo_data for side in self.sides},
            "referrers": sorted(self.referrers),  # The tables with rewritten rows.
            "rewritten": self.rewrites.olds,
            "unclear": self.unclear,
            "named_at": self._named_at,
        }

    @property
    def _named_at(self) -> list[str]:
        """The instants of the rows that name the target already. An undo leaves them as they are."""
        concept, old = self.terms.place.concept, self.sources[0]
        return sorted({found.version for found in self._mentions_of_target if is_dangling(found, concept, old)})


def appended_copy(entry: Entry) -> tuple[tuple[str, datetime], tuple[str, datetime]] | None:
    """Return the keys of the original and of its copy, if this entry is a merge that appended one."""
    if not (copy := entry.action == "merge" and entry.undo_data["copy"]):
        return None
    original, newest = map(datetime.fromisoformat, (copy["of"], entry.undo_data["newest"]))
    return (copy["id"], original), (entry.address, newest)
