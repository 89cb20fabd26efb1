"""Runs every rule on given paths."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from idadmin.stores.errors import StoreError
from idadmin.stores.faults import Fault
from idadmin.stores.mesh import oddities, sighting
from idadmin.stores.mesh.directory import Atlas, Directory
from idadmin.stores.mesh.layout import Layout, Place
from idadmin.stores.mesh.reading import Reader, Rows
from idadmin.stores.mesh.sighting import Depth, Sighting
from idadmin.stores.mesh.verdict import broken_rule, judge
from idadmin.stores.nodes import Row
from idadmin.stores.postgres.connection import Query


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


@dataclass(frozen=True)
class Examiner:
    reader: Reader
    layout: Layout
    directory: Directory

    def faults(self, place: Place, paths: Collection[str], *, twins: bool = True) -> list[Fault]:
        """Every fault at these paths. Whatever cannot be read is an error, never a clean result."""
        answers = self.reader.each(*_questions(place, paths, Depth.COMPARED, twins))
        sightings, twin_faults = _sorted_out(place, answers)
        examined = self._examine(place, sightings, twin_faults, Depth.COMPARED)
        return list(dict.fromkeys([*(fault for each in examined for fault in each.faults), *twin_faults.values()]))

    def for_page(self, wanted: Mapping[Place, Collection[str]], depth: Depth = Depth.LISTED) -> list[Examined]:
        """What is stored at these paths, with its faults. Whatever cannot be read becomes one of the reader's notes."""
        places = {self._readable(place): paths for place, paths in wanted.items()}
        answers = self.reader.gather({place: _questions(place, paths, depth, True) for place, paths in places.items()})
        for place in [place for place in places if place not in answers and place.histories]:
            alone = replace(place, histories=())
            answers |= self.reader.gather({alone: _questions(alone, places[place], depth, True)})
        found = {place: _sorted_out(place, rows) for place, rows in answers.items()}
        sourced = {key for place, (seen, _) in found.items() if not place.is_mirror for one in seen for key in one.live}
        examined = []
        for place, (sightings, twin_faults) in found.items():
            copies = {seen.path for seen in sightings if place.mirrors(seen.path) and sourced.issuperset(seen.live)}
            examined += [Examined(seen) for seen in sightings if seen.path in copies]
            sightings = [seen for seen in sightings if seen.path not in copies]
            try:
                examined += self._examine(place, sightings, twin_faults, depth)
            except StoreError as error:
                self.reader.excuse(place, error)
                examined += map(Examined, sightings)
        return examined

    def _examine(
        self, place: Place, sightings: Sequence[Sighting], twins: Mapping[str, Fault], depth: Depth
    ) -> list[Examined]:
        reader, layout = self.reader, self.layout
        sightings = sighting.with_own_history(reader, layout, sightings)
        broken = [seen for seen in sightings if broken_rule(seen)]
        if broken and depth < Depth.COMPARED:
            broken = sighting.sight(reader, layout, place, [seen.path for seen in broken], Depth.COMPARED)
        found: dict[str, list[Fault]] = {seen.path: [] for seen in sightings}
        for fault in (
            *(verdict.fault for verdict in judge(reader, layout, broken) if verdict.fault),
            *oddities.misplaced_rows(reader, layout, place, sightings),
            *oddities.stale_mirrors(reader, layout, self._atlas, sightings),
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
    return [*sighting.questions(place, paths, depth), *(oddities.twin_questions(place, paths) if twins else ())]


def _sorted_out(place: Place, answers: Sequence[Rows]) -> tuple[list[Sighting], dict[str, Fault]]:
    tables = 1 + len(place.histories)
    sightings = sighting.collect(place, answers[:tables])
    return sightings, oddities.case_twins(place, sightings, answers[tables:])
