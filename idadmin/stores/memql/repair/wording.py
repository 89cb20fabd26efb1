"""The text of a plan: its summary, its warnings and its follow-up steps."""

from collections import Counter
from collections.abc import Iterable, Iterator

from idadmin.content.texts import masked
from idadmin.identity.memql.ids import find_flaw, short_id
from idadmin.stores.memql.judge import evidence
from idadmin.stores.memql.repair.merge import Merge
from idadmin.stores.types import Move
from idadmin.text.escape import visible
from idadmin.text.phrases import counted

CACHE = "memQL is sent no event, and caches results for 60 seconds: wait a minute before you check in the application."
MOST_NAMED = 4


def listed(parts: Iterable[str]) -> str:
    *others, last = parts
    return f"{', '.join(others)} and {last}" if others else last


def named(ids: list[str]) -> str:
    more = [counted(len(ids) - MOST_NAMED, "more id")] if len(ids) > MOST_NAMED else []
    return listed([*(visible(id) or "the empty id" for id in ids[:MOST_NAMED]), *more])


def sentence(merge: Merge) -> str:
    inputs, target, collisions = merge.inputs, named([merge.target]), merge.collisions
    moved, removed = Counter({"version": merge.versions}), Counter({"repeated version": len(collisions.collapsed)})
    for change in merge.sides:
        moved[change.side.noun] += len(change.moved(merge.target))
        removed[change.side.noun] += len(change.removed)
    moved["version"] -= len(collisions.collapsed)
    things = listed(counted(number, noun) for noun, number in moved.items() if number or noun == "version")
    if merge.action == "rekey":
        parts = [f"Rekey {named(merge.sources)} to {target}, with its {things}."]
    else:
        how = ", as a new version" if merge.copies else ""
        parts = [
            f"Merge {named(merge.sources)} into {target}, moving {things}.",
            f"The content of {named([inputs.kept.id])} stays current{how}.",
        ]
    if collisions.shifts:
        parts.append(f"Move {counted(collisions.shifts, 'version')} back to the nearest free microsecond.")
    if +removed:
        things = listed(counted(number, noun) for noun, number in (+removed).items())
        parts.append(f"Set {things} aside in the journal.")
    if rows := sum(merge.referrers.values()):
        parts.append(f"Rewrite the references in {counted(rows, 'row')}.")
    return " ".join(parts)


def warnings(merge: Merge) -> Iterator[str]:
    inputs, concept, kept = merge.inputs, merge.inputs.place.concept, merge.inputs.kept
    if inputs.existing_target and inputs.differ(kept, inputs.existing_target):
        yield f"The current content of {named([merge.target])} changes: it becomes that of {named([kept.id])}."
    elif losing := [source.id for source in inputs.sources if inputs.differ(kept, source)]:
        yield f"The content of {named(losing)} differs, and stops being current. It stays in the history."
    yield from evidence.doubts(inputs)
    if inputs.changes_short_id:
        yield (
            f"The short id becomes {visible(short_id(concept, merge.target))}. Clients that hold the old one, ids "
            "that are hashes of it and tokens issued for it do not follow."
        )
    if "tenant" in inputs.needs and merge.action == "merge":
        yield "A tenant can own a short id for a different thing than the others do. If so, give each an id of its own."
    if "partitioned" in inputs.needs:
        yield "An engine that still expects a partition in front of its ids will not find the node. Upgrade it first."
    if flaw := find_flaw(concept, merge.target):
        yield f"The new id {evidence.describe_flaw(merge.target, flaw)}."
    for source in inputs.sources:
        if others := inputs.histories[source.id].others:
            yield f"The rows of {listed(others)} stay under {named([source.id])}."
    if merge.unclear:
        yield f"References to {named(merge.unclear)} are left alone, because they could mean something else."


def follow_up(merge: Merge) -> Iterator[str]:
    inputs = merge.inputs
    yield CACHE
    if "still-written" in inputs.needs:
        authors = sorted({masked(source.author) for source in inputs.sources if source.recent and source.author})
        who = f" ({', '.join(map(visible, authors))})" if authors else ""
        yield f"The old id was written in the last 24 hours. Fix its writer{who}, or the id will come back."
    if inputs.changes_short_id:
        yield "Update whatever holds the old short id: clients, settings, and the tables that the warnings name."
    if "identity" in inputs.needs:
        yield "Check the sessions, tokens and services that use this id. They may have to be issued again."
    if "partitioned" in inputs.needs:
        yield "If an engine still runs that expects a partition in front of its ids, undo this repair."
    if dangling := merge.references.dangling:
        yield f"Look through the {counted(len(dangling), 'mention')} of the old id that could not be rewritten."


def moves(merge: Merge) -> tuple[Move, ...]:
    """List each key's versions as one range of timestamps, since versions have no numbers."""
    runs = []
    for member in merge.inputs.members:
        first = merge.inputs.histories[member.id].first or member.last_version
        times = " – ".join(dict.fromkeys(f"{at:%F %T}" for at in (first, member.last_version)))
        collapsed = sum(id == member.id for id, _ in merge.collisions.collapsed)
        shifted = len(merge.collisions.shifted.get(member.id, ()))
        outcomes = {
            times: member.versions - collapsed - shifted,
            "the nearest free microsecond before": shifted,
            "": collapsed,
        }
        runs += [Move((member.id,), times, new, first, versions) for new, versions in outcomes.items() if versions]
    return tuple(sorted(runs, key=lambda run: (run.written, run.key)))
