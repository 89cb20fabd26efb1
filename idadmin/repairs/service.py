"""The one way to a store's engine, for pages, commands, batches and the worker. It checks role and approval."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from django.db import DatabaseError

from idadmin.accounts.roles import Actor
from idadmin.identity.digest import digest_id
from idadmin.jobs.models import Job
from idadmin.jobs.running import Watcher
from idadmin.repairs import after_commit, approvals, references
from idadmin.repairs.approvals import Consent
from idadmin.repairs.references import Search
from idadmin.stores import NeedsJudgement, Refused, Store, StoreError
from idadmin.stores.types import NEEDS, TO, Applied, Entry, Fault, Plan, Pruning, Repair, Request, Signature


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
    """Plan a repair or an undo with its references. With `report` they are searched for now, and otherwise by a job."""
    plan = store.engine.preview(request)
    if not plan.references.searched:
        return Preview(plan)
    job = None if report else references.search_before(store.name, plan, actor.name)
    search = Search.run(store, plan.references.searched, report) if report else references.found_by(store, job)
    if search and search.of():
        plan = store.engine.preview(replace(request, references=search.of()))
    return Preview(plan, search, job)


def apply(actor: Actor, store: Store, request: Request, consent: Consent, search: Search | None = None) -> Outcome:
    """Apply a previewed plan, with the given search or else its job's. Only Unavailable leaves the outcome open."""
    actor.require_operator()
    if earlier := store.journal.entry(consent.subject):
        earlier.check_repeat(request)
        return _settle(store, Applied(earlier, None))
    signature = authorize(actor, store, consent)
    if search := search or references.found_by(store, references.latest_before(store.name, consent.subject)):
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
        approvals.ask(actor, store.name, consent, sentence, url="")
    pruned = store.engine.prune(before, authorize(actor, store, consent))
    approvals.close(consent.subject)
    return pruned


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
