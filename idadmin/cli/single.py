"""Previews one repair or undo, applies it, and lets its references follow."""

import shlex
from dataclasses import replace

import typer
from django.db import DatabaseError

from idadmin.cli import options, output, plans, results
from idadmin.cli.jobs import progress_bar, run_here
from idadmin.cli.output import say, show
from idadmin.repairs import after_commit, references, service
from idadmin.repairs.approvals import Consent
from idadmin.repairs.service import Preview
from idadmin.stores import NeedsJudgement, Store, StoreError
from idadmin.stores.types import TO, Entry, Repair, Request
from idadmin.text.phrases import instant, write_key


def preview(store: Store, request: Request) -> Preview:
    with progress_bar() as report:
        return service.preview(options.actor(), store, request, report)


def show_and_apply(
    store: Store,
    request: Request,
    previewed: Preview,
    plan_id: str | None,
    reason: str | None,
    accepted: list[str] | None = None,
) -> None:
    """Without a reason, nothing is applied. A command that has no `--to` confirms a plan by the needs it `accepted`."""
    plan = previewed.plan
    plans.show_plan(plan)
    lacking = ""
    if isinstance(request, Repair) and plan.needs and not request.key(TO):
        lacking = f"--to {shlex.quote(write_key(plan.key() or ()))} "
        if accepted is not None:
            lacking = "".join(f"--accept {need} " for need in plan.needs if need not in accepted)
            if lacking and reason:
                raise NeedsJudgement(
                    f"This needs your decision, so nothing was applied. To go ahead, add: {lacking.strip()}"
                )
            request = replace(request, choices={**request.choices, TO.name: plan.key() or ()})
    plans.end_preview(plan.id, plan_id, reason, lacking)
    if reason:
        apply(store, request, Consent(plan.id, reason), previewed.search)


def apply(store: Store, request: Request, consent: Consent, search: references.Search | None = None) -> None:
    outcome = service.apply(options.actor(), store, request, consent, search)
    entry = outcome.entry
    faults = [{"rule": fault.rule.name, "address": fault.address} for fault in outcome.remaining]
    check = {"faults": faults, "unchecked": outcome.unchecked or None}
    results.record(status="unchanged" if outcome.repeated else "applied", entry=results.of_entry(entry), check=check)
    print()
    if outcome.repeated:
        show(f"{entry.id} was applied already, by {entry.by} at {instant(entry.at)}. It did not run again.")
    else:
        show(f"Applied {entry.id}." + f" To take it back: idadmin undo {store.name} {entry.id}" * entry.is_repair)
    for fault in outcome.remaining:
        say(f"A check of the address now finds {fault.rule.name} at {fault.address}.")
    if outcome.unchecked:
        say(f"The address could not be checked afterwards. {outcome.unchecked}")
    if entry.old_ids and store.config.writable:
        left = _follow(store, entry)
        raise typer.Exit(output.exit_status(complete=left is not None, clean=not (left and left.dangling)))


def _follow(store: Store, entry: Entry) -> references.Leftovers | None:
    try:
        job = run_here(references.follow_after(options.actor(), store, entry, here=True), references.run_search)
        left, cause = references.Leftovers.of(job), job.note
    except DatabaseError as error:
        left, cause = None, after_commit.state_failure(error)
    except StoreError as error:
        left, cause = None, str(error)
    if left:
        plans.show_leftovers(left)
    else:
        results.record(message=f"References may dangle. {cause}")
        say(f"It stands, but references may dangle. {cause} To search again, repeat this with --plan {entry.id}")
    return left
