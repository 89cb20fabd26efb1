"""The rules about one node's key and version, shared by pages, audits and plans."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from itertools import combinations
from typing import Any, NamedTuple

from idadmin.identity.mesh import Key, folder_of, rebuilds_permissions
from idadmin.stores.engine.reverts import names_credential
from idadmin.stores.mesh import rules
from idadmin.stores.mesh.judge import times
from idadmin.stores.mesh.judge.columns import ColumnDiff, compare, conflicts
from idadmin.stores.mesh.judge.evidence import Ranking, is_disputed, rank_keys
from idadmin.stores.mesh.judge.preconditions import refusal
from idadmin.stores.mesh.judge.renumbering import kept_renumbered
from idadmin.stores.mesh.judge.stored import KeyHistory, KeyState, LiveRow, StoredNode
from idadmin.stores.mesh.schema.reader import QueryRunner
from idadmin.stores.mesh.schema.tables import Layout
from idadmin.stores.types import REVIVE, Fault, Rule, in_order
from idadmin.text.phrases import write_key


class Assessment(NamedTuple):
    fault: Fault | None
    ranking: Ranking
    columns: Sequence[ColumnDiff]  # The columns in which the live rows differ.


def broken_rule(node: StoredNode) -> Rule | None:
    """Return the one rule that the node breaks, if any. A repair of its key also lifts its version."""
    if node.place.mirrors(node.path):
        return None
    if len(node.live) > 1:
        return rules.DUPLICATE_PATH
    if len(node.keys) > 1:
        return rules.SPLIT_HISTORY if node.live else rules.LOST_NODE
    for key, live in node.live.items():
        if live.named_key not in (None, key):
            return rules.WRONG_SPLIT
        if key in node.history and live.version < node.history[key].version:
            return rules.VERSION_BEHIND_HISTORY
    return None


def assess(
    db: QueryRunner, layout: Layout, nodes: Sequence[StoredNode], old_release: str, *, texts: bool = False
) -> list[Assessment]:
    """Assess nodes of one place that were read with digests. `texts` also reads the values of differing columns."""
    ranked = list(zip(nodes, rank_keys(db, layout, nodes), strict=True))
    merges = [(node, next(iter(ranking))) for node, ranking in ranked if len(node.keys) > 1]
    renumbered = kept_renumbered(db, merges)
    differing = compare(db, nodes, texts=texts)
    assessments = []
    for node, ranking in ranked:
        columns = differing.get(node.path, ())
        fault = _fault(node, ranking, node.path in renumbered, columns, old_release)
        assessments.append(Assessment(fault, ranking, columns))
    return assessments


def decisions_needed(
    node: StoredNode, target: Key, columns: Sequence[ColumnDiff], old_release: str
) -> dict[str, list[str]]:
    """Return what a person must decide for any repair onto this key, with the evidence, even if no rule is broken."""
    gets_slash_id = "/" in target[1] and not (node.keys == [target] and node.live)
    found = {
        "content": [*_empty_content(node), *times.newer_in_history(node)],
        "columns": [f"The rows hold different values in {name}." for name in conflicts(columns)],
        "times": times.implausible_times(node),
        "rollback": list(times.rollbacks(node)),
        "old-release": [old_release] if gets_slash_id and old_release else [],
    }
    return {need: evidence for need, evidence in found.items() if evidence}


def content_stamp(source: KeyState, target: Key) -> str:
    """Return a text that changes with each write to the content's key, unless that key is the one kept."""
    if source.key == target:
        return ""
    return source.row_digest if isinstance(source, LiveRow) else str(source.version)


def fault_at(
    node: StoredNode, rule: Rule, evidence: Iterable[str], faulty: Collection[KeyState], **details: Any
) -> Fault:
    """Build a fault at this path, with the authors and times of the `faulty` rows."""
    timestamps = [time for state in faulty for time in _timestamps(state)]
    fields: dict[str, Any] = {"address": node.path, "canonical": node.path, "keys": tuple(node.keys)} | details
    return Fault(
        rule=rule,
        scope=str(node.place),
        place=str(node.place),
        folder=folder_of(fields["address"]),
        evidence=tuple(evidence),
        authors=tuple(sorted({author for state in faulty for author in _authors(state) if author})),
        first_written=min(timestamps, default=None),
        last_written=max(timestamps, default=None),
        **fields,
    )


def _fault(
    node: StoredNode, ranking: Ranking, renumbered: bool, columns: Sequence[ColumnDiff], old_release: str
) -> Fault | None:
    rule = broken_rule(node)
    if rule is None:
        return None
    target, latest, lift = next(iter(ranking)), node.latest, rule is rules.VERSION_BEHIND_HISTORY
    common: dict[str, Any] = {"content_from": latest.key, "refusal": refusal(node, node.current, lift=lift)}
    decisions = decisions_needed(node, target, columns, old_release)
    reasons = [reason for each in decisions.values() for reason in each]
    if lift:
        top = node.history[latest.key].version
        evidence = [f"The live row is at version {latest.version}, and its history goes up to {top}.", *reasons]
        if rebuilds_permissions(latest.type, node.place.table.name):
            evidence.append("A lift rebuilds the permission tables, so it needs a repair login that owns them.")
        return fault_at(node, rule, evidence, [latest], target=latest.key, needs=in_order(decisions), **common)
    contested = _is_contested(node)
    judgements = {"key": len(node.named_keys) != 1 or not node.live, "content": contested, "numbers": renumbered}
    judgements[REVIVE] = not node.live and names_credential(latest.type)
    evidence = [_describe_key(node, key) for key in node.keys]
    evidence += [f"For {write_key(key)}: {sign}" for key, signs in ranking.items() for sign in signs]
    if not any(ranking.values()):
        evidence.append("Nothing speaks for one key over another.")
    if contested:
        evidence.append("The live rows differ, and their keys were written over the same period.")
    evidence += reasons
    faulty = [state for state in node.states if state.key != target]
    needs = in_order({*decisions, *(need for need, open_ in judgements.items() if open_)})
    stamp = content_stamp(latest, target)
    is_tied = any(state is not latest and state.written == latest.written for state in node.current)
    doubts = {"key": is_disputed(node, ranking), "content": is_tied or "content" in decisions}
    common |= {"content_stamp": stamp, "disputed": tuple(need for need in needs if doubts.get(need))}
    return fault_at(node, rule, evidence, faulty, target=target, needs=needs, **common)


def _describe_key(node: StoredNode, key: Key) -> str:
    live = f"a live row at version {node.live[key].version}" if key in node.live else "no live row"
    if history := node.history.get(key):
        first, last = history.first_version, history.version
        span = f"version {first}" if first == last else f"versions {first} to {last}"
        return f"{write_key(key)} has {live}, and history with {span}."
    return f"{write_key(key)} has {live}, and no history."


def _empty_content(node: StoredNode) -> list[str]:
    if node.latest.empty and not all(state.empty for state in node.current):
        return [f"The last write, under {write_key(node.latest.key)}, has no content, but another key has some."]
    return []


def _is_contested(node: StoredNode) -> bool:
    """Tell whether two live rows differ, and were written over overlapping periods."""
    for one, other in combinations(node.live.values(), 2):
        ours, theirs = _period(node, one.key), _period(node, other.key)
        in_turn = ours and theirs and (max(ours) < min(theirs) or max(theirs) < min(ours))
        if one.digest != other.digest and not in_turn:
            return True
    return False


def _period(node: StoredNode, key: Key) -> list[datetime]:
    live = node.live[key]
    if key in node.history:
        return [*_timestamps(live), *_timestamps(node.history[key])]
    return [*_timestamps(live), *([live.created] if live.created else [])]


def _authors(state: KeyState) -> tuple[str, ...]:
    """Who began a faulty key stays its writer when somebody else saves over it."""
    return (state.author, state.first_author) if isinstance(state, KeyHistory) else (state.author,)


def _timestamps(state: KeyState) -> list[datetime]:
    return [time for time in (state.written, state.first_written if isinstance(state, KeyHistory) else None) if time]
