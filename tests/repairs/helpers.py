"""Short ways to prepare, run and undo a batch."""

from idadmin.findings.inbox import Selection
from idadmin.jobs.running import Run
from idadmin.repairs.batch import prepare, undo
from idadmin.repairs.batch import run as batch_run
from tests.support.incidents import audit


def prepared(store, **options):
    audit(store)
    return prepare.prepare(store.name, Selection(), "tester", **options)


def run(store, batch, watcher=None, rate=None):
    return Run(prepare.start(store, batch, "tester", "why", rate, here=True), watcher).execute(batch_run.run_batch)


def run_undo(store, batch, keep_later=False):
    job = undo.start(store, undo.preview(store, batch.id, keep_later), "tester", "why", here=True)
    return Run(job).execute(undo.run_batch_undo)
