"""Keeps a batch's outcomes in line with the journal, which alone knows what was repaired.

They part when a process ends between a commit and its note, when another installation repairs or undoes, and when a
failover loses commits.
"""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Max

from idadmin.batching import batched
from idadmin.findings import record
from idadmin.findings.models import Activity, Finding, Status
from idadmin.findings.writes import CHUNK, SYSTEM, transition
from idadmin.repairs import after_commit
from idadmin.repairs.models import Batch, Item
from idadmin.stores import Store
from idadmin.stores.types import Entry

Outcome = Item.Outcome
LOST = "The store's journal no longer has this repair, as after a failover or a restore."


def save(store: Store, noted: Sequence[tuple[Item, Entry | None]]) -> None:
    """Save these items, each with the entry that has just repaired it, and look at their findings again."""
    items = [item for item, _ in noted]
    with transaction.atomic():
        changes = ["outcome", "message", "entry"]
        Item.objects.bulk_create(items, update_conflicts=True, unique_fields=["id"], update_fields=changes)
        after_commit.mark_repaired([(item.finding_id, entry) for item, entry in noted if entry and item.finding_id])
        lost = [item.finding_id for item in items if item.message == LOST]
        resolved = Finding.objects.filter(id__in=lost, status=Status.RESOLVED)
        transition(resolved, Status.OPEN, Activity(by=SYSTEM, verb="reopened", text=LOST))
    looked_at = [item.finding_id for item in items if item.finding_id and item.outcome != Outcome.FAILED]
    record.recheck(store, Finding.objects.filter(id__in=looked_at))


def sync(store: Store, batch: Batch) -> None:
    """Give each item the outcome that the journal shows. A store without a repair URL may lag, so it proves nothing."""
    if not store.config.writable:
        return
    store.journal.batch_counts([])  # Raises if the repair URL leads to another database.
    items = list(batch.items.all())
    entries = {entry.id: entry for entry in store.journal.all_entries(batch=batch.id)}
    unclaimed = entries.keys() - {item.entry for item in items}
    by_address = {where: entries[id] for id in unclaimed for where in _whereabouts(entries[id])}
    noted: list[tuple[Item, Entry | None]] = []
    undone = set()
    for item in items:
        entry = entries.get(item.entry) or by_address.get((item.place, item.address))
        if entry is None and item.entry:
            item.outcome, item.message, item.entry = Outcome.PENDING, LOST, ""
            noted.append((item, None))
        elif entry and (item.entry != entry.id or (item.outcome == Outcome.UNDONE and not entry.undone)):
            item.outcome, item.message, item.entry = Outcome.REPAIRED, "", entry.id
            noted.append((item, entry))
        if entry and entry.undone and item.outcome != Outcome.UNDONE:
            undone.add(entry.id)
    for chunk in batched(noted, CHUNK):
        save(store, chunk)
    undos = (undo for undo in store.journal.all_entries(undoing=batch.id) if undo.undoes in undone) if undone else ()
    for part in batched(undos, CHUNK):
        after_commit.after_undo(store, part)


def _whereabouts(entry: Entry) -> list[tuple[str, ...]]:
    """A restored node may be in another place than its request named."""
    address, place, _ = entry.undo_data.get("request", (entry.address, entry.place, None))
    return [*entry.targets, (place, address)]


def refresh(store: Store, shown: Sequence[Batch]) -> None:
    """Sync the batches whose counts differ from the journal's, which is quick to see. A running job syncs its own."""
    counts = store.journal.batch_counts([batch.id for batch in shown]) if shown and store.config.writable else {}
    for batch in (batch for batch in shown if batch.id in counts):
        tally = batch.tally()
        differs = counts[batch.id] != (tally.get(Outcome.REPAIRED, 0), tally.get(Outcome.UNDONE, 0))
        if differs and not batch.is_busy():
            sync(store, batch)


def follow_up(store: Store, batch: Batch) -> list[str]:
    """Return the follow-up steps of one sample repair for each (rule, needs)."""
    samples = batch.items.filter(outcome=Outcome.REPAIRED).order_by().values("rule", "needs").annotate(one=Max("entry"))
    entries = [entry for id in sorted(each["one"] for each in samples) for entry in store.journal.entries(id=id)]
    return list(dict.fromkeys(line for entry in entries for line in entry.follow_up))
