"""The row changes of a merge. A rekey is a merge into an id that has no rows."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from psycopg import sql

from idadmin.identity.digest import digest_id
from idadmin.identity.memql.mentions import could_name_another
from idadmin.stores.engine import images, step
from idadmin.stores.memql.browse.content import PAYLOAD
from idadmin.stores.memql.judge.judge import Judge
from idadmin.stores.memql.judge.preconditions import MergeInputs
from idadmin.stores.memql.repair.find_references import is_dangling, sort_mentions
from idadmin.stores.memql.repair.rewrite_references import Rewrites, forward
from idadmin.stores.memql.repair.side_tables import SideRow, plan_sides
from idadmin.stores.memql.repair.statements import COPY, VersionSteps, lock_rows
from idadmin.stores.memql.repair.version_collisions import TimestampCollisions
from idadmin.stores.memql.schema.tables import HEARTBEATS
from idadmin.stores.types import Entry, Reference, References, Step


class Merge:
    def __init__(self, judge: Judge, inputs: MergeInputs, target: str, references: Sequence[Reference]) -> None:
        concept, nodes, kept = inputs.place.concept, inputs.place.nodes, inputs.kept
        self._versions = VersionSteps(inputs.place)
        self.inputs, self.target = inputs, target
        self.sources = sorted(source.id for source in inputs.sources)
        self.unclear = [id for id in self.sources if inputs.histories[id].others or could_name_another(concept, id)]
        self.collisions = TimestampCollisions(judge.tx, self._versions, inputs)
        self.sides = plan_sides(judge, inputs, target)

        # A heartbeat that is left under the target, without any version, must not become current either.
        last = inputs.last_written
        top = max([last.written, *(row.written for side in self.sides for row in side.kept if row.written)])
        self.copies = top > last.written or inputs.differ(kept, last) or bool(inputs.differing_columns([kept, last]))
        self.newest = top + timedelta(microseconds=1) if self.copies else top

        self.rewrites = Rewrites(judge.layout, references, self.sources, self.unclear)
        own_tables = [nodes.name, HEARTBEATS] if nodes.heartbeats else [nodes.name]
        self.rewrites.read(judge.tx, own_tables, [target, *self.sources], self.newest)
        # An undo leaves the rows that already refer to the target unchanged, and knows them by their timestamps.
        earlier = (each for each in references if each.old == target and is_dangling(each, concept, self.sources[0]))
        self._named_at = sorted({each.version for each in earlier})
        kept_in = HEARTBEATS if kept.is_heartbeat else nodes.name
        self._names_itself = self.rewrites.covers(kept_in, kept.id, kept.written)
        removed = {(nodes.name, id, at) for id, at in self.collisions.collapsed}
        removed |= {(HEARTBEATS, row.id, row.written) for side in self.sides for row in side.removed if row.written}
        self.referrers = self.rewrites.counts(removed, nodes.name if self.copies and self._names_itself else None)

    @property
    def action(self) -> str:
        return "merge" if len(self.inputs.members) > 1 else "rekey"

    @property
    def references(self) -> References:
        """The repair's references. A new target is searched for too: an undo must know which rows named it before."""
        searched = (*self.sources, *([] if self.inputs.existing_target else [self.target]))
        mentions = sort_mentions(self.rewrites.left_alone, self.inputs.place.concept, self.target)
        rewritten = tuple(self.rewrites.rewritten)
        return replace(mentions, old_ids=tuple(self.sources), searched=searched, rewritten=rewritten)

    @property
    def versions(self) -> int:
        return sum(source.versions for source in self.inputs.sources)

    @property
    def versions_after(self) -> int:
        return sum(member.versions for member in self.inputs.members) - len(self.collisions.collapsed) + self.copies

    @property
    def rows(self) -> int:
        beside = sum(len(side.moved(self.target)) + len(side.removed) for side in self.sides)
        return self.versions + self.copies + beside + sum(self.referrers.values())

    @property
    def payload(self) -> sql.Composable:
        """SQL for the payload of the kept row `t` after the repair."""
        return forward("t.payload", self.rewrites.olds, self.target) if self._names_itself else PAYLOAD

    def steps(self) -> tuple[Step, ...]:
        """Return the steps. Heartbeats move before any delete, since a trigger drops the heartbeat of an emptied id."""
        versions, target, kept = self._versions, self.target, self.inputs.kept
        plain = {source.id: source.versions - self.collisions.settled(source.id) for source in self.inputs.sources}
        original = versions.is_at(kept.id, kept.last_version)
        # The image lets an undo tell whether the copy has been edited.
        save_copy = images.save(versions.table, versions.is_at(target, self.newest), COPY) if self.copies else None
        return (
            *([lock_rows("the original", versions.table, original, 1)] if self.copies and kept.id != target else ()),
            versions.note_content(kept, self.payload),
            *(versions.append_copy(kept, target, self.newest) if self.copies else ()),
            *(each for side in self.sides for each in side.steps(target)),
            *self.collisions.steps(target),
            *(self._move(id, rows) for id, rows in plain.items() if rows),
            *self.rewrites.steps(target, self.referrers),
            *([step("Save the appended copy in the journal", save_copy, 1)] if save_copy else ()),
            *versions.checks(self.sources, target, self.newest),
        )

    def _move(self, id: str, rows: int) -> Step:
        days = self.inputs.histories[id].days
        return self._versions.move(id, self.target, rows, days, lambda part: part.up_to(id, self.newest))

    @property
    def fingerprint(self) -> str:
        """A digest of the rows. Omits what the kept key's writers append, so that a busy node can be repaired."""
        kept, histories = self.inputs.kept, self.inputs.histories
        others = [
            [each.id, each.versions, str(histories[each.id].first), str(each.written), histories[each.id].digest]
            for each in self.inputs.members
            if each is not kept
        ]

        def keys(rows: list[SideRow]) -> list[list[str]]:
            return sorted([row.id, *row.slot] for row in rows if row.id != kept.id)

        beside = {side.side.table.name: found for side in self.sides if (found := keys(side.kept + side.removed))}
        return digest_id("rows", kept.id, others, beside)

    @property
    def undo_data(self) -> dict[str, Any]:
        """A stored format, which every later release has to undo. The journal's moves map [id, timestamp] pairs."""
        kept, existing_target = self.inputs.kept, self.inputs.existing_target
        copy = {
            "id": kept.id,
            "of": kept.written.isoformat(),
            "last_version": kept.last_version.isoformat(),
            "collapsed": (kept.id, kept.last_version) in self.collisions.collapsed,
        }
        return {
            "newest": self.newest.isoformat(),  # Whatever is later was written after the repair.
            "resident": existing_target.versions if existing_target else 0,
            "copy": copy if self.copies else None,  # Its timestamp is `newest`.
            "collapsed": self._versions.table.written if self.collisions.collapsed else [],  # The images' columns.
            "sides": {side.side.table.name: side.undo_data for side in self.sides},
            "referrers": sorted(self.referrers),  # The tables with rewritten rows.
            "rewritten": self.rewrites.olds,
            "unclear": self.unclear,
            "named_at": self._named_at,
        }


def appended_copy(entry: Entry) -> tuple[tuple[str, datetime], tuple[str, datetime]] | None:
    """Return the keys of the original and of its copy, if this entry is a merge that appended one."""
    if not (copy := entry.action == "merge" and entry.undo_data["copy"]):
        return None
    original, newest = map(datetime.fromisoformat, (copy["of"], entry.undo_data["newest"]))
    return (copy["id"], original), (entry.address, newest)
