"""The preconditions of a merge or rekey: whose content is kept, what a person must decide, and what forbids it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from idadmin.identity.memql.ids import short_id
from idadmin.stores.memql.judge.stored import CurrentRow, IdHistory, compared_columns
from idadmin.stores.memql.schema.tables import SECRETS, Place
from idadmin.stores.types import in_order

TOKEN_SUBJECTS = ("v1:cluster:node", "v1:worker:registration")  # Tokens are bound to their short ids.


@dataclass(frozen=True)
class MergeInputs:
    """The facts about a merge or rekey. A finding and its plan both use them, so they cannot disagree."""

    place: Place
    sources: Sequence[CurrentRow]  # The ids to be removed.
    target: str | None
    existing_target: CurrentRow | None  # The target's current row, if it has versions.
    histories: Mapping[str, IdHistory]
    derived: bool  # The target follows from the ids alone.
    chosen: CurrentRow | None = None  # The operator's choice of content.

    @cached_property
    def members(self) -> list[CurrentRow]:
        """Every id with versions. Where timestamps collide, the earlier member keeps its own."""
        return [*filter(None, [self.existing_target]), *sorted(self.sources, key=lambda current: current.id)]

    @cached_property
    def last_written(self) -> CurrentRow:
        return max(self.members, key=lambda current: (current.written, not current.is_heartbeat))

    @cached_property
    def kept(self) -> CurrentRow:
        """The member whose content stays current. A source's heartbeat is ignored: it must not undo a revocation."""
        target = self.existing_target
        return self.chosen or max(self.members, key=lambda each: each.written if each is target else each.last_version)

    @property
    def content_stamp(self) -> str:
        """A value that changes with each write to the kept id, unless that id is the target."""
        return "" if self.kept is self.existing_target else self.kept.written.isoformat()

    @property
    def needs(self) -> tuple[str, ...]:
        concept = self.place.concept
        needed = {
            "key": not self.derived or any(self.histories[source.id].others for source in self.sources),
            "content": self.has_lone_heartbeat or any(self.differ(each, self.kept) for each in self._candidates),
            "columns": bool(self.columns_in_doubt),
            "times": bool(self.impossible_times),
            "short-id": self.changes_short_id,
            "tenant": any(flaw.drops_tenant for source in self.sources if (flaw := source.flaw)),
            "identity": concept.startswith("v1:identity:")
            or self.place.nodes.name == SECRETS
            or (concept in TOKEN_SUBJECTS and self.changes_short_id),
            "partitioned": self.place.nodes.partitioned,
            "still-written": any(source.recent for source in self.sources),
        }
        return in_order([need for need, is_open in needed.items() if is_open])

    @property
    def impossible_times(self) -> list[tuple[str, str, datetime]]:
        """Each impossible timestamp, with its id and kind of row. Matters even to a rekey: it can hide later writes."""
        return [
            (history.id, what, at)
            for history in self._all_histories
            for what, at in (("version", history.impossible), ("heartbeat", history.impossible_beat))
            if at
        ]

    @property
    def columns_in_doubt(self) -> list[str]:
        """The columns beside the payload in which the candidates for the current version differ."""
        return self.differing_columns(self._candidates)

    @property
    def has_lone_heartbeat(self) -> bool:
        """Whether the target has no version, but a heartbeat as new as the content that would replace it."""
        beat = self.histories[self.target].beat if self.target and not self.existing_target else None
        return beat is not None and beat >= self.kept.written

    @property
    def changes_short_id(self) -> bool:
        concept = self.place.concept
        wanted = self.target and short_id(concept, self.target)
        return any(short_id(concept, source.id) != wanted for source in self.sources)

    @property
    def refusal(self) -> str:
        histories = [self.histories[member.id] for member in self.members]
        target = self.histories[self.target] if self.target else None
        if len(partitions := sorted({partition for history in histories for partition in history.partitions})) > 1:
            return (
                f"Its rows lie in the partitions {', '.join(partitions)}, and may be different things. Where each "
                "stored id lies in one partition, rekey it to an id of its own. Otherwise leave it: putting the rows "
                "into one partition would mix their histories."
            )
        if any(history.ends_compressed if history is target else history.compressed for history in histories):
            return self.decompression_advice()
        if target and target.others:
            return (
                f"{target.id} has rows of {', '.join(target.others)}, so the two nodes would share an id. "
                "Rekey those rows first, or give another id."
            )
        if target and target.retired:
            return (
                f"{target.id} belongs to a library file that was retired for good, and this would bring it back. "
                "Ignore the finding, or give another id."
            )
        if any(history.retired for history in histories):
            return "It belongs to a library file that was retired for good, so it must not change. Ignore the finding."
        if any(history.endless for history in self._all_histories):
            return (
                "One of its rows has no finite time in the years 1 to 9999. Give that row its real createdAt first, "
                "since the newest row is the current one. A hypertable cannot move a row in time: there, insert a "
                "copy with the real time, and delete the original only once you have seen the copy stored."
            )
        return ""

    def differ(self, one: CurrentRow, other: CurrentRow) -> bool:
        return self.histories[one.id].digest != self.histories[other.id].digest

    def differing_columns(self, current_rows: Sequence[CurrentRow]) -> list[str]:
        digests = zip(*(self.histories[current.id].columns for current in current_rows), strict=True)
        names = compared_columns(self.place.nodes)
        return [name for name, each in zip(names, digests, strict=False) if len(set(each)) > 1]

    @property
    def _all_histories(self) -> list[IdHistory]:
        ids = dict.fromkeys([*(member.id for member in self.members), *filter(None, [self.target])])
        return [self.histories[id] for id in ids]

    @property
    def _candidates(self) -> list[CurrentRow]:
        """The members that could stay current. The target's heartbeat does not count as a change, so it does not
        override a change that another id got after the target's last version.
        """
        if (existing_target := self.existing_target) is None:
            return self.members
        return [each for each in self.members if each is self.kept or each.written >= existing_target.last_version]

    def decompression_advice(self) -> str:
        first = min(self.histories[member.id].first or member.written for member in self.members)
        return (
            "Some of its rows are in compressed chunks, where a change of id can fail or duplicate a key. Have the "
            "table's owner decompress them first, which blocks their readers and needs disk space: "
            "SELECT decompress_chunk(format('%I.%I', chunk_schema, chunk_name)::regclass) FROM "
            f"timescaledb_information.chunks WHERE hypertable_name = '{self.place.nodes.name}' AND is_compressed "
            f"AND range_end > '{first.isoformat()}' AND range_start <= '{self.last_written.written.isoformat()}';"
        )
