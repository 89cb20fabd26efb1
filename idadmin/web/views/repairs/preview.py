"""The preview of one node's repair, with the operator's choices in its URL."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods

from idadmin.config.stores import get_store
from idadmin.repairs import references, service
from idadmin.stores.base import Store
from idadmin.stores.errors import NeedsKey, NeedsPlace, NothingToDo, Refused, TooLarge
from idadmin.stores.types.faults import NEEDS, Key
from idadmin.stores.types.plans import Option, Repair, Request
from idadmin.text.parse import read_key
from idadmin.web import params
from idadmin.web.render import links
from idadmin.web.views.repairs import approval_form
from idadmin.web.views.repairs.approval_form import Consent, Subject


@require_http_methods(["GET", "HEAD", "POST"])
def preview(request: HttpRequest, name: str) -> HttpResponse:
    store, asked = get_store(name), _asked(request)

    def apply_it(consent: Consent) -> HttpResponse:
        # Ticking "I have judged this" is the page's way of naming the key, as --to does.
        judged = request.POST.get("judged")
        return apply(request, store, replace(asked, to=read_key(judged) if judged else asked.to), consent)

    return approval_form.page(request, store, "repairs/repair.html", lambda: _preview(request, store, asked), apply_it)


def apply(request: HttpRequest, store: Store, asked: Request, consent: Consent) -> HttpResponse:
    search = references.found_by(store, references.latest_before(store.name, consent.subject))
    outcome = service.apply(store, asked, *consent, search=search)
    if outcome.repeated:
        messages.info(request, "This plan had been applied already. Nothing ran a second time.")
    if outcome.entry.sought:
        with suppress(DatabaseError):  # The entry's page then offers the search.
            references.follow_after(store.name, outcome.entry, consent.by)
    if outcome.unchecked:
        messages.warning(
            request, f"It was applied, but the address could not be checked afterwards. {outcome.unchecked}"
        )
    return redirect(links.entry_url(store.name, outcome.entry.id))


def previewed(request: HttpRequest, store: Store, asked: Request) -> dict[str, Any]:
    """What the previews of a repair and of an undo both show. A plan gains its references once a job has found them."""
    plan, job, search = store.engine.preview(asked), None, None
    if plan.searched:
        job = references.search_before(store.name, plan, request.user.get_username())
        if (search := references.found_by(store, job)) and search.of():
            plan = store.engine.preview(replace(asked, references=search.of()))
    kept = next((row for row in plan.before if row.key == plan.content_from and row.content), None)
    return {
        "plan": plan,
        "search": job,
        "searching": bool(job and not search),
        "will_follow": references.WILL_FOLLOW,
        "needs": [(need, NEEDS[need]) for need in plan.needs],
        "kept": kept,
        "others": [row for row in plan.before if kept and row.content and row is not kept],
    }


def _asked(request: HttpRequest) -> Repair:
    typed = params.text(request, "typed", "id").strip()
    return Repair(
        address=params.address(request),
        place=params.text(request, "place") or None,
        to=(typed,) if typed else _key(request, "to"),
        content_from=_key(request, "content_from"),
        keep_numbers="keep_numbers" in request.GET,
        large="large" in request.GET,
        follow_writes="follow_writes" in request.GET,
    )


def _key(request: HttpRequest, name: str) -> Key | None:
    return read_key(request.GET[name]) if request.GET.get(name) else None


def _preview(request: HttpRequest, store: Store, asked: Repair) -> tuple[Subject | None, dict[str, Any]]:
    context: dict[str, Any] = {"asked": asked}
    try:
        context |= previewed(request, store, asked)
    except Refused as refusal:
        return None, context | _way_forward(store, asked, refusal)
    plan = context["plan"]
    options = list(plan.options)
    if plan.target and plan.target not in [option.key for option in options]:
        options.insert(0, Option(plan.target, ("You chose it.",) if asked.to else ()))
    sources = [row for row in plan.before if row.content]
    return Subject(plan.id, plan.sentence), context | {"options": options, "sources": sources}


def _way_forward(store: Store, asked: Repair, refusal: Refused) -> dict[str, Any]:
    """What the page can offer in place of a plan."""
    keyless = isinstance(refusal, NeedsKey | NothingToDo) or asked.to is not None
    keys = store.possible_keys(asked.address) if keyless else ()
    return {
        "refusal": str(refusal),
        "healthy": isinstance(refusal, NothingToDo),
        "too_large": isinstance(refusal, TooLarge),
        "places": refusal.places if isinstance(refusal, NeedsPlace) else [],
        "keys": keys,
        "takes_typed_key": keys is None,
    }
