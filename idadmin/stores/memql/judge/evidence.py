"""The evidence of a fault, as sentences. Quotes ids, never content."""

from collections.abc import Sequence

from idadmin.identity.memql.ids import Verdict
from idadmin.stores.memql.judge.preconditions import Terms
from idadmin.stores.memql.judge.stored import State, is_space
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


def explain(rule: str, terms: Terms, members: Sequence[State]) -> tuple[str, ...]:
    lines = []
    if rule == "same-entity":
        alike = "daily spaces have one owner and date" if is_space(terms.place) else "agents have one owner and seed"
        lines.append(f"These {len(members)} {alike}.")
    for state in members:
        lines.append(f"{quoted(state.id)} {flaw(state.id, state.verdict)}.")
        if others := terms.trails[state.id].others:
            lines.append(f"{quoted(state.id)} also has rows of {', '.join(others)}.")
    return (*lines, _target(rule, terms, members[0]), *_content(terms), *doubts(terms))


def doubts(terms: Terms) -> list[str]:
    """List the reasons to distrust the newest row, for findings and plans alike."""
    lines = [
        f"{quoted(id)} has a {what} dated {instant(at)}, which cannot be when it was written. The latest date decides "
        "what is current, and one in the future hides every write until then."
        for id, what, at in terms.impossible_times
    ]
    if columns := terms.columns_in_doubt:
        lines.append(f"Their last versions differ in {', '.join(columns)}. Only one's values can be current.")
    if terms.target and terms.has_lone_heartbeat:
        lines.append(f"{quoted(terms.target)} has no version, but a later heartbeat, which would stop being current.")
    return lines


def flaw(id: str, verdict: Verdict | None) -> str:
    if verdict is None:
        return "is a valid id"
    return f"{_FLAWS[verdict.rule].format(part=quoted(id[slice(*verdict.span)]))} ({verdict.rule})"


def _target(rule: str, terms: Terms, first: State) -> str:
    if terms.target is None:
        return "No canonical id follows from it, so a repair needs one from you."
    target = quoted(terms.target)
    if terms.derived:
        return f"The canonical id is {target}."
    if rule in ("same-entity", "kind-prefix") and all(first.daily or [None]):
        return f"The engine's recipe for this daily space gives {target}."
    if rule == "same-entity":
        return f"The oldest is {target}."
    return f"Without the prefix it is {target}{', which is another node now' if terms.resident else ''}."


def _content(terms: Terms) -> list[str]:
    if len(terms.members) == 1:
        return []
    if not any(terms.differ(member, terms.kept) for member in terms.members):
        return ["Their current payloads are equal."]
    kept = terms.kept
    why = "has the latest date" if terms.impossible_times else "was changed last"
    lines = [f"Their current payloads differ. {quoted(kept.id)} {why}."]
    for rival in terms.members:
        if rival is not kept and rival.last_version == kept.written:
            lines.append(f"{quoted(rival.id)} was changed at the same instant.")
        elif rival is not kept and rival.last_version >= kept.last_version:
            lines.append(
                f"That was only a heartbeat, and {quoted(rival.id)} has a version that is no older than its last."
            )
    if terms.last_written is not terms.kept:
        lines.append(f"{quoted(terms.last_written.id)} has a later heartbeat, which does not count as a change.")
    return lines
