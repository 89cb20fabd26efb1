"""Merge: bring the versions of several ids under one. A rekey is planned the same way."""

from dataclasses import replace

from idadmin.identity.memql.ids import short_id
from idadmin.identity.pasted import unquoted
from idadmin.stores import BadInput, Refused, check_size
from idadmin.stores.memql.browse.content import PAYLOAD, read_content, with_contents
from idadmin.stores.memql.browse.node import row_of
from idadmin.stores.memql.judge.judge import IdGroup, Judge
from idadmin.stores.memql.judge.preconditions import MergeInputs
from idadmin.stores.memql.repair import side_tables, wording
from idadmin.stores.memql.repair.merge import Merge
from idadmin.stores.memql.repair.planner import RepairContext
from idadmin.stores.memql.repair.statements import PROVENANCE
from idadmin.stores.memql.repair.target import MergeTarget, only_part
from idadmin.stores.memql.schema.doctor import KNOWN_TRIGGERS
from idadmin.stores.types.nodes import Fact, Row
from idadmin.stores.types.plans import (
    CONTENT_FROM,
    REPAIR_AUTHOR,
    TO,
    Action,
    Choice,
    Option,
    Plan,
    Repair,
    Summary,
    Target,
)


def applies(context: RepairContext) -> bool:
    return len(read_inputs(context).members) > 1


def read_inputs(context: RepairContext) -> MergeInputs:
    judge, group, choice = context.judge, context.group, context.choice
    judge.read([*choice.addresses, *(id for each in group.violations for id in (*each.ids, each.target))])
    return _with_content(judge.inputs(choice.ids, choice.target, choice.derived), context.repair)


def plan(context: RepairContext) -> Plan:
    repair, judge, group, choice = context.repair, context.judge, context.group, context.choice
    inputs = read_inputs(context)
    tx, layout, target = judge.tx, judge.layout, choice.target
    judge.add_faults([group])
    if inputs.refusal:
        raise Refused(inputs.refusal)
    check_size(sum(source.versions for source in inputs.sources), repair.large)
    merge = Merge(judge, inputs, target, repair.references or ())
    rows = [row_of(judge, member, group.faults if member.id in choice.ids else ()) for member in inputs.members]
    before = with_contents(judge, rows) if repair.shown else tuple(rows)
    after = _after(judge, merge, before[inputs.members.index(inputs.kept)])
    changed = [judge.place.nodes.table, *(change.side.table for change in merge.sides)]
    changed += [layout.tables[name] for name in merge.referrers]
    warnings = [
        *wording.warnings(merge),
        *context.stranded,
        *side_tables.reported(tx, layout, merge.sources),
        *(warning for table in changed for warning in table.surprises(KNOWN_TRIGGERS)),
        *_unmoved_spellings(judge, group, choice),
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
            Choice(TO, (target,), _options(group, choice), takes_typed=True, scopes=_scopes(group)),
            Choice(CONTENT_FROM, (inputs.kept.id,), tuple(map(Option.of, rows))),
        ),
        needs=inputs.needs,
        faults=group.faults,
        content_stamp=inputs.content_stamp,
        references=merge.references,
        undo_data=merge.undo_data,
    )


def _with_content(inputs: MergeInputs, repair: Repair) -> MergeInputs:
    if (source := repair.key(CONTENT_FROM)) is None:
        return inputs
    id = only_part(source)
    members = {member.id: member for member in inputs.members}
    if chosen := members.get(id) or members.get(unquoted(id)):
        return replace(inputs, chosen=chosen)
    ids = wording.named([member.id for member in inputs.members])
    raise BadInput(f"The content cannot come from {wording.named([id])}: this repair has only {ids}.")


def _after(judge: Judge, merge: Merge, kept: Row) -> Row:
    content = kept.content
    if content and merge.payload is not PAYLOAD:
        content = read_content(judge, kept.ref, merge.payload)
    return replace(
        kept,
        address=merge.target,
        key=(merge.target,),
        name=short_id(judge.place.concept, merge.target),
        version=f"{merge.versions_after:,}",
        written=merge.newest,
        author=REPAIR_AUTHOR if merge.copies else merge.inputs.last_written.author,
        faults=(),
        flaw=None,
        content=content,
        facts=(Fact("Provenance", ": ".join(PROVENANCE.values())),) if merge.copies else kept.facts,
    )


def _options(group: IdGroup, choice: MergeTarget) -> tuple[Option, ...]:
    options: dict[str, tuple[str, ...]] = {}
    for violation, fault in zip(group.violations, group.faults, strict=True):
        if violation.target:
            options.setdefault(violation.target, fault.evidence)
        for id in violation.ids if violation.rule == "same-entity" else ():
            options.setdefault(id, ("One of the ids that this thing has now.",))
    options.setdefault(choice.target, ("You gave this id, and it breaks no error rule.",))
    return tuple(Option((id,), evidence) for id, evidence in options.items())


def _scopes(group: IdGroup) -> tuple[str, ...]:
    return tuple(dict.fromkeys([group.canonical, *group.ids])) if len(group.ids) > 1 else ()


def _unmoved_spellings(judge: Judge, group: IdGroup, choice: MergeTarget) -> list[str]:
    """Warn about the spellings of the old and the new id that this repair does not move."""
    if choice.derived:
        return []
    groups = [group, *judge.read_groups(choice.addresses)]
    ids = sorted({id for each in groups for id in each.ids} - set(choice.addresses))
    return [f"This repair leaves {wording.named(ids)} as stored, although it spells one of these ids."] if ids else []


ACTION = Action("merge", applies, plan, (CONTENT_FROM,))
