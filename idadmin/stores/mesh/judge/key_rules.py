"""The rules about one node's key and version. Pages, audits and plans all get their answer here."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from itertools import combinations
from typing import Any, NamedTuple

from idadmin.identity.mesh import Key, carries_permissions, folder_of, is_mirrored, rebuilds_permissions, table_of
from idadmin.stores.mesh import rules
from idadmin.stores.mesh.judge import times as timing
from idadmin.stores.mesh.judge.columns import Column, compare, conflicts
from idadmin.stores.mesh.judge.evidence import Weighed, weigh
from idadmin.stores.mesh.judge.release import Release
from idadmin.stores.mesh.judge.stored import Chain, Live, Sighting, State
from idadmin.stores.mesh.repair.version_collisions import kept_renumbered
from idadmin.stores.mesh.schema.reader import Asks
from idadmin.stores.mesh.schema.tables import Layout
from idadmin.stores.types.faults import Fault, Rule, in_order
from idadmin.text.phrases import write_key

WAY_FORWARD = (
    "Have the portal's maintainers change it in a migration. Do not delete it to start again. A delete in the "
    "application takes everything below the path, a group's memberships, and at a User or Space root the whole schema. "
    "Deleting one key in SQL tells a running portal that the whole node is gone."
)
CREATE_AGAIN = (
    "If it is still wanted, create it again in the application. That also brings back any access that it gave."
)
MIRROR_COPY = "This row is the auth mirror's copy of a node. Repair that node in its own partition."


class Verdict(NamedTuple):
    fault: Fault | None
    weighed: Weighed
    columns: Sequence[Column]  # In which the live rows differ.


def broken_rule(seen: Sighting) -> Rule | None:
    """At most one: whatever mends a node's key also lifts its version."""
    if seen.place.mirrors(seen.path):
        return None
    if len(seen.live) > 1:
        return rules.DUPLICATE_PATH
    if len(seen.keys) > 1:
        return rules.SPLIT_HISTORY if seen.live else rules.LOST_NODE
    for key, live in seen.live.items():
        if live.named not in (None, key):
            return rules.WRONG_SPLIT
        if key in seen.chains and live.version < seen.chains[key].version:
            return rules.VERSION_BEHIND_HISTORY
    return None


def judge(
    ask: Asks, layout: Layout, sightings: Sequence[Sighting], release: Release, *, texts: bool = False
) -> list[Verdict]:
    """The verdict on each of these sightings of one place, whose live rows have been compared.

    `texts` asks for the values of the columns that differ.
    """
    weighings = list(zip(sightings, weigh(ask, layout, sightings), strict=True))
    merges = [(seen, weighed.target) for seen, weighed in weighings if len(seen.keys) > 1]
    renumbered = kept_renumbered(ask, merges)
    differing = compare(ask, sightings, texts=texts)
    verdicts = []
    for seen, weighed in weighings:
        columns = differing.get(seen.path, ())
        fault = _fault(seen, weighed, seen.path in renumbered, columns, release)
        verdicts.append(Verdict(fault, weighed, columns))
    return verdicts


def doubts(seen: Sighting, target: Key, columns: Sequence[Column], release: Release) -> dict[str, list[str]]:
    """The needs that any repair onto this key has, whether or not a rule is broken, each with its evidence."""
    keeps_its_key = seen.keys == [target] and bool(seen.live)
    old_release = "" if keeps_its_key else release.doubt_about(target)
    found = {
        "content": [*_emptied(seen), *timing.newer_in_history(seen)],
        "columns": [f"The rows hold different values in {name}." for name in conflicts(columns)],
        "times": timing.doubts(seen),
        "rollback": list(timing.rollbacks(seen)),
        "old-release": [old_release] if old_release else [],
    }
    return {need: evidence for need, evidence in found.items() if evidence}


def refusal(seen: Sighting, states: Iterable[State], *, lift: bool = False) -> str:
    """Why a node that is or becomes one of these must not be repaired, and the way forward. A lift changes no key."""
    if seen.place.mirrors(seen.path):
        return MIRROR_COPY
    way_forward = WAY_FORWARD if seen.live else CREATE_AGAIN
    for state in () if lift else states:
        table = seen.place.table.name if seen.live else table_of(seen.path)
        if carries_permissions(seen.path, state.type, table):
            return (
                "This node carries permissions: writing it rebuilds the permission tables, and a changed key can drop "
                f"a grant or a deny. {way_forward}"
            )
        if is_mirrored(state.type):
            return (
                f"A {state.type} node is mirrored into the auth schema, which would keep a changed key for good. "
                f"{way_forward}"
            )
    return ""


def content_stamp(source: State, target: Key) -> str:
    """Return a text that changes with each write to the content's key, unless that key is the one kept."""
    if source.key == target:
        return ""
    return source.state if isinstance(source, Live) else str(source.version)


def fault_at(seen: Sighting, rule: Rule, evidence: Iterable[str], faulty: Collection[State], **details: Any) -> Fault:
    """A fault at this path, which the writes of the `faulty` rows made."""
    times = [time for state in faulty for time in _times(state)]
    fields: dict[str, Any] = {"address": seen.path, "canonical": seen.path, "keys": tuple(seen.keys)} | details
    return Fault(
        rule=rule,
        scope=str(seen.place),
        place=str(seen.place),
        folder=folder_of(fields["address"]),
        evidence=tuple(evidence),
        authors=tuple(sorted({state.author for state in faulty if state.author})),
        first_written=min(times, default=None),
        last_written=max(times, default=None),
        **fields,
    )


def _fault(
    seen: Sighting, weighed: Weighed, renumbered: bool, columns: Sequence[Column], release: Release
) -> Fault | None:
    rule = broken_rule(seen)
    if rule is None:
        return None
    latest, lift = seen.latest, rule is rules.VERSION_BEHIND_HISTORY
    common = {"content_from": latest.key, "refusal": refusal(seen, seen.current, lift=lift)}
    doubted = doubts(seen, weighed.target, columns, release)
    reasons = [reason for each in doubted.values() for reason in each]
    if lift:
        top = seen.chains[latest.key].version
        evidence = [f"The live row is at version {latest.version}, and its history goes up to {top}.", *reasons]
        if rebuilds_permissions(latest.type, seen.place.table.name):
            evidence.append("A lift rebuilds the permission tables, so it needs a repair login that owns them.")
        return fault_at(seen, rule, evidence, [latest], target=latest.key, needs=in_order(doubted), **common)
    contested = _contested(seen)
    judgements = {"key": not (weighed.certain and seen.live), "content": contested, "numbers": renumbered}
    evidence = [_holdings(seen, key) for key in seen.keys]
    evidence += [f"For {write_key(option.key)}: {sign}" for option in weighed.options for sign in option.evidence]
    if not any(option.evidence for option in weighed.options):
        evidence.append("Nothing speaks for one key over another.")
    if contested:
        evidence.append("The live rows differ, and their keys were written over the same period.")
    evidence += reasons
    faulty = [state for state in seen.states if state.key != weighed.target]
    needs = in_order({*doubted, *(need for need, open_ in judgements.items() if open_)})
    stamp = content_stamp(latest, weighed.target)
    return fault_at(seen, rule, evidence, faulty, target=weighed.target, needs=needs, content_stamp=stamp, **common)


def _holdings(seen: Sighting, key: Key) -> str:
    live = f"a live row at version {seen.live[key].version}" if key in seen.live else "no live row"
    if chain := seen.chains.get(key):
        span = f"version {chain.low}" if chain.low == chain.version else f"versions {chain.low} to {chain.version}"
        return f"{write_key(key)} has {live}, and history with {span}."
    return f"{write_key(key)} has {live}, and no history."


def _emptied(seen: Sighting) -> list[str]:
    if seen.latest.empty and not all(state.empty for state in seen.current):
        return [f"The last write, under {write_key(seen.latest.key)}, has no content, but another key has some."]
    return []


def _contested(seen: Sighting) -> bool:
    """Whether two live rows differ, and neither was written wholly after the other."""
    for one, other in combinations(seen.live.values(), 2):
        ours, theirs = _period(seen, one.key), _period(seen, other.key)
        in_turn = ours and theirs and (max(ours) < min(theirs) or max(theirs) < min(ours))
        if one.digest != other.digest and not in_turn:
            return True
    return False


def _period(seen: Sighting, key: Key) -> list[datetime]:
    live = seen.live[key]
    if key in seen.chains:
        return [*_times(live), *_times(seen.chains[key])]
    return [*_times(live), *([live.created] if live.created else [])]


def _times(state: State) -> list[datetime]:
    return [time for time in (state.written, state.first if isinstance(state, Chain) else None) if time]
