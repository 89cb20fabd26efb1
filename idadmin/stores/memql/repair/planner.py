"""Plans memQL's merges and rekeys, and their undo."""

from collections.abc import Collection
from dataclasses import replace

from psycopg import sql

from idadmin.identity.memql.ids import canonical_id, short_id
from idadmin.identity.pasted import unquoted
from idadmin.stores.engine import pruning
from idadmin.stores.errors import BadInput, Interrupted, NeedsPlace, NothingStored, NothingToDo, Refused
from idadmin.stores.limits import check_size, check_text
from idadmin.stores.memql.browse.content import PAYLOAD, read_content, with_contents
from idadmin.stores.memql.browse.rows import row_of
from idadmin.stores.memql.judge.judge import BATCH_ITEM, EXACT, Case, Judge
from idadmin.stores.memql.judge.locate import likely_places, occurrences
from idadmin.stores.memql.judge.preconditions import Terms
from idadmin.stores.memql.judge.warning_rules import bare_references
from idadmin.stores.memql.repair import side_tables, stranded_rows, wording
from idadmin.stores.memql.repair.merge import Merge
from idadmin.stores.memql.repair.target import Choice, choose, only_part
from idadmin.stores.memql.schema.doctor import KNOWN_TRIGGERS
from idadmin.stores.memql.schema.id_lookup import Index
from idadmin.stores.memql.schema.tables import CheckedLayout, Layout, Place
from idadmin.stores.memql.undo import planner
from idadmin.stores.postgres.connection import Transaction
from idadmin.stores.postgres.queries import Queries
from idadmin.stores.types.journal import Entry
from idadmin.stores.types.nodes import Row
from idadmin.stores.types.plans import Option, Plan, Repair, Undo

query = Queries(__file__, "planner.sql")


class MemqlPlanner:
    only_copies: sql.Composable = pruning.MARKED

    def __init__(self, index: Index) -> None:
        self._index = index
        self._layout = CheckedLayout()
        self._locked: dict[Transaction, tuple[Judge, list[str], list[str]]] = {}

    def lock(self, tx: Transaction, repair: Repair) -> None:
        judge, case = self._find(tx, repair)
        choice = choose(judge.place.concept, case, repair)
        stranded = _stranded(judge, choice, repair)  # Before the locks, so that the node's writers do not wait for it.
        _lock(tx, choice.addresses)
        self._locked[tx] = judge, choice.addresses, stranded

    def plan(self, tx: Transaction, repair: Repair) -> Plan:
        if tx not in self._locked:
            judge, case = self._find(tx, repair)
            choice = choose(judge.place.concept, case, repair)
            return _plan(judge, case, choice, repair, _stranded(judge, choice, repair))
        judge, locked, stranded = self._locked.pop(tx)
        for case in judge.gather([repair.address]):
            choice = choose(judge.place.concept, case, repair)
            if choice.addresses == locked and set(choice.ids) <= judge.states.keys():
                return _plan(judge, case, choice, repair, stranded)
        raise Interrupted("The node's keys changed while the repair waited for its locks. Nothing was changed.")

    def lock_undo(self, tx: Transaction, entry: Entry) -> None:
        _lock(tx, entry.addresses)

    def plan_undo(self, tx: Transaction, entry: Entry, request: Undo) -> Plan:
        layout = self._layout.read(tx)
        return planner.plan(Judge(tx, self._index, layout, layout.place(entry.place), EXACT), entry, request)

    def _find(self, tx: Transaction, repair: Repair) -> tuple[Judge, Case]:
        address, place = check_text(repair.address), repair.place and check_text(repair.place, "place")
        layout = self._layout.read(tx)
        found = occurrences(tx, self._index, layout, address, place, EXACT if repair.shown else BATCH_ITEM)
        if len(found) > 1:
            raise NeedsPlace(address, [str(judge.place) for judge, _ in found])
        if found:
            return found[0]
        for likely in likely_places(tx, layout, address, place, None):
            canonical = canonical_id(likely.concept, address)
            if occurrences(tx, self._index, layout, canonical, str(likely), EXACT):
                raise NothingToDo(f"Nothing is stored under {address}. The node is at {canonical}.")
        if repair.shown and ":" not in address:
            self._refuse_field(tx, layout, address, place)
        raise NothingStored(address, place, layout.notes)

    def _refuse_field(self, tx: Transaction, layout: Layout, field: str, given: str | None) -> None:
        """The address of a bare-reference finding is a field's name."""
        for nodes in layout.open:
            for place in (Place(nodes, concept) for concept in self._index.concepts(tx, nodes)):
                if given in (None, "", str(place), nodes.name, place.concept):
                    for fault in bare_references(tx, place, [field]):
                        rule = fault.rule
                        raise Refused(
                            f"{field} is a field in {place}, and {rule.name} has no repair. {rule.meaning} {rule.fix}"
                        )


def _stranded(judge: Judge, choice: Choice, repair: Repair) -> list[str]:
    """Nobody sees a batch item's plan before it is applied, so it counts only the known tables, for the journal."""
    return stranded_rows.stranded(judge.tx, judge.layout, judge.place.concept, choice.ids, choice.target, repair.shown)


def _lock(tx: Transaction, ids: Collection[str]) -> None:
    tx.queue(query("lock", ids=sorted(ids)))


def _plan(judge: Judge, case: Case, choice: Choice, repair: Repair, stranded: list[str]) -> Plan:
    tx, layout, target = judge.tx, judge.layout, choice.target
    judge.read([*choice.addresses, *(id for problem in case.problems for id in (*problem.ids, problem.target))])
    judge.weigh([case])
    terms = _with_content(judge.terms(choice.ids, target, choice.derived), repair)
    if terms.refusal:
        raise Refused(terms.refusal)
    check_size(sum(source.versions for source in terms.sources), repair.large)
    merge = Merge(tx, layout, terms, target, repair.references or ())
    rows = [row_of(judge, member, case.faults if member.id in choice.ids else ()) for member in terms.members]
    before = with_contents(tx, layout, judge.place, rows) if repair.shown else tuple(rows)
    changed = [judge.place.nodes.table, *(change.side.table for change in merge.sides)]
    changed += [layout.tables[name] for name in merge.referrers]
    warnings = [
        *wording.warnings(merge),
        *stranded,
        *side_tables.reported(tx, layout, merge.sources),
        *(warning for table in changed for warning in table.surprises(KNOWN_TRIGGERS)),
    ]
    return Plan(
        action=merge.action,
        place=str(judge.place),
        address=target,
        addresses=tuple(choice.addresses),
        fingerprint=merge.fingerprint,
        sentence=wording.sentence(merge),
        steps=merge.steps(),
        rows=merge.rows,
        target=(target,),
        content_from=(terms.kept.id,),
        content_stamp=terms.content_stamp,
        needs=terms.needs,
        faults=case.faults,
        options=_options(case, choice),
        takes_typed_key=True,
        before=before,
        after=(_after(judge, merge, before[terms.members.index(terms.kept)]),),
        moves=wording.moves(merge),
        sought=tuple(merge.sources),
        searched=merge.searched,
        rewritten=tuple(merge.rewrites.rewritten),
        dangling=merge.mentions(dangling=True),
        left_alone=merge.mentions(dangling=False),
        warnings=tuple(dict.fromkeys([*warnings, *_bystanders(judge, case, choice)])),
        aftercare=tuple(wording.aftercare(merge)),
        memo=merge.memo,
    )


def _with_content(terms: Terms, repair: Repair) -> Terms:
    if repair.content_from is None:
        return terms
    id = only_part(repair.content_from)
    members = {member.id: member for member in terms.members}
    if chosen := members.get(id) or members.get(unquoted(id)):
        return replace(terms, chosen=chosen)
    ids = wording.named([member.id for member in terms.members])
    raise BadInput(f"The content cannot come from {wording.named([id])}: this repair has only {ids}.")


def _after(judge: Judge, merge: Merge, kept: Row) -> Row:
    content = kept.content
    if content and merge.payload is not PAYLOAD:
        content = read_content(judge.tx, judge.layout, judge.place, kept.ref, merge.payload)
    return replace(
        kept,
        address=merge.target,
        key=(merge.target,),
        name=short_id(judge.place.concept, merge.target),
        version=f"{merge.versions_after:,}",
        written=merge.newest,
        faults=(),
        flaw=None,
        content=content,
        facts=(),
    )


def _options(case: Case, choice: Choice) -> tuple[Option, ...]:
    options: dict[str, tuple[str, ...]] = {}
    for problem, fault in zip(case.problems, case.faults, strict=True):
        if problem.target:
            options.setdefault(problem.target, fault.evidence)
        for id in problem.ids if problem.rule == "same-entity" else ():
            options.setdefault(id, ("One of the ids that this thing has now.",))
    options.setdefault(choice.target, ("You gave this id, and it breaks no error rule.",))
    return tuple(Option((id,), evidence) for id, evidence in options.items())


def _bystanders(judge: Judge, case: Case, choice: Choice) -> list[str]:
    """Warnings for the spellings of the old and the new id that this repair does not take along."""
    if choice.derived:
        return []
    cases = [case, *judge.gather(choice.addresses)]
    ids = sorted({id for each in cases for id in each.ids} - set(choice.addresses))
    return [f"This repair leaves {wording.named(ids)} as stored, although it spells one of these ids."] if ids else []
