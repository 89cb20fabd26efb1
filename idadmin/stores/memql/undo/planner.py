"""Plans the undo of a repair: exactly, or around later writes."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, replace

from psycopg import sql

from idadmin.identity.digest import digest_id
from idadmin.identity.memql.ids import short_id
from idadmin.stores import LaterWrites
from idadmin.stores.engine import writes
from idadmin.stores.memql.browse.content import with_contents
from idadmin.stores.memql.browse.node import row_of
from idadmin.stores.memql.judge.judge import Judge
from idadmin.stores.memql.repair import wording
from idadmin.stores.memql.repair.later_references import Redirect
from idadmin.stores.memql.repair.writer import WRITER
from idadmin.stores.memql.undo import revert
from idadmin.stores.memql.undo.references import undo_references
from idadmin.stores.memql.undo.side_tables import undo_sides
from idadmin.stores.memql.undo.versions import undo_versions
from idadmin.stores.types import REVERT, Entry, Plan, References, Row, Summary, Target, Undo
from idadmin.text.phrases import counted

MOST_NAMED = 3


def plan_undo(judge: Judge, entry: Entry, request: Undo) -> Plan:
    """A merge moves versions back, and any other action has row writes to invert."""
    if entry.action == REVERT:
        return revert.plan_undo(judge, entry, request)
    if recorded := entry.undo_data.get("writes"):
        return writes.plan_undo(judge.tx, WRITER, entry, recorded, request.keep_later)
    judge.read(entry.addresses)
    versions, counts = undo_versions(judge, entry)
    sides = undo_sides(judge, entry)
    references, restored_rows = undo_references(judge, entry)
    parts = (references, sides, versions)
    later = [*versions.later, *sides.later, *references.later]
    if later and not request.keep_later:
        raise LaterWrites(f"{' '.join(later[:MOST_NAMED])} An exact undo is no longer possible.")
    stored = [row_of(judge, judge.current_rows[id], ()) for id in entry.addresses if id in judge.current_rows]
    place, concept = str(judge.place), judge.place.concept
    after = [
        Row(place, id, (id,), name=short_id(concept, id), version=f"{count:,}") for id, count in counts.items() if count
    ]
    done = sum((part.done for part in reversed(parts)), Counter())
    address = entry.old_ids[0] if entry.action == "rekey" else entry.address
    exact = Plan(
        action="undo",
        targets=tuple(dict.fromkeys([Target(place, address), *entry.targets])),
        # References were rewritten last, and heartbeats can come back only to an id that has versions again.
        steps=(*versions.first, *references.steps, *sides.steps, *versions.steps, *sides.last, *versions.last),
        rows=done.total(),
        fingerprint=digest_id("rows", sorted(done.items())),
        summary=Summary(
            sentence=_sentence(entry, done),
            warnings=(*(f"{write} It is kept." for write in later), *(note for part in parts for note in part.notes)),
            follow_up=(wording.CACHE,),
            before=with_contents(judge, stored) if request.shown else tuple(stored),
            after=tuple(after),
        ),
        referrers=tuple(sorted(references.referrers)),
    )
    restored = [id for id in entry.old_ids if counts[id]]
    if counts[entry.address] or not restored:
        return exact
    return _with_later_references(judge, exact, Redirect.back(entry, restored), request, restored_rows)


def _with_later_references(
    judge: Judge, plan: Plan, redirect: Redirect, request: Undo, restored_rows: Mapping[str, sql.Composable]
) -> Plan:
    """Add the rewrite of references written since the repair, because the undo removes their target."""
    rewrites = redirect.read(judge.tx, judge.layout, request.references or (), restored_rows)
    counts = rewrites.counts()
    rows = sum(counts.values())
    olds, left = tuple(redirect.olds), redirect.sort(rewrites.left_alone)
    following = f" Rewrite the references in {counted(rows, 'row')} written since." if rows else ""
    vague = f"References that were written to {wording.named(redirect.olds)} since the repair cannot follow, because "
    warning = vague + "no one id of the node is sure to be meant. They are listed."
    warnings = (*plan.summary.warnings, *([warning] if redirect.unclear and left.dangling else []))
    return replace(
        plan,
        steps=(*rewrites.steps(redirect.new, counts), *plan.steps),
        rows=plan.rows + rows,
        summary=replace(plan.summary, sentence=plan.summary.sentence + following, warnings=warnings),
        references=References(olds, olds, tuple(rewrites.rewritten), left.dangling, left.harmless),
        undo_data={"redirect": asdict(redirect)},
    )


def _sentence(entry: Entry, done: Counter[tuple[str, str]]) -> str:
    actions = [f"{verb} {counted(number, noun)}" for (verb, noun), number in done.items()]
    what = wording.listed(actions) if actions else "none of its rows is stored any more"
    return f"Undo the {entry.action} of {wording.named(entry.old_ids)} to {wording.named([entry.address])}: {what}."
