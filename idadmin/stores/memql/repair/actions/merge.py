"""Merge: bring the versions of several ids under one. A rekey is planned the same way."""

from dataclasses import replace

from idadmin.identity.memql.ids import short_id
from idadmin.identity.pasted import unquoted
from idadmin.stores.errors import BadInput, Refused
from idadmin.stores.limits import check_size
from idadmin.stores.memql.browse.content import PAYLOAD, read_content, with_contents
from idadmin.stores.memql.browse.rows import row_of
from idadmin.stores.memql.judge.judge import Case, Judge
from idadmin.stores.memql.judge.preconditions import Terms
from idadmin.stores.memql.repair import side_tables, wording
from idadmin.stores.memql.repair.merge import Merge
from idadmin.stores.memql.repair.planner import RepairContext
from idadmin.stores.memql.repair.target import Choice, only_part
from idadmin.stores.memql.schema.doctor import KNOWN_TRIGGERS
from idadmin.stores.types import plans
from idadmin.stores.types.actions import Action
from idadmin.stores.types.nodes import Row
from idadmin.stores.types.plans import CONTENT_FROM, TO, Option, Plan, Repair, Summary, Target


def applies(context: RepairContext) -> bool:
    return len(read_terms(context).members) > 1


def read_terms(context: RepairContext) -> Terms:
    judge, case, choice = context.judge, context.case, context.choice
    judge.read([*choice.addresses, *(id for problem in case.problems for id in (*problem.ids, problem.target))])
    return _with_content(judge.terms(choice.ids, choice.target, choice.derived), context.repair)


def plan(context: RepairContext) -> Plan:
    repair, judge, case, choice, terms = (
        context.repair,
        context.judge,
        context.case,
        context.choice,
        read_terms(context),
    )
    tx, layout, target = judge.tx, judge.layout, choice.target
    judge.weigh([case])
    if terms.refusal:
        raise Refused(terms.refusal)
    check_size(sum(source.versions for source in terms.sources), repair.large)
    merge = Merge(tx, layout, terms, target, repair.references or ())
    rows = [row_of(judge, member, case.faults if member.id in choice.ids else ()) for member in terms.members]
    before = with_contents(tx, layout, judge.place, rows) if repair.shown else tuple(rows)
    after = _after(judge, merge, before[terms.members.index(terms.kept)])
    changed = [judge.place.nodes.table, *(change.side.table for change in merge.sides)]
    changed += [layout.tables[name] for name in merge.referrers]
    warnings = [
        *wording.warnings(merge),
        *context.stranded,
        *side_tables.reported(tx, layout, merge.sources),
        *(warning for table in changed for warning in table.surprises(KNOWN_TRIGGERS)),
        *_bystanders(judge, case, choice),
    ]
    return Plan(
        action=merge.action,
        targets=tuple(Target(str(judge.place), id) for id in (target, *merge.sources)),
        steps=merge.steps(),
        rows=merge.rows,
        fingerprint=merge.fingerprint,
        summary=Summary(
            sentence=wording.sentence(merge),
            warnings=tuple(dict.fromkeys(warnings)),
            follow_up=tuple(wording.follow_up(merge)),
            before=before,
            after=(after,),
            moves=wording.moves(merge),
        ),
        choices=(
            plans.Choice(TO, (target,), _options(case, choice), takes_typed=True),
            plans.Choice(CONTENT_FROM, (terms.kept.id,), tuple(map(Option.of, rows))),
        ),
        needs=terms.needs,
        faults=case.faults,
        content_stamp=terms.content_stamp,
        references=merge.references,
        undo_data=merge.undo_data,
    )


def _with_content(terms: Terms, repair: Repair) -> Terms:
    if (source := repair.key(CONTENT_FROM)) is None:
        return terms
    id = only_part(source)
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


ACTION = Action("merge", applies, plan, (CONTENT_FROM,))
