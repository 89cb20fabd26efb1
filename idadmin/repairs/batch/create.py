"""Stores a list of items, of any action, as a batch."""

from collections import Counter
from collections.abc import Iterable
from itertools import count
from typing import Any

from django.db import transaction
from django.utils import timezone

from idadmin.accounts.roles import Actor
from idadmin.identity.digest import digest_id
from idadmin.repairs.models import Batch, Item, LeftOut
from idadmin.stores import Store

MOST_LISTED = 10_000  # Of those left out for one reason. The rest are counted.
FIXED = ("rule", "place", "address", "action", "choices", "keys", "target", "content_from", "needs")
STAMPS = ("content_stamp", "fingerprint")


def create(
    actor: Actor,
    store: Store,
    selection: str,
    items: Iterable[Item],
    left_out: Iterable[LeftOut] = (),
    follow_writes: bool = False,
    terms: dict[str, Any] | None = None,
) -> Batch:
    """`selection` says in words what was asked for. The same items give the same batch, until that is started."""
    actor.require_operator()
    taken = sorted(items, key=lambda item: (item.place, item.address))
    fixed = FIXED if follow_writes else FIXED + STAMPS
    listed: list[Any] = [[getattr(item, name) for name in fixed] for item in taken]
    contents = digest_id("list", store.name, follow_writes, listed or [selection, terms])
    id_, reasons, kept = _unused_id(store, contents), Counter[str](), []
    for each in left_out:
        reasons[each.why] += 1
        if reasons[each.why] <= MOST_LISTED:
            each.batch_id = id_
            kept.append(each)
    fields = {"selection": selection, "exceptions": dict(reasons.most_common()), "follow_writes": follow_writes}
    fields |= {"terms": terms, "by": actor.name, "created": timezone.now()}
    with transaction.atomic():
        batch, created = Batch.objects.update_or_create(fields, id=id_, store=store.name, contents=contents)
        if created:
            for item in taken:
                item.batch = batch
            Item.objects.bulk_create(taken, batch_size=500)
        batch.left_out.all().delete()
        LeftOut.objects.bulk_create(sorted(kept, key=lambda each: (each.why, each.address)), batch_size=500)
    return batch


def _unused_id(store: Store, contents: str) -> str:
    """The same list may have run before, also from an installation whose state this one does not have."""
    ids = (digest_id("batch", contents, earlier) for earlier in count())
    unstarted = (id_ for id_ in ids if not Batch.objects.filter(id=id_).exclude(started=None).exists())
    return next(id_ for id_ in unstarted if not (store.has_repairs and store.journal.entries(batch=id_, limit=1)))
