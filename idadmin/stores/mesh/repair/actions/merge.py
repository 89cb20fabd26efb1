"""Merge: bring the rows and histories of several keys under one. A rekey and a restore are planned the same way."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

from idadmin.identity.digest import digest_id
from idadmin.identity.mesh import Key, keys_of
from idadmin.stores.errors import Refused
from idadmin.stores.limits import PAGE_SIZE
from idadmin.stores.mesh.judge import columns
from idadmin.stores.mesh.judge.key_rules import content_stamp, doubts, refusal
from idadmin.stores.mesh.judge.stored import Chain, Sighting
from idadmin.stores.mesh.repair import wording
from idadmin.stores.mesh.repair.merge import Merge
from idadmin.stores.mesh.repair.planner import RepairContext
from idadmin.stores.mesh.repair.version_collisions import number
from idadmin.stores.types.actions import Action
from idadmin.stores.types.faults import Fault, in_order
from idadmin.stores.types.plans import CONTENT_FROM, TO, Choice, Option, Parameter, Plan, Summary, Target

KEEP_NUMBERS = Parameter(
    "keep_numbers", "flag", "Keep numbers", "Renumber nothing. Colliding versions are set aside in the journal instead."
)
PARAMETERS = (CONTENT_FROM, KEEP_NUMBERS)


def plan(action: str, context: RepairContext) -> Plan:
    tx, repair, seen, target, winner = context.tx, context.repair, context.seen, context.target, context.winner
    if reason := refusal(seen, [*seen.current, winner]):
        raise Refused(reason)
    differing = context.verdict.columns
    if seen.live and isinstance(winner, Chain):
        differing = columns.compare_with(tx, seen, winner)
    keep_numbers = bool(repair.choices.get(KEEP_NUMBERS.name))
    numbering = number(tx, seen, target, keep_numbers=keep_numbers, large=repair.large)
    merge = Merge(action, context.site, seen, target, winner, numbering, differing)
    doubted = doubts(seen, target, differing, context.release)
    sources = (Option.of(seen.row(key)) for key in seen.keys)
    return Plan(
        action=action,
        targets=(Target(str(context.site.place), seen.path),),
        steps=tuple(merge.steps()),
        rows=merge.rows,
        fingerprint=_fingerprint(merge, doubted),
        summary=_summary(merge, context),
        choices=(
            Choice(TO, target, _options(seen, context.verdict.weighed.options, target)),
            Choice(CONTENT_FROM, winner.key, tuple(sources)),
            *([Choice(KEEP_NUMBERS, keep_numbers)] if keep_numbers or numbering.collide else ()),
        ),
        needs=_needs(merge, context.verdict.fault, doubted),
        faults=context.faults,
        content_stamp=content_stamp(winner, target),
        undo_data=dict(merge.undo_data),
    )


def _summary(merge: Merge, context: RepairContext) -> Summary:
    seen, shown = merge.seen, context.repair.shown
    compared = sorted({*seen.live, merge.winner.key})
    version = str(merge.version) if "version" in merge.site.table.columns else ""
    kept = seen.row(merge.winner.key, shown=shown)
    return Summary(
        sentence=wording.sentence(merge),
        warnings=tuple(wording.warnings(merge)),
        follow_up=tuple(wording.follow_up(merge)),
        before=tuple(seen.row(key, context.faults, shown=shown) for key in seen.keys),
        after=(replace(kept, place=str(merge.site.place), key=merge.target, version=version, written=None, live=True),),
        differences=tuple(column.difference(compared, merge.kept[column.name]) for column in merge.columns),
        moves=tuple(stretch.move for stretch in merge.numbering.stretches),
    )


def _needs(merge: Merge, fault: Fault | None, doubted: Collection[str]) -> tuple[str, ...]:
    added = {
        "key": fault is None or merge.target != fault.target,
        "content": merge.winner.key != merge.seen.latest.key,
        "numbers": len(merge.seen.keys) > 1 and wording.renumbers_kept(merge),
    }
    # Another key than the finding's may have no slash in its id.
    found = set(fault.needs if fault else ()) - {"old-release"}
    return in_order({*found, *doubted, *(need for need, open_ in added.items() if open_)})


def _options(seen: Sighting, weighed: Sequence[Option], target: Key) -> tuple[Option, ...]:
    """The keys with a claim. A node with a single key can move to any other split of its path."""
    others = keys_of(seen.path)[::-1][:PAGE_SIZE] if len(weighed) == 1 else []
    claimed = {option.key for option in weighed}
    return (*weighed, *(Option(key, ()) for key in dict.fromkeys([target, *others]) if key not in claimed))


def _fingerprint(merge: Merge, doubted: Collection[str]) -> str:
    """It leaves out what the live row with the kept content gains, and all of history but the top of a dead chain."""
    seen = merge.seen
    live = [[key, "" if key == merge.winner.key else seen.live[key].state] for key in sorted(seen.live)]
    dead = [[key, seen.chains[key].version] for key in sorted(seen.chains) if key not in seen.live]
    decisions = [wording.renumbers_kept(merge), sorted(doubted), columns.conflicts(merge.columns)]
    return digest_id("mesh", live, dead, decisions, wording.surprises(merge.site))


ACTION: Action[RepairContext] = Action(
    "merge", lambda c: bool(c.seen.live) and len(c.seen.keys) > 1, partial(plan, "merge"), PARAMETERS
)
