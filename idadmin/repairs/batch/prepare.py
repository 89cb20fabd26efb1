"""Makes a batch from findings."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from idadmin.accounts.roles import Actor
from idadmin.findings.models import Finding, finding_id
from idadmin.findings.writes import in_chunks
from idadmin.repairs.batch.create import create
from idadmin.repairs.batch.terms import KEPT, Terms
from idadmin.repairs.models import Batch, Item, LeftOut
from idadmin.stores import Store
from idadmin.stores.types import CONTENT_FROM, Fault

FIXED = ("rule", "place", "address", "keys", "target", "content_from", "content_stamp", "needs")
TO_JUDGE = "yours to judge: "
PAST_THE_LIMIT = "past the limit"
DISPUTED = {
    "key": "evidence speaks against the suggested key",
    "content": "it is not plain which content is the newest",
}


def prepare(actor: Actor, store: Store, terms: Terms) -> Batch:
    """Take the safe findings, and those whose every need is decided."""
    actor.require_operator()
    selection = terms.selection
    if terms.decides and selection.safe == (True,):  # A decision is there to take more than the safe ones.
        selection = replace(selection, safe=())
    taken: list[Item] = []
    left_out: list[LeftOut] = []
    for chunk in in_chunks(selection.findings().filter(store=store.name)):
        reasons = {finding.id: _obstacle(finding, terms) for finding in chunk}
        if len(taken) != terms.limit:
            reasons |= _disputes(store, [finding for finding in chunk if not reasons[finding.id]], terms)
        for finding in chunk:
            if why := reasons[finding.id] or (PAST_THE_LIMIT if len(taken) == terms.limit else ""):
                left_out.append(_left_out(finding, why))
            else:
                taken.append(_item(finding, terms))
    return create(actor, store, terms.words, taken, left_out, terms.follow_writes, terms.as_json())


def undecided(batch: Batch) -> set[str]:
    """The needs for which this batch left findings out."""
    lists = (why.removeprefix(TO_JUDGE) for why in batch.exceptions if why.startswith(TO_JUDGE))
    return {need for each in lists for need in each.split(", ")}


def _obstacle(finding: Finding, terms: Terms) -> str:
    """Why a batch leaves this finding out, as far as the finding tells."""
    selection = terms.selection
    if not finding.active:
        return finding.status
    if not finding.repairable:
        return "refused for repair" if finding.refusal else "no repair exists"
    has_choice = len(finding.keys) > 1
    decided = {*terms.accept, *(["content"] if terms.content_from and has_choice else [])}
    if needs := [need for need in finding.needs if need not in decided]:
        return TO_JUDGE + ", ".join(needs)
    if finding.target is None:
        return "no key is suggested"
    if finding.severity == "warning" and not (selection.rule or selection.ids or selection.severity):
        return "a warning whose rule was not chosen"
    if "tenant" in finding.needs and has_choice:
        return "a tenant's prefix, and another id with the same target"
    if terms.content_from == KEPT and has_choice and finding.missing_target:
        return "the kept key has no content yet"
    return ""


def _disputes(store: Store, findings: Iterable[Finding], terms: Terms) -> dict[str, str]:
    """Look in the store at those that rest on a decision about key or content, and say why it cannot cover them."""
    items = {finding.id: item for finding in findings if (item := _item(finding, terms)).decided & DISPUTED.keys()}
    by_place = defaultdict(list)
    for item in items.values():
        by_place[item.place].append(item.address)
    found = (fault for place, addresses in by_place.items() for fault in store.examine(place, addresses, primary=True))
    faults = {finding_id(store.name, fault): fault for fault in found}
    return {id_: _dispute(item, faults.get(id_)) for id_, item in items.items()}


def _dispute(item: Item, fault: Fault | None) -> str:
    if fault is None:
        return "gone since the audit"
    return next((DISPUTED[need] for need in fault.disputed if need in item.decided), "")


def _item(finding: Finding, terms: Terms) -> Item:
    item = Item(finding_id=finding.id, **{name: getattr(finding, name) for name in FIXED})
    item.author, item.written = next(iter(finding.authors), ""), finding.last_written
    if terms.content_from == KEPT and len(finding.keys) > 1:
        item.choices, item.content_from, item.content_stamp = {CONTENT_FROM.name: finding.target}, finding.target, ""
    return item


def _left_out(finding: Finding, why: str) -> LeftOut:
    return LeftOut(finding=finding.id, place=finding.place, address=finding.address, why=why, detail=finding.refusal)
