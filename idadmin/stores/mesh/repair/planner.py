"""Finds and reads the node that a repair names, for the actions to plan from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

from idadmin.identity.mesh import MIRROR_SCHEMA, NODE_TABLE, Key, gives_path, keys_of, schema_of
from idadmin.stores.engine.engine import Lock
from idadmin.stores.errors import BadInput, NeedsPlace, NothingStored, NothingToDo, Refused
from idadmin.stores.limits import check_text
from idadmin.stores.mesh.judge import stored as sighting
from idadmin.stores.mesh.judge import warning_rules
from idadmin.stores.mesh.judge.key_rules import MIRROR_COPY, Verdict, judge
from idadmin.stores.mesh.judge.release import QUESTIONS, Release
from idadmin.stores.mesh.judge.stored import Depth, Sighting, State
from idadmin.stores.mesh.repair import statements, wording
from idadmin.stores.mesh.repair.statements import BY_KEY, Site
from idadmin.stores.mesh.schema.partitions import Directory
from idadmin.stores.mesh.schema.tables import (
    SHARED_SCHEMA,
    Layout,
    Place,
    Relation,
    history_views,
    read_layout,
    split_place,
)
from idadmin.stores.postgres.connection import Transaction
from idadmin.stores.types.faults import Fault
from idadmin.stores.types.plans import CONTENT_FROM, TO, Repair, Target
from idadmin.text.phrases import write_key


@dataclass(frozen=True)
class RepairContext:
    tx: Transaction
    repair: Repair
    site: Site
    seen: Sighting
    release: Release
    verdict: Verdict
    target: Key  # The key that the operator has chosen, or else the evidence.
    winner: State  # Whose content becomes current.

    @property
    def faults(self) -> tuple[Fault, ...]:
        return (self.verdict.fault,) if self.verdict.fault else ()


class MeshPlanner:
    def __init__(self, directory: Directory) -> None:
        self._directory = directory

    def lock(self, tx: Transaction, targets: Sequence[Target]) -> None:
        tx.queue(BY_KEY, *(statements.lock(*target) for target in sorted(targets)))

    def read(self, tx: Transaction, repair: Repair, lock: Lock | None) -> RepairContext:
        if lock:
            lock([Target(self._place(tx, repair), repair.address)])
        site = statements.read_site(tx, self._place(tx, repair), repair.address)
        seen, release = _sight(tx, site, repair.address, Depth.SHOWN if repair.shown else Depth.COMPARED)
        if site.place.mirrors(seen.path):
            raise Refused(self._explain(tx, site.place, repair) or MIRROR_COPY)
        [verdict] = judge(tx, site.layout, [seen], release, texts=True)
        return RepairContext(
            tx, repair, site, seen, release, verdict, _target(seen, verdict, repair), _winner(seen, repair)
        )

    def explain(self, context: RepairContext) -> Refused:
        if explanation := self._explain(context.tx, context.site.place, context.repair):
            return Refused(explanation)
        path, key = context.seen.path, write_key(context.target)
        return NothingToDo(f"{path} has one row and one history under {key}, so there is nothing to repair.")

    def _place(self, tx: Transaction, repair: Repair) -> str:
        path = check_text(repair.address)
        if repair.place:
            return check_text(repair.place, "place")
        hosts = self._directory.atlas(fresh=True, complete=True).places_for(path)
        layout = read_layout(tx, {schema_of(path), SHARED_SCHEMA, *(host.schema for host in hosts)})
        places = [
            place for place in layout.places if place in hosts or place.schema in (schema_of(path), SHARED_SCHEMA)
        ]
        found = _sight_all(tx, layout, places, path)
        found = [seen for seen in found if not seen.place.mirrors(path)] or found
        names = [str(seen.place) for seen in [seen for seen in found if seen.live] or found]
        if not names and (flaws := [flaw for name, flaw in layout.flaws if split_place(name)[0] == schema_of(path)]):
            raise Refused(f"{path} was not found, but not every table could be searched. {' '.join(flaws)}")
        if not names:
            raise NothingStored(path)
        if len(names) > 1:
            raise NeedsPlace(path, names)
        return names[0]

    def _explain(self, tx: Transaction, place: Place, repair: Repair) -> str:
        """What the rules that have no repair say about this path. Unless a place was named, also in the mirror."""
        path = repair.address
        layout = read_layout(tx, {place.schema, schema_of(path), MIRROR_SCHEMA})
        places, mirror = [layout.place(str(place))], layout.find(MIRROR_SCHEMA)
        if mirror and mirror.table.readable and not repair.place:
            places.append(mirror)
        faults: list[Fault] = []
        for each in dict.fromkeys(replace(each, histories=()) for each in places):
            found = sighting.sight(tx, layout, each, [path], Depth.LISTED)
            faults += warning_rules.misplaced_rows(tx, layout, each, found)
            faults += warning_rules.case_twins(
                each, found, tx.each(*warning_rules.twin_questions(each, [path]))
            ).values()
            faults += warning_rules.stale_mirrors(tx, layout, partial(self._directory.atlas, complete=True), found)
        return " ".join(map(wording.no_repair, faults))


def _sight_all(tx: Transaction, layout: Layout, places: Sequence[Place], path: str) -> list[Sighting]:
    """All places are asked in one round trip."""
    asked = [sighting.questions(place, [path], Depth.LISTED) for place in places]
    answers = iter(tx.each(*chain.from_iterable(asked)))
    found = [sighting.collect(place, [next(answers) for _ in each]) for place, each in zip(places, asked, strict=True)]
    return [seen for in_place in found for seen in sighting.with_own_history(tx, layout, in_place)]


def _sight(tx: Transaction, site: Site, path: str, depth: Depth) -> tuple[Sighting, Release]:
    tx.queue(BY_KEY)
    asked = sighting.questions(site.place, [path], depth)
    views, *answers = tx.each(history_views(site.place.schema), *asked, *QUESTIONS)
    left_out = [Relation(view.schema, view.name, frozenset(), kind=view.kind) for view in views]
    layout = Layout([*site.layout.inventory.values(), *left_out])
    if flaw := layout.flaw_of(f"{site.place.schema}.{NODE_TABLE}"):
        raise Refused(f"{flaw} A repair would leave that history behind.")
    for seen in sighting.with_own_history(tx, site.layout, sighting.collect(site.place, answers[: len(asked)])):
        return seen, Release.of(answers)
    raise NothingStored(path, str(site.place))


def _target(seen: Sighting, verdict: Verdict, repair: Repair) -> Key:
    if (to := repair.key(TO)) is None:
        return verdict.weighed.target
    if not gives_path(to, seen.path):
        raise BadInput(
            f"{write_key(to)} is no key for {seen.path}. A repair never changes a path: give a namespace "
            f"and an id that join to it, such as {write_key(keys_of(seen.path)[-1])}."
        )
    return to[0], to[1]


def _winner(seen: Sighting, repair: Repair) -> State:
    if (source := repair.key(CONTENT_FROM)) is None:
        return seen.latest
    for key in seen.keys:
        if key == tuple(source):
            return seen.state(key)
    stored = ", ".join(map(write_key, seen.keys))
    raise Refused(f"Nothing is stored under {write_key(source)}. The content can come from {stored}.")
