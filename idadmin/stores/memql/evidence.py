"""Why a fault is one, in plain words. It quotes ids, never content."""

from collections.abc import Sequence

from idadmin.content.text import quoted
from idadmin.identity.memql import Verdict
from idadmin.stores.memql.states import State, is_space
from idadmin.stores.memql.terms import Terms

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


def explain(rule: str, terms: Terms, members: Sequence[tuple[State, Verdict | None]]) -> tuple[str, ...]:
    lines = []
    if rule == "same-entity":
        alike = "daily spaces have one owner and date" if is_space(terms.place) else "agents have one owner and seed"
        lines.append(f"These {len(members)} {alike}.")
    for state, verdict in members:
        lines.append(f"{quoted(state.id)} {flaw(state.id, verdict)}.")
        if others := terms.trails[state.id].others:
            lines.append(f"{quoted(state.id)} also has rows of {', '.join(others)}.")
    return (*lines, _target(rule, terms, members), *_content(terms))


def flaw(id: str, verdict: Verdict | None) -> str:
    if verdict is None:
        return "is a valid id"
    return f"{_FLAWS[verdict.rule].format(part=quoted(id[slice(*verdict.span)]))} ({verdict.rule})"


def _target(rule: str, terms: Terms, members: Sequence[tuple[State, Verdict | None]]) -> str:
    if terms.target is None:
        return "No canonical id follows from it, so a repair needs one from you."
    target = quoted(terms.target)
    if terms.derived:
        return f"The canonical id is {target}."
    if rule in ("same-entity", "kind-prefix") and all(members[0][0].daily or [None]):
        return f"The engine's recipe for this daily space gives {target}."
    if rule == "same-entity":
        return f"The oldest is {target}."
    return f"Without the prefix it is {target}{', which is another node now' if terms.resident else ''}."


def _content(terms: Terms) -> list[str]:
    if len(terms.members) == 1:
        return []
    if not any(terms.differ(member, terms.kept) for member in terms.members):
        return ["Their current payloads are equal."]
    lines = [f"Their current payloads differ. {quoted(terms.kept.id)} was changed last."]
    if terms.last_written is not terms.kept:
        lines.append(f"{quoted(terms.last_written.id)} has a later heartbeat, which does not count as a change.")
    return lines
