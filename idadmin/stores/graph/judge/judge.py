"""The judge: applies the four rules to the events of one label, for pages, audits and rechecks."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from idadmin.identity.graph import IdStatus
from idadmin.stores import StoreError
from idadmin.stores.graph.judge.recipe_check import suspect_recipes
from idadmin.stores.graph.judge.stored import ELEMENT, START, Event, EventReader, unique
from idadmin.stores.graph.rules import DIGEST_MISMATCH, DUPLICATE_EVENT, NON_DIGEST_ID, ORPHAN_EVENT
from idadmin.stores.graph.schema.tables import Label
from idadmin.stores.types import Fault, Rule

MOST_EXPLAINED = 10
RECIPE_SAMPLE = 1000


class Judge:
    def __init__(self, label: Label) -> None:
        self._label = label

    def examine(self, addresses: Collection[str]) -> list[Fault]:
        """Return the faults of the events whose stored or right id is one of `addresses`."""
        reader = EventReader(self._label)
        stored = reader.at(addresses)
        right = {event.address for event in stored if event.check.status is IdStatus.RIGHT}
        found = unique(stored + reader.with_targets(set(addresses) - right))
        by_element = self.faults_by_element(reader.with_duplicates(found))
        # Deduplicate by id(), because the fault of a large duplicate is slow to hash.
        faults = list({id(fault): fault for event in found for fault in by_element[event.element]}.values())
        if any(fault.rule is not ORPHAN_EVENT for fault in faults):
            # A recipe that is probably wrong can neither confirm a fault nor call it gone.
            suspect = suspect_recipes(unique(found + reader.page(START, RECIPE_SAMPLE)))
            if messages := {suspect[event.check.recipe] for event in found if event.check.recipe in suspect}:
                raise StoreError(" ".join(sorted(messages)))
        return faults

    def faults_by_element(self, events: Sequence[Event]) -> dict[str, list[Fault]]:
        """Return the faults among these events, under the element id of each event that they concern."""
        found = {event.element: [] if event.connected else [self.orphan_fault(event)] for event in events}
        for group, fault in self.id_faults(events):
            for event in group:
                found[event.element].insert(0, fault)
        return found

    def id_faults(self, events: Iterable[Event]) -> Iterator[tuple[list[Event], Fault]]:
        """Yield a fault for each group of events with equal inputs, except for a lone event with the right id."""
        taken: set[str] = set()
        for group in _faulty_groups(events):
            best = group[0]
            # Different events can claim one id, and each of them needs a finding of its own.
            canonical = ELEMENT + best.element if _canonical(best) in taken else _canonical(best)
            taken.add(canonical)
            lone_rule = DIGEST_MISMATCH if best.check.status is IdStatus.MISMATCH else NON_DIGEST_ID
            rule = DUPLICATE_EVENT if len(group) > 1 else lone_rule
            yield group, self._fault(rule, group, canonical, _id_evidence(group), best.target)

    def orphan_fault(self, event: Event) -> Fault:
        evidence = ["It has no edges."]
        if event.volk:
            evidence.append(f"Its property {event.check.recipe.volk} names the volk {event.volk}.")
        return self._fault(ORPHAN_EVENT, [event], event.address, evidence, None)

    def _fault(self, rule: Rule, group: list[Event], canonical: str, evidence: list[str], target: str | None) -> Fault:
        # In a duplicate, the event with the right id is not a faulty write.
        faulty = group[1:] if len(group) > 1 and group[0].check.status is IdStatus.RIGHT else group
        return Fault(
            rule,
            scope=self._label.name,
            place=self._label.name,
            address=group[0].address,
            canonical=canonical,
            folder=self._label.name,
            keys=tuple(sorted((event.address,) for event in group)),
            evidence=tuple(evidence),
            target=(target,) if target else None,
            needs=("key",) if rule.severity == "warning" or not target else (),
            authors=tuple(sorted({event.volk for event in faulty if event.volk})),
        )


def _faulty_groups(events: Iterable[Event]) -> list[list[Event]]:
    """Group events by their inputs. Each group starts with the event that best shows the right id."""
    first: dict[bytes | str, Event] = {}
    copies: dict[bytes | str, list[Event]] = defaultdict(list)
    for event in events:
        identity = event.check.identity or event.element  # An event that lacks an input equals no other.
        if first.setdefault(identity, event) is not event:
            copies[identity].append(event)
    groups = [
        sorted([event, *copies.get(identity, ())], key=_rank)
        for identity, event in first.items()
        if identity in copies or event.check.status is not IdStatus.RIGHT
    ]
    return sorted(groups, key=lambda group: (_canonical(group[0]) != group[0].address, _rank(group[0])))


def _rank(event: Event) -> tuple[int, int, str, str]:
    return event.check.status, -len(event.check.recipe.inputs), event.address, event.element


def _canonical(event: Event) -> str:
    """Pick the stable address: a writer without digests invents an id on every run, but an edit keeps the id."""
    return (event.check.status is IdStatus.NO_DIGEST and event.target) or event.address


def _id_evidence(group: list[Event]) -> list[str]:
    best = group[0]
    if len(group) == 1:
        evidence = [f"It {_explain(best)}."]
    else:
        evidence = [f"{len(group):,} nodes have the same {', '.join(best.check.recipe.inputs)}."]
        evidence += [f"{event.address} {_explain(event)}." for event in group[:MOST_EXPLAINED]]
        if len(group) > MOST_EXPLAINED:
            evidence.append(f"{len(group) - MOST_EXPLAINED:,} more are among the keys.")
    if best.check.missing:
        return [*evidence, f"It lacks {', '.join(best.check.missing)}, so no id follows and no duplicate can be found."]
    if best.target:
        return [*evidence, f"The inputs give the id {best.target}."]
    return [*evidence, "The inputs give an id that is too long to show, or holds a secret or a null character."]


def _explain(event: Event) -> str:
    if event.check.status is IdStatus.RIGHT:
        return "has the id that its inputs give"
    if event.check.status is IdStatus.MISMATCH:
        return "has a digest id that its inputs do not give"
    if event.id is None:
        return f"has an id of type {event.id_type}, which is no text" if event.id_type else "has no id"
    return f"has an id that does not have the form {event.check.recipe.pattern}"
