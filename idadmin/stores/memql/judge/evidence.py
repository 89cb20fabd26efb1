"""The evidence of a fault, as sentences. Quotes ids, never content."""

from collections.abc import Sequence

from idadmin.identity.memql.ids import IdFlaw
from idadmin.stores.memql.judge.preconditions import MergeInputs
from idadmin.stores.memql.judge.stored import CurrentRow, is_space
from idadmin.text.escape import quoted
from idadmin.text.phrases import instant

_FLAWS = {
    "legacy-partition": "starts with the partition {part}",
    "unqualified": "lacks its concept",
    "doubled-concept": "repeats its concept in {part}",
    "glued-id": "has the front of another id, {part}, glued into it",
    "entity-prefix": "has its entity's name, {part}, before the short id",
    "padded-id": "is padded with {part}",
    "empty-short-id": "has no short id",
    "wrong-concept": "names another concept in {part}",
    "colon-in-short-id": "has a colon in its short id",
    "concept-prefix": "has a short id that starts with {part}",
    "kind-prefix": "has a short id that starts with its own kind, {part}",
}


def explain(rule: str, inputs: MergeInputs, members: Sequence[CurrentRow]) -> tuple[str, ...]:
    lines = []
    if rule == "same-entity":
        alike = "daily spaces have one owner and date" if is_space(inputs.place) else "agents have one owner and seed"
        lines.append(f"These {len(members)} {alike}.")
    for current in members:
        lines.append(f"{quoted(current.id)} {describe_flaw(current.id, current.flaw)}.")
        if others := inputs.histories[current.id].others:
            lines.append(f"{quoted(current.id)} also has rows of {', '.join(others)}.")
    return (*lines, _target(rule, inputs, members[0]), *_content(inputs), *doubts(inputs))


def doubts(inputs: MergeInputs) -> list[str]:
    """List the reasons to distrust the newest row, for findings and plans alike."""
    lines = [
        f"{quoted(id)} has a {what} dated {instant(at)}, which cannot be when it was written. The latest date decides "
        "what is current, and one in the future hides every write until then."
        for id, what, at in inputs.impossible_times
    ]
    if columns := inputs.columns_in_doubt:
        lines.append(f"Their last versions differ in {', '.join(columns)}. Only one's values can be current.")
    if inputs.target and inputs.has_lone_heartbeat:
        lines.append(f"{quoted(inputs.target)} has no version, but a later heartbeat, which would stop being current.")
    return lines


def describe_flaw(id: str, flaw: IdFlaw | None) -> str:
    if flaw is None:
        return "is a valid id"
    return f"{_FLAWS[flaw.rule].format(part=quoted(id[slice(*flaw.span)]))} ({flaw.rule})"


def _target(rule: str, inputs: MergeInputs, first: CurrentRow) -> str:
    if inputs.target is None:
        return "No canonical id follows from it, so a repair needs one from you."
    target = quoted(inputs.target)
    if inputs.derived:
        return f"The canonical id is {target}."
    if rule in ("same-entity", "kind-prefix") and all(first.daily or [None]):
        return f"The engine's recipe for this daily space gives {target}."
    if rule == "same-entity":
        return f"The oldest is {target}."
    return f"Without the prefix it is {target}{', which is another node now' if inputs.existing_target else ''}."


def _content(inputs: MergeInputs) -> list[str]:
    if len(inputs.members) == 1:
        return []
    if not any(inputs.differ(member, inputs.kept) for member in inputs.members):
        return ["Their current payloads are equal."]
    kept = inputs.kept
    why = "has the latest date" if inputs.impossible_times else "was changed last"
    lines = [f"Their current payloads differ. {quoted(kept.id)} {why}."]
    for rival in inputs.members:
        if rival is not kept and rival.last_version == kept.written:
            lines.append(f"{quoted(rival.id)} was changed at the same instant.")
        elif rival is not kept and rival.last_version >= kept.last_version:
            lines.append(f"That was only a heartbeat, and {quoted(rival.id)} has a version as new as its last.")
    if inputs.last_written is not inputs.kept:
        lines.append(f"{quoted(inputs.last_written.id)} has a later heartbeat, which does not count as a change.")
    return lines
