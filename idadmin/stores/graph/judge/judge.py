"""The four rules, applied to events that have been read."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from idadmin.identity.graph import Verdict
from idadmin.stores.graph.judge.stored import ELEMENT, Event
from idadmin.stores.graph.rules import DIGEST_MISMATCH, DUPLICATE_EVENT, NON_DIGEST_ID, ORPHAN_EVENT
from idadmin.stores.types.faults import Fault, Rule

MOST_EXPLAINED = 10
Group = Sequence[Event]


def faults_by_element(label: str, events: Sequence[Event]) -> dict[str, list[Fault]]:
    """Every fault among these events, under the element id of each event that it concerns."""
    found: dict[str, list[Fault]] = {event.element: [] for event in events}
    for group, fault in id_faults(label, events):
        for event in group:
            found[event.element].append(fault)
    for event in events:
        if not event.connected:
            found[event.element].append(orphan_fault(label, event))
    return found


def id_faults(label: str, events: Iterable[Event]) -> Iterator[tuple[Group, Fault]]:
    """One fault for each set of events with equal inputs, unless it is a lone event with the right id."""
    taken: set[str] = set()
    for group in _faulty_groups(events):
        canonical = _canonical(group[0])
        # Different events can claim one id, and each of them needs a finding of its own.
        if canonical in taken:
            canonical = ELEMENT + group[0].element
        taken.add(canonical)
        yield group, _id_fault(label, group, canonical)


def orphan_fault(label: str, event: Event) -> Fault:
    evidence = ["It has no edges."]
    if event.volk:
        evidence.append(f"Its property {event.reading.recipe.volk} names the volk {event.volk}.")
    return _fault(ORPHAN_EVENT, label, [event], event.address, evidence)


def stored_digest(event: Event) -> tuple[int, int] | None:
    """Where the digest stands in the event's id."""
    return event.reading.recipe.digest_span(event.id or "")


def _faulty_groups(events: Iterable[Event]) -> list[Group]:
    """Each group starts with the event that best shows the right id."""
    first: dict[bytes | str, Event] = {}
    copies: dict[bytes | str, list[Event]] = defaultdict(list)
    for event in events:
        identity = event.reading.identity or event.element  # An event that lacks an input equals no other.
        if first.setdefault(identity, event) is not event:
            copies[identity].append(event)
    groups: list[Group] = [
        sorted([event, *copies.get(identity, ())], key=_rank)
        for identity, event in first.items()
        if identity in copies or event.reading.verdict is not Verdict.RIGHT
    ]
    return sorted(groups, key=lambda group: (_canonical(group[0]) != group[0].address, _rank(group[0])))


def _rank(event: Event) -> tuple[int, int, str, str]:
    return event.reading.verdict, -len(event.reading.recipe.inputs), event.address, event.element


def _canonical(event: Event) -> str:
    """A writer without digests invents a new id on every run, while an edited event stays under its id."""
    return (event.reading.verdict is Verdict.NO_DIGEST and event.target) or event.address


def _id_fault(label: str, group: Group, canonical: str) -> Fault:
    best = group[0]
    if len(group) == 1:
        rule = DIGEST_MISMATCH if best.reading.verdict is Verdict.MISMATCH else NON_DIGEST_ID
        evidence = [f"It {_explain(best)}."]
    else:
        rule = DUPLICATE_EVENT
        evidence = [f"{len(group):,} nodes have the same {', '.join(best.reading.recipe.inputs)}."]
        evidence += [f"{event.address} {_explain(event)}." for event in group[:MOST_EXPLAINED]]
        if len(group) > MOST_EXPLAINED:
            evidence.append(f"{len(group) - MOST_EXPLAINED:,} more are among the keys.")
    if best.reading.lacks:
        evidence.append(f"It lacks {', '.join(best.reading.lacks)}, so no id follows and no duplicate can be found.")
    elif best.target:
        evidence.append(f"The inputs give the id {best.target}.")
    else:
        evidence.append("The inputs give an id that is too long to show, or holds a null character.")
    return _fault(rule, label, group, canonical, evidence, best.target)


def _explain(event: Event) -> str:
    if event.reading.verdict is Verdict.RIGHT:
        return "has the id that its inputs give"
    if event.reading.verdict is Verdict.MISMATCH:
        return "has a digest id that its inputs do not give"
    if event.odd_type:
        return f"has an id of type {event.odd_type}, which is no text"
    if event.id is None:
        return "has no id"
    return f"has an id that does not have the form {event.reading.recipe.pattern}"


def _fault(
    rule: Rule, label: str, group: Group, canonical: str, evidence: list[str], target: str | None = None
) -> Fault:
    # In a duplicate, the event with the right id is no faulty write.
    faulty = group[1:] if len(group) > 1 and group[0].reading.verdict is Verdict.RIGHT else group
    return Fault(
        rule,
        scope=label,
        place=label,
        address=group[0].address,
        canonical=canonical,
        folder=label,
        keys=tuple(sorted((event.address,) for event in group)),
        evidence=tuple(evidence),
        target=(target,) if target else None,
        needs=("key",) if rule.severity == "warning" or not target else (),
        authors=tuple(sorted({event.volk for event in faulty if event.volk})),
    )
