"""Finds and reads the node that a repair names, for the actions to plan from."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from idadmin.identity.memql.ids import canonical_id
from idadmin.stores import Interrupted, NeedsPlace, NotFound, NothingToDo, Refused, check_text, not_found
from idadmin.stores.engine.engine import Lock
from idadmin.stores.memql.judge.judge import AUDIT, BATCH_ITEM, EXACT, IdGroup, Judge, ReadLimits
from idadmin.stores.memql.judge.locate import likely_places, occurrences
from idadmin.stores.memql.judge.warning_rules import bare_references
from idadmin.stores.memql.repair import stranded_rows
from idadmin.stores.memql.repair.target import MergeTarget, choose
from idadmin.stores.memql.schema.id_lookup import IdLookup
from idadmin.stores.memql.schema.tables import CheckedLayout, Layout, Place
from idadmin.stores.postgres import Queries, Transaction
from idadmin.stores.types import REVERT, Repair, Target

query = Queries(__file__, "planner.sql")


@dataclass(frozen=True)
class RepairContext:
    repair: Repair
    judge: Judge
    group: IdGroup
    stranded: list[str]  # Warnings for the tables that hold a short id which changes.

    @property
    def choice(self) -> MergeTarget:
        """Raises if the node is healthy, or no id follows, and the request gives none."""
        return choose(self.judge.place.concept, self.group, self.repair)


class MemqlPlanner:
    def __init__(self, lookup: IdLookup) -> None:
        self._lookup = lookup
        self._layout = CheckedLayout()

    def lock(self, tx: Transaction, targets: Sequence[Target]) -> None:
        tx.queue(query("lock", ids=sorted({target.address for target in targets})))

    def prepares(self, tx: Transaction) -> bool:
        return any(nodes.chunked for nodes in self._layout.latest(tx).nodes.values())

    def read(self, tx: Transaction, repair: Repair, lock: Lock | None) -> RepairContext:
        if repair.action == REVERT:  # It changes no id, so it knows what to lock before it reads.
            if lock:
                lock([Target(repair.place or "", check_text(repair.address))])
            return RepairContext(repair, *self._find(tx, repair, EXACT if repair.shown else AUDIT), [])
        judge, group = self._find(tx, repair, EXACT if repair.shown else BATCH_ITEM)
        ids, stranded = group.ids, []
        with suppress(Refused):  # An action that needs a new id raises it again.
            choice = choose(judge.place.concept, group, repair)
            ids = choice.addresses
            # Counted before the locks, so that writers do not wait for it. A batch item counts only known tables.
            stranded = stranded_rows.stranded(judge, choice.ids, choice.target, repair.shown)
        if lock:
            lock([Target(str(judge.place), id) for id in ids])
            if not (locked := judge.read_group(repair.address)):
                raise Interrupted("The node's keys changed while the repair waited for its locks. Nothing was changed.")
            group = locked
        return RepairContext(repair, judge, group, stranded)

    def explain(self, context: RepairContext) -> Refused:
        return NothingToDo(f"{context.group.address} is healthy.")

    def judge_of(self, tx: Transaction, place: str) -> Judge:
        layout = self._layout.read(tx)
        return Judge(tx, self._lookup, layout, layout.place(place), EXACT)

    def _find(self, tx: Transaction, repair: Repair, limits: ReadLimits) -> tuple[Judge, IdGroup]:
        address, place = check_text(repair.address), repair.place and check_text(repair.place, "place")
        layout = self._layout.read(tx)
        found = occurrences(tx, self._lookup, layout, address, place, limits)
        if len(found) > 1:
            raise NeedsPlace(address, [str(judge.place) for judge, _ in found])
        if found:
            return found[0]
        for likely in likely_places(tx, layout, address, place, None):
            canonical = canonical_id(likely.concept, address)
            if occurrences(tx, self._lookup, layout, canonical, str(likely), EXACT):
                error = NotFound if repair.action == REVERT else NothingToDo  # A repair would only have moved it there.
                raise error(f"Nothing is stored under {address}. The node is at {canonical}.")
        if repair.shown and ":" not in address:
            self._refuse_field(tx, layout, address, place)
        raise not_found(address, place, layout.unread(place))

    def _refuse_field(self, tx: Transaction, layout: Layout, field: str, given: str | None) -> None:
        """Refuse to repair a `bare-reference` finding, whose address is a field's name."""
        for nodes in layout.open:
            for place in (Place(nodes, concept) for concept in self._lookup.concepts(tx, nodes)):
                if given in (None, "", str(place), nodes.name, place.concept):
                    for fault in bare_references(tx, place, [field]):
                        why = f"{fault.rule.name} has no repair. {fault.rule.meaning} {fault.rule.fix}"
                        raise Refused(f"{field} is a field in {place}, and {why}")
