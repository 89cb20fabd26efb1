"""`idadmin repair --all`"""

import typer

from idadmin.cli import options, output, plans
from idadmin.cli.audit import audit_here
from idadmin.cli.jobs import run_here
from idadmin.cli.output import say, section, show
from idadmin.content.phrases import counted, write_key
from idadmin.findings.inbox import Selection
from idadmin.jobs.models import Job
from idadmin.repairs import batch_run, batches
from idadmin.repairs.models import Batch, Item
from idadmin.stores.base import Store
from idadmin.stores.errors import BadInput, NotFound


def repair_all(
    store: Store,
    rules: list[str],
    prefix: str,
    limit: int | None,
    accept: list[str],
    rate: float | None,
    batch_id: str | None,
    reason: str | None,
) -> None:
    """Without a reason, only preview. The same command after a crash resumes its batch."""
    selection = Selection(store=(store.name,), rule=tuple(rules), prefix=prefix)
    complete = True
    if batch_id:
        batch = _previewed(store, batch_id)
    elif reason and (unfinished := batches.under_way(store.name, batches.describe(selection, accept, limit))):
        batch = unfinished
        say(f"Resuming {batch.id}, which has not ended.")
    else:
        complete = audit_here(store.name, _rules_to_audit(store, rules))
        batch = batches.prepare(store.name, selection, options.actor(), accept, limit)
    _show_batch(batch, with_items=not reason)
    went_well = True
    if not batches.unfinished(batch).exists():
        say("There is nothing to repair.")
    elif reason:
        job = batches.start(store, batch, options.actor(), reason, rate, here=True)
        went_well = _show_outcome(batch, run_here(job, batch_run.run_batch))
    else:
        say(f"Nothing was changed. To apply this list, add: --plan {batch.id} --apply --reason TEXT")
    raise typer.Exit(output.exit_status(complete=complete, clean=went_well))


def _previewed(store: Store, batch_id: str) -> Batch:
    if batch := Batch.objects.filter(id=batch_id, store=store.name).first():
        return batch
    raise NotFound(f"{store.name} has no batch {batch_id}. Preview one without --plan.")


def _rules_to_audit(store: Store, rules: list[str]) -> list[str]:
    """A warning is never safe, so by default a batch does not look for any."""
    repairable = [rule for rule in store.rules if rule.repair]
    if others := set(rules) - {rule.name for rule in repairable}:
        raise BadInput(f"{store.name} has no repair for {', '.join(sorted(others))}.")
    if not repairable:
        raise BadInput(f"idadmin does not repair a {store.kind} store.")
    return rules or [rule.name for rule in repairable if rule.severity == "error"]


def _show_batch(batch: Batch, with_items: bool) -> None:
    by_rule = batches.tally(batch, "rule")
    show(f"Batch {batch.id}: {counted(sum(by_rule.values()), 'repair')} in {batch.store} ({batch.selection})")
    section("Taken", (f"{count:,} {rule}" for rule, count in by_rule.items()))
    section("Left out", (f"{counted(count, 'finding')} ({why})" for why, count in batch.exceptions.items()))
    if with_items and by_rule:
        print()
        rows = (
            [item.place, item.address, write_key(item.target), write_key(item.content_from or item.target)]
            for item in batch.items.order_by("id").iterator()
        )
        output.table(["place", "address", "key kept", "content from"], rows)


def _show_outcome(batch: Batch, job: Job) -> bool:
    missed = batch.items.filter(outcome__in=[Item.Outcome.SKIPPED, Item.Outcome.FAILED]).order_by("id")
    section("Not repaired", (f"{item.address} ({item.outcome}): {item.message}" for item in missed))
    section("Broken again at once", (item.address for item in batches.regressed(batch)))
    left = batches.references_left(job)
    plans.show_references("Rows that still mention an old id", left, job.result.get("references_left"))
    section("Afterwards, with one node of each sort as the example", batches.aftercare(batch))
    print()
    show(", ".join(f"{count:,} {outcome}" for outcome, count in batches.tally(batch).items()) + ".")
    say(f"To take it back: idadmin undo {batch.store} {batch.id}")
    if job.status != Job.Status.DONE:
        say(f"{job.note} To resume: idadmin repair {batch.store} --all --plan {batch.id} --apply --reason TEXT")
    if job.status == Job.Status.FAILED:
        raise typer.Exit(output.COULD_NOT_RUN)
    return job.status == Job.Status.DONE and not missed and not batches.regressed(batch).exists()
