"""What it takes to bring some ids under one: whose content stays, what a person must judge, and what forbids it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from idadmin.identity.memql import judge, short_id
from idadmin.stores.faults import in_order
from idadmin.stores.memql.layout import SECRETS, Place
from idadmin.stores.memql.states import State, Trail
from idadmin.stores.postgres.connection import FIRST_INSTANT, LAST_INSTANT


@dataclass(frozen=True)
class Terms:
    """A finding and its plan both ask this, so they cannot disagree."""

    place: Place
    sources: Sequence[State]  # The ids that go away.
    target: str | None
    resident: State | None  # What the target holds already.
    trails: Mapping[str, Trail]
    derived: bool  # The target follows from the ids alone.
    chosen: State | None = None  # The operator's choice of content.

    @cached_property
    def members(self) -> list[State]:
        """In the order in which they keep an instant that several have."""
        return [*filter(None, [self.resident]), *sorted(self.sources, key=lambda state: state.id)]

    @cached_property
    def last_written(self) -> State:
        return max(self.members, key=lambda state: (state.written, not state.is_heartbeat))

    @cached_property
    def kept(self) -> State:
        """Whose content stays current. A stray heartbeat is no decision, and must not bring a revoked node back."""
        return self.chosen or max(self.members, key=self._last_decision)

    @property
    def content_stamp(self) -> str:
        """Changes with each write to the id whose content stays, unless that id is the target."""
        return "" if self.kept is self.resident else self.kept.written.isoformat()

    @property
    def needs(self) -> tuple[str, ...]:
        concept = self.place.concept
        verdicts = [judge(concept, source.id) for source in self.sources]
        needed = {
            "key": not self.derived or any(self.trails[source.id].others for source in self.sources),
            "content": self._content_is_in_doubt(),
            "short-id": self.changes_short_id,
            "tenant": any(verdict.drops_tenant for verdict in verdicts if verdict),
            "identity": concept.startswith("v1:identity:") or self.place.nodes.name == SECRETS,
            "partitioned": self.place.nodes.partitioned,
            "still-written": any(source.recent for source in self.sources),
        }
        return in_order([need for need, is_open in needed.items() if is_open])

    @property
    def changes_short_id(self) -> bool:
        concept = self.place.concept
        wanted = self.target and short_id(concept, self.target)
        return any(short_id(concept, source.id) != wanted for source in self.sources)

    @property
    def refusal(self) -> str:
        trails = [self.trails[member.id] for member in self.members]
        target = self.trails[self.target] if self.target else None
        if len(partitions := sorted({partition for trail in trails for partition in trail.partitions})) > 1:
            return (
                f"Its rows lie in the partitions {', '.join(partitions)}, and may be different things. Rekey each "
                "stored id to an id of its own, or migrate the store to one partition first."
            )
        if any(trail.ends_compressed if trail is target else trail.compressed for trail in trails):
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
        if any(trail.retired for trail in trails):
            return "It belongs to a library file that was retired for good, so it must not change. Ignore the finding."
        if any(trail.first == FIRST_INSTANT for trail in trails) or self.last_written.written == LAST_INSTANT:
            return "One of its versions has no finite time. Give that row a real createdAt first."
        return ""

    def differ(self, one: State, other: State) -> bool:
        return self.trails[one.id].digest != self.trails[other.id].digest

    def _last_decision(self, state: State) -> datetime:
        return state.written if state is self.resident else state.last_version

    def _content_is_in_doubt(self) -> bool:
        if self.resident is None:
            return any(self.differ(member, self.kept) for member in self.members)
        default = max(self.members, key=self._last_decision)
        return any(self.differ(rival, self.resident) for rival in (self.kept, default, self.last_written))

    def decompression_advice(self) -> str:
        first = min(self.trails[member.id].first or member.written for member in self.members)
        return (
            "Some of its rows are in compressed chunks, where a change of id can fail or duplicate a key. Decompress "
            "them first: SELECT decompress_chunk(format('%I.%I', chunk_schema, chunk_name)::regclass) FROM "
            f"timescaledb_information.chunks WHERE hypertable_name = '{self.place.nodes.name}' AND is_compressed "
            f"AND range_end > '{first.isoformat()}' AND range_start <= '{self.last_written.written.isoformat()}';"
        )
