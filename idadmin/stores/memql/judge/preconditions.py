"""The preconditions of a merge or rekey: whose content is kept, what a person must decide, and what forbids it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter

from idadmin.identity.memql.ids import short_id
from idadmin.stores.memql.judge.stored import CurrentRow, IdHistory, compared_columns
from idadmin.stores.memql.schema.tables import SECRETS, Place
from idadmin.stores.types import in_order

TOKEN_SUBJECTS = ("v1:cluster:node", "v1:worker:registration")  # Tokens are bound to their short ids.


@dataclass(slots=True)
class MergeInputs:
    """The facts about a merge or rekey. A finding and its plan both use them, so they cannot disagree."""

    place: Place
    sources: Sequence[CurrentRow]  # The ids to be removed.
    target: str | None
    existing_target: CurrentRow | None  # The target's current row, if it has versions.
    histories: Mapping[str, IdHistory]
    derived: bool  # The target follows from the ids alone.
    chosen: CurrentRow | None = None  # The operator's choice of content.
    # Every id with versions. Where timestamps collide, the earlier member keeps its own.
    members: list[CurrentRow] = field(init=False)
    # The member whose content stays current. A source's heartbeat is ignored: it must not undo a revocation.
    kept: CurrentRow = field(init=False)
    # Each impossible timestamp, with its id and kind of row. Matters even to a rekey: it can hide later writes.
    impossible_times: list[tuple[str, str, datetime]] = field(init=False)
    _all_histories: list[IdHistory] = field(init=False)

    def __post_init__(self) -> None:
        target, members = self.existing_target, sorted(self.sources, key=attrgetter("id"))
        self.members = [target, *members] if target else members
        self.kept = self.chosen or max(self.members, key=lambda m: m.written if m is target else m.last_version)
        self._all_histories = [self.histories[member.id] for member in self.members]
        if self.target and not target:
            self._all_histories.append(self.histories[self.target])
        self.impossible_times = []
        for history in self._all_histories:
            if history.impossible:
                self.impossible_times.append((history.id, "version", history.impossible))
            if history.impossible_beat:
                self.impossible_times.append((history.id, "heartbeat", history.impossible_beat))

    @property
    def last_written(self) -> CurrentRow:
        return max(self.members, key=lambda current: (current.written, not current.is_heartbeat))

    @property
    def content_stamp(self) -> str:
        """A value that changes with each write to the kept id, unless that id is the target."""
        return "" if self.kept is self.existing_target else self.kept.written.isoformat()

    @property
    def needs(self) -> tuple[str, ...]:
        concept, nodes, changes_short_id = self.place.concept, self.place.nodes, self.changes_short_id
        is_shared = drops_tenant = is_recent = differs = False
        for source in self.sources:  # One pass, because an audit asks this of every finding.
            is_shared |= bool(self.histories[source.id].others)
            drops_tenant |= bool((flaw := source.flaw) and flaw.drops_tenant)
            is_recent |= source.recent
        if len(self.members) > 1:
            differs = any(self.differ(each, self.kept) for each in self._candidates)
        needed = {
            "key": not self.derived or is_shared,
            "content": self.has_lone_heartbeat or differs,
            "columns": self.columns_in_doubt,
            "times": self.impossible_times,
            "short-id": changes_short_id,
            "tenant": drops_tenant,
            "identity": concept.startswith("v1:identity:")
            or nodes.name == SECRETS
            or (concept in TOKEN_SUBJECTS and changes_short_id),
            "partitioned": nodes.partitioned,
            "still-written": is_recent,
        }
        return in_order([*filter(needed.get, needed)])

    def disputed(self, ids: Sequence[str]) -> Iterator[str]:
        """Yield the needs that no decision for many nodes can settle. `ids` are those that the fault names."""
        is_taken = self.existing_target is not None and self.target not in ids
        if is_taken or any(self.histories[source.id].others for source in self.sources):
            yield "key"
        rivals = (each for each in self.members if each is not self.kept and self.differ(each, self.kept))
        if self.has_lone_heartbeat or any(each.last_version >= self.kept.last_version for each in rivals):
            yield "content"

    @property
    def columns_in_doubt(self) -> list[str]:
        """The columns beside the payload in which the candidates for the current version differ."""
        return self.differing_columns(self._candidates) if len(self.members) > 1 else []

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
        if not any(map(_may_obstruct, self._all_histories)):
            return ""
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


def _may_obstruct(history: IdHistory) -> bool:
    """Whether a history has any of the rare things that `refusal` looks at."""
    return bool(history.partitions or history.compressed or history.others or history.retired or history.endless)
