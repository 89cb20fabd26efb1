"""Short ways to prepare, run and undo a batch."""

from idadmin.config.stores import get_store
from idadmin.findings.inbox import Selection
from idadmin.jobs.running import Run
from idadmin.repairs.approvals import Consent
from idadmin.repairs.batch import prepare, undo
from idadmin.repairs.batch import run as batch_run
from idadmin.repairs.batch.terms import Terms
from tests.support.incidents import audit
from tests.support.repairs import operator

# Each repair or undo lingers, and then notes how many have a turn.
COUNTING_TURNS = """
    CREATE TABLE counted (turns bigint);
    CREATE FUNCTION count_turns() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        PERFORM pg_sleep(0.1);
        INSERT INTO counted SELECT count(*) FROM pg_locks JOIN pg_database d ON d.oid = database
        WHERE classid = 1768186212 AND granted AND datname = current_database();
        RETURN NULL;
    END $$;
    CREATE TRIGGER count_turns AFTER INSERT ON idadmin_journal.entries FOR EACH ROW EXECUTE FUNCTION count_turns()
"""


def batch_of(actor, store, selection, accept=(), **options):
    return prepare.prepare(actor, get_store(store), Terms(selection, tuple(accept), **options))


def prepared(store, **options):
    audit(store)
    return batch_of(operator(), store.name, Selection(), **options)


def start(store, batch, rate=None):
    return batch_run.start(operator(), store, batch, Consent(batch.id, "why"), rate, here=True)


def run(store, batch, watcher=None, rate=None):
    return Run(start(store, batch, rate), watcher).execute(batch_run.run_batch)


def run_undo(store, batch, keep_later=False, watcher=None):
    plan = undo.preview(store, batch.id, keep_later)
    job = undo.start(operator(), store, plan, Consent(plan.id, "why"), here=True)
    return Run(job, watcher).execute(undo.run_batch_undo)
