"""The preview of one node's repair or of its undo, with the operator's choices in its URL."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from django.contrib import messages
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from idadmin.accounts.roles import Role
from idadmin.config.stores import get_store
from idadmin.jobs.models import Job
from idadmin.repairs import references, service
from idadmin.stores import LaterWrites, NeedsKey, NeedsPlace, NothingToDo, Refused, Store, TimedOut, TooLarge
from idadmin.stores.registry import PARAMETERS
from idadmin.stores.types import CONTENT_FROM, NEEDS, REVERT, TO, Choice, Entry, Key, Plan, Repair, Request, Row, Undo
from idadmin.text.parse import read_choices, read_key
from idadmin.text.phrases import write_key
from idadmin.web import params
from idadmin.web.access import get_or_post
from idadmin.web.middleware import wants_fragment
from idadmin.web.render import links
from idadmin.web.views.repairs.approval_form import PreviewPage, Submission
from idadmin.web.views.repairs.journal_entry import get_entry

ALL, ONLY = "all", "only"
SHARED_ID = "That id would merge the others too. Type a different one, or first give the others ids of their own."


class Scope(NamedTuple):
    """What a typed id can be given to: all keys of a duplicate, or only one."""

    only: Key | None
    value: str
    is_chosen: bool


@dataclass(frozen=True, kw_only=True)
class PlanPage(PreviewPage):
    """A plan, or the refusal that came in its place with the ways forward."""

    asked: Request
    entry: Entry | None = None  # The repair that is to be undone.
    plan: Plan | None = None
    search: Job | None = None  # For the plan's references.
    refusal: Refused | TimedOut | None = None
    advice: str = ""  # For a plan that is too large or too slow, where this person cannot ask for more.
    keys: Sequence[Key] | None = ()  # Other keys to offer after a refusal. None: any, so the operator types one.
    will_follow = references.WILL_FOLLOW

    @property
    def needs(self) -> list[tuple[str, str]]:
        return [(need, NEEDS[need]) for need in self.plan.needs] if self.plan else []

    @property
    def choices(self) -> list[Choice]:
        """Those that leave something to choose, and the key of all but a revert, which keeps it."""
        choices = self.plan.choices if self.plan else ()
        return [each for each in choices if len(each.options) != 1 or (each.parameter == TO and not self.reverts)]

    @property
    def reverts(self) -> bool:
        return isinstance(self.asked, Repair) and self.asked.action == REVERT

    @property
    def takes_typed_key(self) -> bool:
        return self.keys is None or any(choice.takes_typed for choice in self.choices)

    @property
    def scopes(self) -> list[Scope]:
        """Where the keys may be different things, neither keeping them apart nor merging them is the default."""
        scopes = next((choice.scopes for choice in self.choices if choice.scopes), ())
        if not (scopes and self.plan and isinstance(self.asked, Repair)):
            return []
        whole, *parts = scopes
        address = self.asked.address
        is_open = "tenant" in self.plan.needs
        is_part = address in parts and (is_open or whole not in {each.address for each in self.plan.targets})
        return [
            Scope(None, f"{ALL} {write_key([whole])}", not (is_part or (is_open and self.plan.address == whole))),
            *(Scope((part,), f"{ONLY} {write_key([part])}", is_part and part == address) for part in parts),
        ]

    @property
    def other_choices(self) -> list[tuple[str, str]]:
        """What a typed id keeps after a refusal, when no form shows it."""
        kept = (
            {**self.asked.choices, "follow_writes": self.asked.follow_writes} if isinstance(self.asked, Repair) else {}
        )
        return [
            (name, write_key(value) if isinstance(value, tuple) else str(value))
            for name, value in kept.items()
            if value and name != TO.name and not self.plan
        ]

    @property
    def compared(self) -> list[tuple[Row, Row]]:
        """Each row whose content gives way, with the row whose content stays."""
        rows = [row for row in self.plan.summary.before if row.content] if self.plan else []
        kept = [row for row in rows if self.plan and row.key == self.plan.key(CONTENT_FROM)]
        return [(row, each) for each in kept for row in rows if row is not each]

    @property
    def way_forward(self) -> str:
        if isinstance(self.refusal, TooLarge | TimedOut):
            return "" if self.advice else "large"
        ways = {NothingToDo: "none needed", LaterWrites: "keep later", NeedsPlace: "place"}
        return next((way for error, way in ways.items() if isinstance(self.refusal, error)), "")


@get_or_post
def show_repair(request: HttpRequest, name: str) -> HttpResponse:
    store, asked = get_store(name), _read_repair(request)
    submission = Submission(request, store)
    if submission.applies:
        with submission.noting_failure():
            # Ticking "I have judged this" is the page's way of naming the key.
            judged = {TO.name: read_key(key)} if (key := request.POST.get("judged")) else {}
            return _apply(request, submission, store, replace(asked, choices={**asked.choices, **judged}))
    page = _preview(submission, PlanPage(store=store, asked=asked))
    if request.GET.get("scope", "").startswith(ONLY) and page.plan and _takes_others(page.plan, asked.address):
        page = PlanPage(store=store, asked=asked, refusal=NeedsKey(SHARED_ID), keys=None)
        return _respond(request, submission, "repairs/repair.html", page)
    is_about_keys = isinstance(page.refusal, NeedsKey | NothingToDo) or (
        isinstance(page.refusal, Refused) and asked.key(TO)
    )
    if is_about_keys and not page.reverts:
        page = replace(page, keys=store.possible_keys(asked.address))
    return _respond(request, submission, "repairs/repair.html", page)


@get_or_post
def show_undo(request: HttpRequest, name: str, id: str) -> HttpResponse:
    store = get_store(name)
    entry, submission = get_entry(store, id), Submission(request, store)
    asked = Undo(entry.id, "keep_later" in request.GET, large="large" in request.GET)
    if submission.applies:
        with submission.noting_failure():
            return _apply(request, submission, store, asked)
    page = _preview(submission, PlanPage(store=store, asked=asked, entry=entry))
    return _respond(request, submission, "repairs/undo.html", page)


def _read_repair(request: HttpRequest) -> Repair:
    given = {name: value for name, value in request.GET.items() if value or name not in (TO.name, CONTENT_FROM.name)}
    choices = read_choices(PARAMETERS, given)
    if typed := params.text(request, "typed", "id").strip():
        choices[TO.name] = (typed,)
    place, action = (params.text(request, name) or None for name in ("place", "action"))
    address = params.address(request)
    extent, _, scope = params.token(request, "scope").partition(" ")
    if typed and scope:
        address = read_key(scope)[0]
        if extent == ONLY:  # It takes its own content along.
            choices.pop(CONTENT_FROM.name, None)
    return Repair(address, place, choices, action, "large" in request.GET, "follow_writes" in request.GET)


def _takes_others(plan: Plan, address: str) -> bool:
    others = {scope for choice in plan.choices for scope in choice.scopes} - {address}
    return any(row.address in others for row in plan.summary.before)


def _preview(submission: Submission, page: PlanPage) -> PlanPage:
    try:
        plan, search, job = service.preview(submission.actor, page.store, page.asked)
    except (TooLarge, TimedOut) as refusal:
        if submission.actor.role == Role.VIEWER:
            return replace(
                page, refusal=refusal, advice="Only an operator can preview it as large. Send one this page."
            )
        command = "repair --large" if isinstance(page.asked, Repair) else "undo"
        return replace(page, refusal=refusal, advice=f"`idadmin {command}` waits for up to an hour." * page.asked.large)
    except Refused as refusal:
        return replace(page, refusal=refusal)
    signoff = submission.signoff(plan.id, plan.summary.sentence, plan.action.capitalize(), page.asked)
    return replace(page, plan=plan, search=job, searching=bool(job and not search), signoff=signoff)


def _respond(request: HttpRequest, submission: Submission, template: str, page: PlanPage) -> HttpResponse:
    response = submission.respond(template, page)
    if isinstance(page.refusal, TimedOut) and not wants_fragment(request):  # htmx would not show an error's body.
        response.status_code = 503
    return response


def _apply(request: HttpRequest, submission: Submission, store: Store, asked: Request) -> HttpResponse:
    outcome = service.apply(submission.actor, store, asked, submission.consent)
    if outcome.repeated:
        messages.info(request, "This plan had been applied already. Nothing ran a second time.")
    if outcome.entry.old_ids:
        with suppress(DatabaseError):  # The entry's page then offers the search.
            references.follow_after(submission.actor, store, outcome.entry)
    if outcome.unchecked:
        messages.warning(request, f"It was applied, but its address could not be checked. {outcome.unchecked}")
    return redirect(links.entry_url(store.name, outcome.entry.id))
