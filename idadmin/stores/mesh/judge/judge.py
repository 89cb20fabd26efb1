"""Run every rule on given paths, for pages, audits and rechecks."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from idadmin.stores import StoreError
from idadmin.stores.mesh.judge import stored, warning_rules
from idadmin.stores.mesh.judge.key_rules import assess, broken_rule
from idadmin.stores.mesh.judge.stored import Detail, StoredNode
from idadmin.stores.mesh.schema.partitions import PartitionCache
from idadmin.stores.mesh.schema.reader import Reader, Rows
from idadmin.stores.mesh.schema.release import RELEASE_QUERIES, release_warning
from idadmin.stores.mesh.schema.tables import Layout, Place, Relation
from idadmin.stores.postgres import Query
from idadmin.stores.types import Fault, Row

# The nodes, their case-twin faults, and the release warning: None if the rows were read without digests.
Parsed = tuple[list[StoredNode], dict[str, Fault], str | None]


class JudgedNode(NamedTuple):
    node: StoredNode
    faults: tuple[Fault, ...] = ()

    def rows(self, *, vanished: bool = True, shown: bool = False) -> list[Row]:
        """Return one row for each key, the live ones first."""
        deleted = [key for key in self.node.keys if vanished and key not in self.node.live]
        return [self.node.row(key, self.faults, shown=shown) for key in (*sorted(self.node.live), *deleted)]

    @property
    def is_copy(self) -> bool:
        """Whether this is only the mirror's copy of a node that is shown in its own place."""
        return self.node.place.mirrors(self.node.path) and not self.faults


@dataclass(frozen=True)
class Judge:
    reader: Reader
    layout: Layout
    partitions: PartitionCache

    def faults(self, place: Place, paths: Collection[str], *, twins: bool = True) -> list[Fault]:
        """Return every fault at these paths. Whatever cannot be read is an error, never a clean result."""
        nodes, twin_faults, old_release = self._read(place, paths, twins)
        judged = self._judge(place, nodes, twin_faults, old_release)
        return list(dict.fromkeys([*(fault for each in judged for fault in each.faults), *twin_faults.values()]))

    def for_listing(self, hits: Iterable[tuple[Relation, str]]) -> list[JudgedNode]:
        """Judge the paths that were found in node or history tables, and leave out the mirror's healthy copies."""
        wanted: dict[Place, set[str]] = defaultdict(set)
        for table, path in hits:
            wanted[self.layout.owner(table)].add(path)
        return [each for each in self.for_page(wanted, Detail.LISTED) if not each.is_copy]

    def for_page(self, wanted: Mapping[Place, Collection[str]], detail: Detail) -> list[JudgedNode]:
        """Read and judge these paths. Whatever cannot be read becomes one of the reader's notes."""
        for table in (table for place in wanted for table in place.histories if not table.readable):
            self.reader.note_forbidden(table)
        places = {place.readable_part(): paths for place, paths in wanted.items()}
        results = self.reader.gather({place: _queries(place, paths, detail, True) for place, paths in places.items()})
        for place in [place for place in places if place not in results and place.histories]:
            no_history = replace(place, histories=())
            results |= self.reader.gather({no_history: _queries(no_history, places[place], detail, True)})
            if no_history in results and (note := self.reader.notes.get(str(place))):
                self.reader.notes[str(place)] = f"The history of {note}"
        found = {place: _parse(place, rows, detail) for place, rows in results.items()}
        originals = {
            key for place, (nodes, _, _) in found.items() if not place.is_mirror for node in nodes for key in node.live
        }
        judged = []
        for place, (nodes, twin_faults, old_release) in found.items():
            copies = {node.path for node in nodes if place.mirrors(node.path) and originals.issuperset(node.live)}
            judged += [JudgedNode(node) for node in nodes if node.path in copies]
            nodes = [node for node in nodes if node.path not in copies]
            try:
                judged += self._judge(place, nodes, twin_faults, old_release)
            except StoreError as error:
                self.reader.note_unreadable(place, error)
                judged += map(JudgedNode, nodes)
        return judged

    def _judge(
        self, place: Place, nodes: Sequence[StoredNode], twins: Mapping[str, Fault], old_release: str | None
    ) -> list[JudgedNode]:
        reader, layout = self.reader, self.layout
        nodes = stored.with_own_history(reader, layout, nodes)
        broken = [node for node in nodes if broken_rule(node)]
        if broken and old_release is None:
            compared, _, old_release = self._read(place, [node.path for node in broken], twins=False)
            broken = stored.with_own_history(reader, layout, compared)
        assessments = assess(reader, layout, broken, old_release) if old_release is not None else []
        partition_map = partial(self.partitions.get, complete=reader.background)
        found: dict[str, list[Fault]] = {node.path: [] for node in nodes}
        for fault in (
            *(assessment.fault for assessment in assessments if assessment.fault),
            *warning_rules.misplaced_rows(reader, layout, place, nodes),
            *warning_rules.stale_mirrors(reader, layout, partition_map, nodes),
        ):
            found[fault.address].append(fault)
        for node in nodes:
            if node.live and node.path in twins:
                found[node.path].append(twins[node.path])
        return [JudgedNode(node, tuple(found[node.path])) for node in nodes]

    def _read(self, place: Place, paths: Collection[str], twins: bool) -> Parsed:
        return _parse(place, self.reader.each(*_queries(place, paths, Detail.COMPARED, twins)), Detail.COMPARED)


def _queries(place: Place, paths: Collection[str], detail: Detail, twins: bool) -> list[Query]:
    return [
        *stored.queries(place, paths, detail),
        *(warning_rules.twin_queries(place, paths) if twins else ()),
        *(RELEASE_QUERIES if detail >= Detail.COMPARED else ()),
    ]


def _parse(place: Place, results: Sequence[Rows], detail: Detail) -> Parsed:
    tables, old_release = 1 + len(place.histories), None
    if detail >= Detail.COMPARED:
        results, old_release = results[: -len(RELEASE_QUERIES)], release_warning(results)
    nodes = stored.collect(place, results[:tables])
    return nodes, warning_rules.case_twins(place, nodes, results[tables:]), old_release
