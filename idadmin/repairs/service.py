"""The one way to a store's engine, for pages, commands, batches and the worker. It checks role and approval."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from django.db import DatabaseError

from idadmin.accounts.roles import Actor, Role
from idadmin.identity.digest import digest_id
from idadmin.jobs.models import Job
from idadmin.jobs.running import Watcher
from idadmin.repairs import after_commit, approvals, references, shared_search
from idadmin.repairs.approvals import Consent
from idadmin.repairs.references import Search
from idadmin.stores import PAGE_SECONDS, NeedsJudgement, Refused, Store, StoreError
from idadmin.stores.types import NEEDS, TO, Applied, Entry, Fault, Plan, Pruning, Repair, Request, Signature

LARGE_PAGE_SECONDS = 300


class Preview(NamedTuple):
    plan: Plan
    search: Search | None = None  # The search for its references, once that has finished.
    job: Job | None = None  # The job that runs the search, if it was left to one.


@dataclass(frozen=True)
class Outcome:
    entry: Entry
    repeated: bool = False  # The plan had been applied before, and nothing ran now.
    remaining: tuple[Fault, ...] = ()  # What the rules see at the address afterwards.
    unchecked: str = ""  # Why they could not look, or why what they saw was not recorded.


def preview(actor: Actor, store: Store, request: Request, report: Watcher | None = None) -> Preview:
    """Plan a repair or an undo with its references.

    A command gives `report`, and waits for the plan and the search. A page has a time limit, and a job searches.
    """
    if actor.role == Role.VIEWER:
        request = replace(request, large=False)
    seconds = None if report else LARGE_PAGE_SECONDS if request.large else PAGE_SECONDS
    plan = store.engine.preview(request, seconds)
    if not (ids := _sought(actor, request, plan)):
        return Preview(plan)
    job = None if report else shared_search.join(actor, store.name, ids, plan.last_entry)
    search = Search.run(store, ids, report) if report else references.found_by(store, job, ids)
    if search and search.of():
        plan = store.engine.preview(replace(request, references=search.of()), seconds)
    return Preview(plan, search, job)


def plan_id(store: Store, request: Request) -> str:
    """Return the id of the request's plan without its references. It changes when the node does."""
    return store.engine.preview(request, LARGE_PAGE_SECONDS if request.large else PAGE_SECONDS).id


def apply(actor: Actor, store: Store, request: Request, consent: Consent, search: Search | None = None) -> Outcome:
    """Apply a previewed plan, with the given search or else its job's. Only Unavailable leaves the outcome open."""
    actor.require_operator()
    if earlier := store.journal.entry(consent.subject):
        earlier.check_repeat(request)
        return _settle(store, Applied(earlier, None))
    signature = authorize(actor, store, consent)
    if search := search or _finished_search(store, request):
        search.catch_up()
        request = replace(request, references=search.of())

    def check(plan: Plan) -> None:
        if isinstance(request, Repair) and plan.needs and request.key(TO) is None:
            meanings = " ".join(NEEDS[need] for need in plan.needs)
            raise NeedsJudgement(f"This repair is not safe ({', '.join(plan.needs)}), so confirm its key. {meanings}")
        if not set(plan.references.searched) <= set(search.ids if search else ()):
            raise Refused("The search for references has not finished. Preview it again.")

    return _settle(store, store.engine.apply(request, consent.subject, signature, check))


def authorize(actor: Actor, store: Store, consent: Consent, batch: str | None = None) -> Signature:
    """Check role, approval and store. A batch's job keeps the signature, and applies each of its items with it."""
    signature = approvals.sign(actor, store.config, consent, batch)
    require_ready(store)
    return signature


def preview_item(store: Store, request: Repair, seconds: float | None = PAGE_SECONDS) -> Plan:
    """Plan one item of a batch, in any thread. Its references are searched for when the batch runs."""
    return store.engine.preview(request, seconds)


def apply_item(
    store: Store,
    request: Request,
    signature: Signature,
    check: Callable[[Plan], None] = lambda plan: None,
    addresses: Collection[str] = (),
) -> Entry:
    """Apply one item of an authorized batch. This touches only the store, so any thread may call it."""
    entry = store.engine.apply(request, None, signature, check, addresses).entry
    after_commit.announce(store.name, entry)
    return entry


def require_ready(store: Store) -> None:
    store.engine.require_ready()


def enable(actor: Actor, store: Store) -> bool:
    """Create the store's journal. Return False if it was there."""
    actor.require_operator()
    return store.engine.enable()


def prune(actor: Actor, store: Store, before: datetime, sentence: str, reason: str) -> Pruning:
    """Remove old images. No page previews this, so where it needs an approval, this asks for one."""
    consent = Consent(digest_id("prune", store.name, before.isoformat(), sentence), reason)
    if store.config.approval:
        ending = approvals.ending_of(consent.subject)
        approvals.ask(actor, store.name, consent, f"{sentence} {ending}".strip(), url="")
        if ending:
            raise Refused(f"{ending} It has now been asked for again.")
    pruned = store.engine.prune(before, authorize(actor, store, consent))
    approvals.close(consent.subject)
    return pruned


def _sought(actor: Actor, request: Request, plan: Plan) -> list[str]:
    """Only applying needs the mentions of a new id, so no id that a viewer makes up is searched for."""
    is_made_up = actor.role == Role.VIEWER and isinstance(request, Repair) and request.key(TO)
    return [id for id in plan.references.searched if not (is_made_up and (id,) == plan.key())]


def _finished_search(store: Store, request: Request) -> Search | None:
    with suppress(Refused):  # Applying refuses it too, or finds that a second click has just applied it.
        if store.has_references:
            plan = store.engine.preview(request)
            if ids := plan.references.searched:
                return references.found_by(store, shared_search.latest(store.name, ids, plan.last_entry), ids)
    return None


def _settle(store: Store, applied: Applied) -> Outcome:
    """Bring idadmin's own state up to date. The store has committed, and no failure here may hide that."""
    entry, plan = applied
    outcome = Outcome(entry, repeated=plan is None)
    if plan:
        after_commit.announce(store.name, entry)
    try:
        approvals.close(entry.id)
        faults = (
            after_commit.after_repair(store, plan, entry)
            if entry.is_repair
            else after_commit.after_undo(store, [entry])
        )
    except StoreError as error:
        return replace(outcome, unchecked=str(error))
    except DatabaseError as error:
        return replace(outcome, unchecked=after_commit.state_failure(error))
    return replace(outcome, remaining=tuple(faults))
