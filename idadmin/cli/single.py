"""Previews one repair or undo, applies it, and lets its references follow."""

import shlex
from dataclasses import replace

import typer
from django.db import DatabaseError

from idadmin.cli import options, output, plans
from idadmin.cli.jobs import progress_bar, run_here
from idadmin.cli.output import say, show
from idadmin.repairs import after_commit, references, service
from idadmin.repairs.references import Leftovers, Search
from idadmin.stores.base import Store
from idadmin.stores.errors import StoreError
from idadmin.stores.types.journal import Entry
from idadmin.stores.types.plans import Plan, Repair, Request
from idadmin.text.phrases import instant, write_key


def preview_and_apply(store: Store, request: Request, plan: Plan, plan_id: str | None, reason: str | None) -> None:
    """`plan` is the request's preview without references. Without a reason, nothing is applied."""
    search = None
    if plan.searched:
        plan_id = plan_id or (plan.id if reason else None)  # The search must be for the plan that is applied.
        with progress_bar() as report:
            search = Search.run(store, plan.searched, report)
        plan = store.engine.preview(replace(request, references=search.of()))
    plans.show_plan(plan, with_sql=not reason)
    lacks_key = isinstance(request, Repair) and plan.needs and not request.to
    plans.end_preview(plan.id, plan_id, reason, f"--to {shlex.quote(write_key(plan.target or ()))} " * bool(lacks_key))
    if reason:
        apply(store, request, plan.id, reason, search)


def apply(store: Store, request: Request, plan_id: str, reason: str, search: Search | None = None) -> None:
    outcome = service.apply(store, request, plan_id, options.actor(), reason, search=search)
    entry = outcome.entry
    print()
    if outcome.repeated:
        show(f"{entry.id} was applied already, by {entry.by} at {instant(entry.at)}. It did not run again.")
    else:
        show(f"Applied {entry.id}." + f" To take it back: idadmin undo {store.name} {entry.id}" * entry.is_repair)
    for fault in outcome.remaining:
        say(f"A check of the address now finds {fault.rule.name} at {fault.address}.")
    if outcome.unchecked:
        say(f"The address could not be checked afterwards. {outcome.unchecked}")
    if entry.sought and store.config.writable:
        left = _follow(store, entry)
        raise typer.Exit(output.exit_status(complete=left is not None, clean=not (left and left.dangling)))


def _follow(store: Store, entry: Entry) -> Leftovers | None:
    try:
        job = run_here(references.follow_after(store.name, entry, options.actor(), here=True), references.run_search)
        left, cause = Leftovers.of(job), job.note
    except DatabaseError as error:
        left, cause = None, after_commit.state_failure(error)
    except StoreError as error:
        left, cause = None, str(error)
    if left:
        plans.show_leftovers(left)
    else:
        say(f"It stands, but references may dangle. {cause} To search again, repeat this with --plan {entry.id}")
    return left
