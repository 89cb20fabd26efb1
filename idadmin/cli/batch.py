"""`idadmin repair --all`"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

import typer
from django.db import DatabaseError

from idadmin.cli import options, output, plans, results
from idadmin.cli.audit import audit_here
from idadmin.cli.batch_preview import show_batch
from idadmin.cli.jobs import run_here
from idadmin.cli.output import say, section, show
from idadmin.jobs.models import Job
from idadmin.repairs import after_commit, approvals
from idadmin.repairs.approvals import Consent
from idadmin.repairs.batch import outcomes, prepare, run
from idadmin.repairs.batch.terms import NEWEST, Terms
from idadmin.repairs.models import BATCH_JOB, Batch
from idadmin.repairs.references import Leftovers
from idadmin.stores import BadInput, NotFound, Refused, Store, StoreError

INCOMPLETE = "Not everything could be read, so the batch may lack some nodes."
TIME = re.compile(r"\d{4}-\d\d-\d\d [\d:.]+ UTC")


def repair_all(store: Store, terms: Terms, rate: float | None, batch_id: str | None, reason: str | None) -> None:
    """Without a reason, only preview. The same command after a crash resumes its batch."""
    results.refuse_sql()
    complete = True
    if not (batch := earlier_batch(store, batch_id, terms.words, applies=bool(reason))):
        complete = audit_here(store.name, _rules_to_audit(store, list(terms.selection.rule)))
        batch = prepare.prepare(options.actor(), store, terms)
    if terms.follow_writes and not batch.follow_writes:
        raise BadInput(f"{batch.id} was previewed without --follow-writes. Preview a batch with it.")
    previewed = (batch.terms and Terms.from_json(batch.terms).content_from) or NEWEST
    if terms.content_from not in ("", previewed):
        raise BadInput(f"{batch.id} was previewed without --content-from {terms.content_from}. Preview one with it.")
    show_and_run(store, batch, reason, rate, complete)


def show_and_run(store: Store, batch: Batch, reason: str | None, rate: float | None, complete: bool = True) -> NoReturn:
    """Preview a batch of any action, and with a reason run it. It is not `complete` if its selection missed a place."""
    if not batch.is_busy():
        outcomes.sync(store, batch)
    show_batch(store, batch, in_full=not reason)
    results.record(batch=lambda: results.of_batch(batch), message=None if complete else INCOMPLETE)
    went_well = True
    if not batch.has_work_left():
        results.record(status="unchanged")
        say(f"There is nothing to repair. {_tally(batch)}".strip())
    elif reason:
        if rate is None and (rate := approvals.kept_rate(batch)):
            say(f"It keeps its rate of at most {rate:g} a second.")
        job = run.start(options.actor(), store, batch, Consent(batch.id, reason), rate, here=True)
        with reporting_the_journal(store, batch.id):
            went_well = _show_outcome(store, batch, run_here(job, run.run_batch))
    else:
        results.record(status="previewed")
        say(f"Nothing was changed. To apply this list, add: --plan {batch.id} --apply --reason TEXT")
    raise typer.Exit(output.exit_status(complete=complete, clean=went_well))


@contextmanager
def reporting_the_journal(store: Store, batch_id: str) -> Iterator[None]:
    """If idadmin's own state fails in mid-batch, say from the journal what was done."""
    try:
        yield
    except DatabaseError as error:
        results.record(status="failed", message=after_commit.state_failure(error))
        say(after_commit.state_failure(error))
        show(_journaled(store, batch_id))
        say(f"To go on, run it again with --plan {batch_id}. To take it back: idadmin undo {store.name} {batch_id}")
        raise typer.Exit(output.COULD_NOT_RUN) from None


def _journaled(store: Store, batch_id: str) -> str:
    standing, undone = store.journal.batch_counts([batch_id])[batch_id]
    return f"The journal has {standing:,} repaired and {undone:,} undone for {batch_id}."


def _tally(batch: Batch) -> str:
    counts = batch.tally()
    return ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items()) + "." * bool(counts)


def earlier_batch(store: Store, batch_id: str | None, selection: str, applies: bool) -> Batch | None:
    """Return the batch that was named, or else the one of this selection that a crash has left unfinished."""
    if batch_id:
        if batch := Batch.objects.filter(id=batch_id, store=store.name).first():
            return batch
        raise NotFound(f"{store.name} has no batch {batch_id}. Preview one without --plan.")
    waiting = Job.objects.filter(kind=BATCH_JOB, store=store.name, status__in=Job.OPEN).values("subject")
    unfinished = list(Batch.objects.filter(id__in=waiting)) if applies else []
    if batch := next((each for each in unfinished if each.selection == selection), None):
        say(f"Resuming {batch.id}, which has not ended.")
        return batch
    if batch := next((each for each in unfinished if TIME.sub("", each.selection) == TIME.sub("", selection)), None):
        raise Refused(
            f"{batch.id} has not ended, and differs only in its time ({batch.selection}). An age such as 2h means a "
            f"later time now. To go on with that batch, add --plan {batch.id}. For a new one, preview it first."
        )
    return None


def _rules_to_audit(store: Store, rules: list[str]) -> list[str]:
    """A batch takes a warning only if its rule is named, so by default it looks for none."""
    repairable = [rule for rule in store.rules if rule.repair]
    if others := set(rules) - {rule.name for rule in repairable}:
        raise BadInput(f"{store.name} has no repair for {', '.join(sorted(others))}.")
    if not repairable:
        raise BadInput(f"idadmin does not repair a {store.kind} store.")
    return rules or [rule.name for rule in repairable if rule.severity == "error"]


def _show_outcome(store: Store, batch: Batch, job: Job) -> bool:
    results.record_job(job, batch=lambda: results.of_batch(batch))
    if left := Leftovers.of(job):
        plans.show_leftovers(left)
    missed = batch.items.exclude(message="").order_by("id")
    section("Not repaired", (f"{item.address} ({item.outcome}): {item.message}" for item in missed))
    section("Broken again at once", (item.address for item in batch.regressed()))
    with suppress(StoreError):  # If the store is gone, the job's note says so.
        section("Afterwards, with one node of each sort as the example", outcomes.follow_up(store, batch))
        if job.status == Job.Status.FAILED:
            section("In the store", [_journaled(store, batch.id)])
    print()
    show(_tally(batch))
    say(f"To write it up: idadmin report {batch.store} {batch.id}")
    say(f"To take it back: idadmin undo {batch.store} {batch.id}")
    if store.has_references and job.status != Job.Status.DONE:
        say("References may dangle until the batch has run to its end.")
    if batch.has_work_left():
        resume = f"To resume: idadmin repair {batch.store} --all --plan {batch.id} --apply --reason TEXT"
        say(f"{job.note} {resume}".strip())
    if job.status == Job.Status.FAILED:
        raise typer.Exit(output.COULD_NOT_RUN)
    return not (batch.has_work_left() or missed or batch.regressed().exists() or (left and left.dangling))
