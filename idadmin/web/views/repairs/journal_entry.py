"""One entry of the journal: what was done, whether it held, and what to do next."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from idadmin.accounts.roles import Actor
from idadmin.config.stores import get_store
from idadmin.findings.models import Finding
from idadmin.jobs.models import Job
from idadmin.repairs import references
from idadmin.repairs.models import Batch
from idadmin.repairs.recheck import WATCH
from idadmin.stores import PAGE_SIZE, NotFound, Store, StoreError, check_text
from idadmin.stores.types import Entry, Fault, Key
from idadmin.web.access import operator_required
from idadmin.web.render import links
from idadmin.web.render.markdown import markdown
from idadmin.web.render.page import render_page
from idadmin.web.views.findings.detail import next_after_repair


class KeyMove(NamedTuple):
    """A row, or a run of versions, that got another key or other numbers. One that was set aside has no `new`."""

    table: str
    old: Key
    old_versions: str
    new: Key = ()
    new_versions: str = ""


@dataclass(frozen=True)
class EntryPage:
    store: Store
    entry: Entry
    finding: Finding | None
    next: str  # The URL of the next finding.
    watched_until: datetime | None
    search: Job | None  # For references, after the commit.
    left: references.Leftovers | None
    moves: list[KeyMove]  # The first that it made.
    more_moves: bool
    batch_known: bool  # This installation has the entry's batch.
    markdown: str
    faults: Sequence[Fault] = ()  # At its addresses, just now.
    unchecked: str = ""  # Why that is not known.


def get_entry(store: Store, id: str) -> Entry:
    if entry := store.journal.entry(check_text(id, "id")):
        return entry
    raise NotFound(f"The journal of {store.name} has no entry with this id.")


@require_safe
def show_entry(request: HttpRequest, name: str, id: str) -> HttpResponse:
    store = get_store(name)
    entry = get_entry(store, id)
    finding = Finding.objects.filter(store=store.name, trail__entry=entry.id).first()
    search, moves = references.latest_after(store.name, entry.id), store.journal.key_moves(entry.id, PAGE_SIZE + 1)
    page = EntryPage(
        store=store,
        entry=entry,
        finding=finding,
        next=next_after_repair(request, store.name, finding),
        watched_until=entry.at + WATCH if entry.at + WATCH > timezone.now() else None,
        search=search,
        left=references.Leftovers.of(search),
        moves=[_read_move(store, *move) for move in moves[:PAGE_SIZE]],
        more_moves=len(moves) > PAGE_SIZE,
        batch_known=Batch.objects.filter(id=entry.batch).exists(),
        markdown=markdown(store.name, entry, request.build_absolute_uri(request.path)),
    )
    try:
        places = {target.place for target in entry.targets if entry.is_repair and not entry.undone}
        faults = [fault for place in places for fault in store.examine(place, entry.addresses, primary=True)]
        page = replace(page, faults=faults)
    except StoreError as error:
        page = replace(page, unchecked=str(error))
    return render_page(request, "repairs/entry.html", page)


def _read_move(store: Store, table: str, old: list[str], new: list[str]) -> KeyMove:
    return KeyMove(table, *store.split_moved(table, old), *(store.split_moved(table, new) if new else ((), "")))


@require_POST
@operator_required
def follow_references(request: HttpRequest, name: str, id: str) -> HttpResponse:
    store = get_store(name)
    entry = get_entry(store, id)
    if entry.old_ids and not entry.undone:
        references.follow_after(Actor.of(request.user), store, entry)
    return redirect(links.entry_url(store.name, entry.id))
