"""`idadmin undo`"""

from typing import Annotated

import typer

from idadmin.cli import options, output, plans, results, single
from idadmin.cli.batch import reporting_the_journal
from idadmin.cli.jobs import finished, run_here
from idadmin.config.stores import get_store
from idadmin.jobs.models import Job
from idadmin.repairs.approvals import Consent
from idadmin.repairs.batch import undo as batch_undo
from idadmin.repairs.references import WILL_FOLLOW, Leftovers
from idadmin.stores import LaterWrites, Store
from idadmin.stores.types import Undo
from idadmin.text.phrases import counted


@results.formatted
def undo(
    name: options.StoreName,
    id: Annotated[str, typer.Argument(metavar="ID", help="A repair or a batch.")],
    keep_later: Annotated[bool, typer.Option("--keep-later", help="Undo despite later writes, and keep them.")] = False,
    plan: options.PlanId = None,
    apply: options.Apply = False,
    reason: options.Reason = "",
) -> None:
    """Preview or apply the undo of a repair or a batch."""
    options.check_reason(apply, reason)
    store, id = get_store(name), options.typed_id(id)
    undo_it = _undo_batch if id.startswith("batch-") else _undo_repair
    undo_it(store, Undo(id, keep_later), plan and options.typed_id(plan), reason if apply else None)


def _undo_repair(store: Store, request: Undo, plan_id: str | None, reason: str | None) -> None:
    if plan_id and reason and store.journal.entry(plan_id):
        single.apply(store, request, Consent(plan_id, reason))
    else:
        single.show_and_apply(store, request, single.preview(store, request), plan_id, reason)


def _undo_batch(store: Store, request: Undo, plan_id: str | None, reason: str | None) -> None:
    results.refuse_sql()
    plan = batch_undo.preview(store, request.entry, request.keep_later)
    repairs = [{"entry": each.id, "action": each.action, "address": each.address} for each in plan.entries]
    fields = {"id": plan.id, "batch": plan.batch, "sentence": plan.sentence, "repairs": repairs}
    results.record(undo=fields | {"undone": 0, "refused": []})
    output.show(f"Plan {plan.id}: {plan.sentence}")
    if not reason:
        print()
        output.table(["repair", "action", "address"], ([each.id, each.action, each.address] for each in plan.entries))
        output.section("Later references", [WILL_FOLLOW] if store.has_references else [])
    plans.end_preview(plan.id, plan_id, reason)
    if not reason:
        return
    with reporting_the_journal(store, plan.batch):
        job = batch_undo.start(options.actor(), store, plan, Consent(plan.id, reason), here=True)
        job = run_here(job, batch_undo.run_batch_undo)
    refused, left = job.result.get("refused", []), Leftovers.of(job)
    results.record_job(job, undo=fields | {"undone": job.result.get("undone", 0), "refused": refused})
    if left:
        plans.show_leftovers(left)
    output.section("Not undone", (f"{each['entry']} {each['address']}: {each['message']}" for each in refused))
    print()
    output.show(f"Undid {counted(job.result.get('undone', 0), 'repair')}; {len(refused):,} refused.")
    if refused and not request.keep_later:
        output.say(output.HINTS[LaterWrites])
    if store.has_references and job.status != Job.Status.DONE:
        output.say("References may dangle until the same command has run to its end.")
    finished(job)
    raise typer.Exit(output.REFUSED if refused or (left and left.dangling) else 0)
