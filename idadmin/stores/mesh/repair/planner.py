"""Find and read the node that a repair names, for the actions to plan from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from idadmin.identity.mesh import MIRROR_SCHEMA, NODE_TABLE, Key, gives_path, keys_of, schema_of
from idadmin.stores import BadInput, NeedsPlace, NothingStored, NothingToDo, Refused, check_text, not_found
from idadmin.stores.engine.engine import Lock
from idadmin.stores.mesh.judge import stored, warning_rules
from idadmin.stores.mesh.judge.key_rules import Assessment, assess
from idadmin.stores.mesh.judge.preconditions import MIRROR_COPY
from idadmin.stores.mesh.judge.stored import Detail, KeyState, StoredNode
from idadmin.stores.mesh.repair import statements
from idadmin.stores.mesh.repair.statements import BY_KEY, DescribedPlace
from idadmin.stores.mesh.schema.partitions import PartitionCache
from idadmin.stores.mesh.schema.release import RELEASE_QUERIES, release_warning
from idadmin.stores.mesh.schema.tables import SHARED_SCHEMA, Place, Relation, history_views, read_layout
from idadmin.stores.postgres import Transaction
from idadmin.stores.types import CONTENT_FROM, TO, Fault, Repair, Target
from idadmin.text.phrases import write_key


@dataclass(frozen=True)
class RepairContext:
    tx: Transaction
    repair: Repair
    described: DescribedPlace
    node: StoredNode
    old_release: str  # Why the installed release may not read an id with a slash. Empty if it can.
    assessment: Assessment
    target: Key  # The key that the operator chose, or else the one that the evidence favours.
    winner: KeyState  # The row or version whose content becomes current.

    @property
    def faults(self) -> tuple[Fault, ...]:
        return (self.assessment.fault,) if self.assessment.fault else ()


class MeshPlanner:
    def __init__(self, partitions: PartitionCache) -> None:
        self._partitions = partitions

    def lock(self, tx: Transaction, targets: Sequence[Target]) -> None:
        tx.queue(BY_KEY, *(statements.lock(*target) for target in sorted(targets)))

    def prepares(self, tx: Transaction) -> bool:
        return False

    def read(self, tx: Transaction, repair: Repair, lock: Lock | None) -> RepairContext:
        if lock:
            lock([Target(self._place(tx, repair), repair.address)])
        described = statements.describe_place(tx, self._place(tx, repair), repair.address)
        node, old_release = _read_node(tx, described, repair.address, Detail.SHOWN if repair.shown else Detail.COMPARED)
        if described.place.mirrors(node.path):
            raise Refused(self._explain(tx, described.place, repair) or MIRROR_COPY)
        [assessment] = assess(tx, described.layout, [node], old_release, texts=True)
        target, winner = _target(node, assessment, repair), _winner(node, repair)
        return RepairContext(tx, repair, described, node, old_release, assessment, target, winner)

    def explain(self, context: RepairContext) -> Refused:
        if explanation := self._explain(context.tx, context.described.place, context.repair):
            return Refused(explanation)
        path, key = context.node.path, write_key(context.target)
        return NothingToDo(f"{path} has one row and one history under {key}, so there is nothing to repair.")

    def _place(self, tx: Transaction, repair: Repair) -> str:
        path = check_text(repair.address)
        if repair.place:
            return check_text(repair.place, "place")
        partition_map = self._partitions.get(fresh=True, complete=True)
        known = partition_map.places_for(path)
        layout = read_layout(tx, {schema_of(path), SHARED_SCHEMA, *(place.schema for place in known)})
        places = [
            place for place in layout.places if place in known or place.schema in (schema_of(path), SHARED_SCHEMA)
        ]
        found = stored.read_nodes(tx, layout, places, path, Detail.LISTED)
        found = [node for node in found if not node.place.mirrors(path)] or found
        names = [str(node.place) for node in [node for node in found if node.live] or found]
        if not names:
            raise not_found(path, None, [*partition_map.notes, *(flaw for _, flaw in layout.flaws)])
        if len(names) > 1:
            raise NeedsPlace(path, names)
        return names[0]

    def _explain(self, tx: Transaction, place: Place, repair: Repair) -> str:
        """Describe this path's faults that have no repair. Unless a place was named, look in the mirror too."""
        path = repair.address
        layout = read_layout(tx, {place.schema, schema_of(path), MIRROR_SCHEMA})
        places, mirror = [layout.place(str(place))], layout.find(MIRROR_SCHEMA)
        if mirror and mirror.table.readable and not repair.place:
            places.append(mirror)
        faults: list[Fault] = []
        for each in dict.fromkeys(replace(each, histories=()) for each in places):
            found = stored.read_nodes(tx, layout, [each], path, Detail.LISTED)
            faults += warning_rules.misplaced_rows(tx, layout, each, found)
            twins = tx.each(*warning_rules.twin_queries(each, [path]))
            faults += warning_rules.case_twins(each, found, twins).values()
            faults += warning_rules.stale_mirrors(tx, layout, partial(self._partitions.get, complete=True), found)
        return " ".join(
            f"idadmin has no repair for the {fault.rule.name} in {fault.place}. {' '.join(fault.evidence)} "
            f"{fault.rule.harm} {fault.rule.fix}"
            for fault in faults
        )


def _read_node(tx: Transaction, described: DescribedPlace, path: str, detail: Detail) -> tuple[StoredNode, str]:
    tx.queue(BY_KEY)
    queries = stored.queries(described.place, [path], detail)
    views, *results = tx.each(history_views(described.place.schema), *queries, *RELEASE_QUERIES)
    layout = described.layout.extended(Relation(view.schema, view.name, frozenset(), kind=view.kind) for view in views)
    if flaw := layout.flaw_of(f"{described.place.schema}.{NODE_TABLE}"):
        raise Refused(f"{flaw} A repair would leave that history behind.")
    for node in stored.with_own_history(tx, described.layout, stored.collect(described.place, results[: len(queries)])):
        return node, release_warning(results)
    raise NothingStored(path, str(described.place))


def _target(node: StoredNode, assessment: Assessment, repair: Repair) -> Key:
    if (to := repair.key(TO)) is None:
        return next(iter(assessment.ranking))
    if not gives_path(to, node.path):
        raise BadInput(
            f"{write_key(to)} is no key for {node.path}. A repair never changes a path: give a namespace "
            f"and an id that join to it, such as {write_key(keys_of(node.path)[-1])}."
        )
    return to[0], to[1]


def _winner(node: StoredNode, repair: Repair) -> KeyState:
    if (source := repair.key(CONTENT_FROM)) is None:
        return node.latest
    for key in node.keys:
        if key == tuple(source):
            return node.state(key)
    keys = ", ".join(map(write_key, node.keys))
    raise Refused(f"Nothing is stored under {write_key(source)}. The content can come from {keys}.")
