"""One entry of the journal: what was done, whether it held, and what to do next."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from idadmin.config.stores import get_store
from idadmin.findings import inbox
from idadmin.findings.models import Finding
from idadmin.repairs import after_commit, references
from idadmin.repairs.models import Batch
from idadmin.stores.base import Store
from idadmin.stores.errors import NotFound, StoreError
from idadmin.stores.limits import PAGE_SIZE, check_text
from idadmin.stores.types.journal import Entry
from idadmin.web.access import operator_required
from idadmin.web.render import links, markdown


def get_entry(store: Store, id: str) -> Entry:
    for entry in store.journal.entries(id=check_text(id, "id")):
        return entry
    raise NotFound(f"The journal of {store.name} has no entry with this id.")


@require_safe
def show(request: HttpRequest, name: str, id: str) -> HttpResponse:
    store = get_store(name)
    entry = get_entry(store, id)
    finding = Finding.objects.filter(store=store.name, trail__entry=entry.id).first()
    search = references.latest_after(store.name, entry.id)
    moves = store.journal.key_moves(entry.id, PAGE_SIZE + 1)
    watched_until = entry.at + after_commit.WATCH
    context = {
        "store": store,
        "entry": entry,
        "finding": finding,
        "next": inbox.following(store.name, finding),
        "watched_until": watched_until if watched_until > timezone.now() else None,
        "search": search,
        "left": references.Leftovers.of(search),
        "moves": moves[:PAGE_SIZE],
        "more_moves": len(moves) > PAGE_SIZE,
        "batch_known": Batch.objects.filter(id=entry.batch).exists(),
        "markdown": markdown.markdown(store.name, entry, request.build_absolute_uri(request.path)),
    }
    if entry.is_repair and not entry.undone:
        try:
            context["faults"] = store.examine(entry.place, entry.addresses, primary=True)
        except StoreError as error:
            context["unchecked"] = str(error)
    return render(request, "repairs/entry.html", context)


@require_POST
@operator_required
def follow_references(request: HttpRequest, name: str, id: str) -> HttpResponse:
    store = get_store(name)
    entry = get_entry(store, id)
    store.config.require_writable()
    if entry.sought and not entry.undone:
        references.follow_after(store.name, entry, request.user.get_username())
    return redirect(links.entry_url(store.name, entry.id))
