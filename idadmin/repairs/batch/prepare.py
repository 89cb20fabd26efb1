"""Fixes a batch's list."""

from collections import Counter
from collections.abc import Collection
from itertools import count

from django.db import transaction
from django.utils import timezone

from idadmin.accounts.roles import Actor
from idadmin.config.stores import get_store
from idadmin.findings.inbox import Selection
from idadmin.findings.models import ACTIVE, Finding
from idadmin.findings.writes import in_chunks
from idadmin.identity.digest import digest_id
from idadmin.repairs.models import Batch, Item
from idadmin.stores import Refused, Store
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
    exceptions: Counter[str] = Counter()
    for chunk in in_chunks(selection.findings().filter(store=store, status__in=ACTIVE)):
        for finding in chunk:
            if exception := _exception(finding, accept) or ("past the limit" if len(taken) == limit else ""):
                exceptions[exception] += 1
            else:
                taken.append(Item(finding_id=finding.id, **{name: getattr(finding, name) for name in FIXED}))
    taken.sort(key=lambda item: (item.place, item.address))
    fixed = [name for name in FIXED if not (follow_writes and name == "content_stamp")]
    contents = digest_id("list", store, follow_writes, [[getattr(item, name) for name in fixed] for item in taken])
    id_ = _unused_id(get_store(store), contents)
    words = describe(selection, accept, limit, follow_writes)
    fields = {"selection": words, "exceptions": dict(exceptions.most_common()), "follow_writes": follow_writes}
    fields |= {"by": actor.name, "created": timezone.now()}
    with transaction.atomic():
        batch, created = Batch.objects.update_or_create(fields, id=id_, store=store, contents=contents)
        if created:
            for item in taken:
                item.batch = batch
            Item.objects.bulk_create(taken, batch_size=500)
    return batch


def _unused_id(store: Store, contents: str) -> str:
    """The same list may have run before, also from an installation whose state this one does not have."""
    ids = (digest_id("batch", contents, earlier) for earlier in count())
    unstarted = (id_ for id_ in ids if not Batch.objects.filter(id=id_).exclude(started=None).exists())
    return next(id_ for id_ in unstarted if not (store.has_repairs and store.journal.entries(batch=id_, limit=1)))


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
