"""Short ways to prepare, run and undo a batch."""

from idadmin.findings.inbox import Selection
from idadmin.jobs.running import Run
from idadmin.repairs.approvals import Consent
from idadmin.repairs.batch import prepare, undo
from idadmin.repairs.batch import run as batch_run
from tests.support.incidents import audit
from tests.support.repairs import operator


def prepared(store, **options):
    audit(store)
    return prepare.prepare(operator(), store.name, Selection(), **options)


def start(store, batch, rate=None):
    return batch_run.start(operator(), store, batch, Consent(batch.id, "why"), rate, here=True)


def run(store, batch, watcher=None, rate=None):
    return Run(start(store, batch, rate), watcher).execute(batch_run.run_batch)


def run_undo(store, batch, keep_later=False):
    plan = undo.preview(store, batch.id, keep_later)
    job = undo.start(operator(), store, plan, Consent(plan.id, "why"), here=True)
    return Run(job).execute(undo.run_batch_undo)
