"""Merge: bring the rows and histories of several keys under one. A rekey and a restore are planned the same way."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from idadmin.identity.digest import digest_id
from idadmin.identity.mesh import Key, keys_of
from idadmin.stores import PAGE_SIZE, Refused
from idadmin.stores.mesh.judge import columns
from idadmin.stores.mesh.judge.evidence import Ranking
from idadmin.stores.mesh.judge.key_rules import content_stamp, decisions_needed
from idadmin.stores.mesh.judge.preconditions import refusal
from idadmin.stores.mesh.judge.stored import KeyHistory, StoredNode
from idadmin.stores.mesh.repair import wording
from idadmin.stores.mesh.repair.merge import Merge
from idadmin.stores.mesh.repair.planner import RepairContext
from idadmin.stores.mesh.repair.version_collisions import number
from idadmin.stores.types.faults import Fault, in_order
from idadmin.stores.types.plans import (
    CONTENT_FROM,
    REPAIR_AUTHOR,
    TO,
    Action,
    Choice,
    Option,
    Parameter,
    Plan,
    Summary,
    Target,
)

KEEP_NUMBERS = Parameter(
    "keep_numbers", "flag", "Keep numbers", "Renumber nothing. Colliding versions are set aside in the journal instead."
)
PARAMETERS = (CONTENT_FROM, KEEP_NUMBERS)


def plan(action: str, context: RepairContext) -> Plan:
    tx, repair, node, target, winner = context.tx, context.repair, context.node, context.target, context.winner
    if reason := refusal(node, [*node.current, winner]):
        raise Refused(reason)
    differing = context.assessment.columns
    if node.live and isinstance(winner, KeyHistory):
        differing = columns.compare_with(tx, node, winner)
    keep_numbers = bool(repair.choices.get(KEEP_NUMBERS.name))
    numbering = number(tx, node, target, keep_numbers=keep_numbers, large=repair.large)
    merge = Merge(action, context.described, node, target, winner, numbering, differing)
    decisions = decisions_needed(node, target, differing, context.old_release)
    sources = (Option.of(node.row(key)) for key in node.keys)
    return Plan(
        action=action,
        targets=(Target(str(context.described.place), node.path),),
        steps=tuple(merge.steps()),
        rows=merge.rows,
        fingerprint=_fingerprint(merge, decisions),
        summary=_summary(merge, context),
        choices=(
            Choice(TO, target, _options(node, context.assessment.ranking, target)),
            Choice(CONTENT_FROM, winner.key, tuple(sources)),
            *([Choice(KEEP_NUMBERS, keep_numbers)] if keep_numbers or numbering.collide else ()),
        ),
        needs=_needs(merge, context.assessment.fault, decisions),
        faults=context.faults,
        content_stamp=content_stamp(winner, target),
        undo_data=dict(merge.undo_data),
    )


def _summary(merge: Merge, context: RepairContext) -> Summary:
    node, shown = merge.node, context.repair.shown
    compared = sorted({*node.live, merge.winner.key})
    version = str(merge.version) if "version" in merge.described.table.columns else ""
    author = REPAIR_AUTHOR if "last_modified_by" in merge.described.table.written else ""
    kept = replace(node.row(merge.winner.key, shown=shown), author=author, written=None, live=True)
    return Summary(
        sentence=wording.sentence(merge),
        warnings=tuple(wording.warnings(merge)),
        follow_up=tuple(wording.follow_up(merge)),
        before=tuple(node.row(key, context.faults, shown=shown) for key in node.keys),
        after=(replace(kept, place=str(merge.described.place), key=merge.target, version=version),),
        differences=tuple(column.difference(compared, merge.kept[column.name]) for column in merge.columns),
        moves=tuple(span.move for span in merge.numbering.ranges),
    )


def _needs(merge: Merge, fault: Fault | None, decisions: Collection[str]) -> tuple[str, ...]:
    added = {
        "key": fault is None or merge.target != fault.target,
        "content": merge.winner.key != merge.node.latest.key,
        "numbers": len(merge.node.keys) > 1 and wording.renumbers_kept(merge),
    }
    # Another key than the finding's may have no slash in its id.
    found = set(fault.needs if fault else ()) - {"old-release"}
    return in_order({*found, *decisions, *(need for need, open_ in added.items() if open_)})


def _options(node: StoredNode, ranking: Ranking, target: Key) -> tuple[Option, ...]:
    """Return the keys to choose from. A node with a single key can move to any other split of its path."""
    others = keys_of(node.path)[::-1][:PAGE_SIZE] if len(ranking) == 1 else []
    return tuple(Option(key, ranking.get(key, ())) for key in dict.fromkeys([*ranking, target, *others]))


def _fingerprint(merge: Merge, decisions: Collection[str]) -> str:
    """Digest what makes a preview stale. Of history, only the highest version of each deleted key counts.

    New writes to the live row with the kept content do not count.
    """
    node = merge.node
    live = [[key, "" if key == merge.winner.key else node.live[key].row_digest] for key in sorted(node.live)]
    deleted = [[key, node.history[key].version] for key in sorted(node.history) if key not in node.live]
    outcomes = [wording.renumbers_kept(merge), sorted(decisions), columns.conflicts(merge.columns)]
    return digest_id("mesh", live, deleted, outcomes, wording.surprises(merge.described))


ACTION: Action[RepairContext] = Action(
    "merge", lambda c: bool(c.node.live) and len(c.node.keys) > 1, partial(plan, "merge"), PARAMETERS
)
