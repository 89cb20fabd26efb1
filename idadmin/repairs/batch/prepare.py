"""Makes a batch from findings."""

from collections.abc import Collection

from idadmin.accounts.roles import Actor
from idadmin.config.stores import get_store
from idadmin.findings.inbox import Selection
from idadmin.findings.models import ACTIVE, Finding
from idadmin.findings.writes import in_chunks
from idadmin.repairs.batch.create import create
from idadmin.repairs.models import Batch, Item, LeftOut
from idadmin.stores import Refused
from idadmin.stores.types import BATCH_NEEDS

FIXED = ("rule", "place", "address", "keys", "target", "content_from", "content_stamp", "needs")


def prepare(
    actor: Actor,
    store: str,
    selection: Selection,
    accept: Collection[str] = (),
    limit: int | None = None,
    follow_writes: bool = False,
) -> Batch:
    """Take the safe findings, and those whose every need is accepted. The same list gives the same batch."""
    actor.require_operator()
    if unknown := sorted(set(accept) - set(BATCH_NEEDS)):
        raise Refused(f"A batch cannot accept {', '.join(unknown)}. It can accept: {', '.join(BATCH_NEEDS)}.")
    taken: list[Item] = []
    left_out: list[LeftOut] = []
    for chunk in in_chunks(selection.findings().filter(store=store, status__in=ACTIVE)):
        for finding in chunk:
            if exception := _exception(finding, accept) or ("past the limit" if len(taken) == limit else ""):
                left_out.append(LeftOut(place=finding.place, address=finding.address, why=exception))
            else:
                taken.append(Item(finding_id=finding.id, **{name: getattr(finding, name) for name in FIXED}))
    words = describe(selection, accept, limit, follow_writes)
    return create(actor, get_store(store), words, taken, left_out, follow_writes)


def describe(selection: Selection, accept: Collection[str], limit: int | None, follow_writes: bool = False) -> str:
    terms = {
        "rule": ", ".join(sorted(selection.rule)),
        "prefix": selection.prefix,
        "folder": selection.folder,
        "status": "" if selection.status == ACTIVE else ", ".join(selection.status),
        "changed since": selection.since and f"{selection.since:%F %R}",
        "accepting": ", ".join(sorted(accept)),
        "at most": limit,
        "following": "writes" if follow_writes else "",
    }
    picked = f"{len(selection.ids):,} chosen findings" if selection.ids else "safe findings"
    return "; ".join([picked, *(f"{name} {value}" for name, value in terms.items() if value)])


def _exception(finding: Finding, accept: Collection[str]) -> str:
    """Why a batch leaves this finding out, if it does."""
    if not finding.repairable:
        return "refused for repair" if finding.refusal else "no repair exists"
    if needs := [need for need in finding.needs if need not in accept]:
        return f"yours to judge: {', '.join(needs)}"
    if "tenant" in finding.needs and len(finding.keys) > 1:
        return "a tenant's prefix, and another id with the same target"
    return ""
