"""Runs every rule on given paths."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from idadmin.stores.errors import StoreError
from idadmin.stores.mesh.judge import stored, warning_rules
from idadmin.stores.mesh.judge.key_rules import broken_rule, judge
from idadmin.stores.mesh.judge.release import QUESTIONS, Release
from idadmin.stores.mesh.judge.stored import Depth, Sighting
from idadmin.stores.mesh.schema.partitions import Atlas, Directory
from idadmin.stores.mesh.schema.reader import Reader, Rows
from idadmin.stores.mesh.schema.tables import Layout, Place
from idadmin.stores.postgres.connection import Query
from idadmin.stores.types.faults import Fault
from idadmin.stores.types.nodes import Row


class Examined(NamedTuple):
    seen: Sighting
    faults: tuple[Fault, ...] = ()

    def rows(self, *, vanished: bool = True, shown: bool = False) -> list[Row]:
        """The live rows first."""
        keys = [*sorted(self.seen.live), *(key for key in sorted(self.seen.chains) if key not in self.seen.live)]
        return [self.seen.row(key, self.faults, shown=shown) for key in keys if vanished or key in self.seen.live]

    @property
    def is_copy(self) -> bool:
        """Whether it only mirrors a node that is shown in its own place."""
        return self.seen.place.mirrors(self.seen.path) and not self.faults


class Found(NamedTuple):
    sightings: list[Sighting]
    twins: dict[str, Fault]
    release: Release | None  # None: the rows were only listed, which is too little to judge them.


@dataclass(frozen=True)
class Examiner:
    reader: Reader
    layout: Layout
    directory: Directory

    def faults(self, place: Place, paths: Collection[str], *, twins: bool = True) -> list[Fault]:
        """Every fault at these paths. Whatever cannot be read is an error, never a clean result."""
        answers = self.reader.each(*_questions(place, paths, Depth.COMPARED, twins))
        sightings, twin_faults, release = _sorted_out(place, answers, Depth.COMPARED)
        examined = self._examine(place, sightings, twin_faults, release)
        return list(dict.fromkeys([*(fault for each in examined for fault in each.faults), *twin_faults.values()]))

    def for_page(self, wanted: Mapping[Place, Collection[str]], depth: Depth = Depth.LISTED) -> list[Examined]:
        """What is stored at these paths, with its faults. Whatever cannot be read becomes one of the reader's notes."""
        places = {self._readable(place): paths for place, paths in wanted.items()}
        answers = self.reader.gather({place: _questions(place, paths, depth, True) for place, paths in places.items()})
        for place in [place for place in places if place not in answers and place.histories]:
            alone = replace(place, histories=())
            answers |= self.reader.gather({alone: _questions(alone, places[place], depth, True)})
        found = {place: _sorted_out(place, rows, depth) for place, rows in answers.items()}
        sourced = {
            key for place, (seen, _, _) in found.items() if not place.is_mirror for one in seen for key in one.live
        }
        examined = []
        for place, (sightings, twin_faults, release) in found.items():
            copies = {seen.path for seen in sightings if place.mirrors(seen.path) and sourced.issuperset(seen.live)}
            examined += [Examined(seen) for seen in sightings if seen.path in copies]
            sightings = [seen for seen in sightings if seen.path not in copies]
            try:
                examined += self._examine(place, sightings, twin_faults, release)
            except StoreError as error:
                self.reader.excuse(place, error)
                examined += map(Examined, sightings)
        return examined

    def _examine(
        self, place: Place, sightings: Sequence[Sighting], twins: Mapping[str, Fault], release: Release | None
    ) -> list[Examined]:
        reader, layout = self.reader, self.layout
        sightings = stored.with_own_history(reader, layout, sightings)
        broken = [seen for seen in sightings if broken_rule(seen)]
        if broken and release is None:
            answers = reader.each(*_questions(place, [seen.path for seen in broken], Depth.COMPARED, False))
            compared, _, release = _sorted_out(place, answers, Depth.COMPARED)
            broken = stored.with_own_history(reader, layout, compared)
        verdicts = judge(reader, layout, broken, release) if release else []
        found: dict[str, list[Fault]] = {seen.path: [] for seen in sightings}
        for fault in (
            *(verdict.fault for verdict in verdicts if verdict.fault),
            *warning_rules.misplaced_rows(reader, layout, place, sightings),
            *warning_rules.stale_mirrors(reader, layout, self._atlas, sightings),
        ):
            found[fault.address].append(fault)
        for seen in sightings:
            if seen.live and seen.path in twins:
                found[seen.path].append(twins[seen.path])
        return [Examined(seen, tuple(found[seen.path])) for seen in sightings]

    def _atlas(self) -> Atlas:
        return self.directory.atlas(complete=self.reader.patient)

    def _readable(self, place: Place) -> Place:
        for history in place.histories:
            if not history.readable:
                self.reader.deny(history)
        return replace(place, histories=tuple(history for history in place.histories if history.readable))


def _questions(place: Place, paths: Collection[str], depth: Depth, twins: bool) -> list[Query]:
    return [
        *stored.questions(place, paths, depth),
        *(warning_rules.twin_questions(place, paths) if twins else ()),
        *(QUESTIONS if depth >= Depth.COMPARED else ()),
    ]


def _sorted_out(place: Place, answers: Sequence[Rows], depth: Depth) -> Found:
    tables, release = 1 + len(place.histories), None
    if depth >= Depth.COMPARED:
        answers, release = answers[: -len(QUESTIONS)], Release.of(answers)
    sightings = stored.collect(place, answers[:tables])
    return Found(sightings, warning_rules.case_twins(place, sightings, answers[tables:]), release)
