"""The journal says what was repaired, whatever idadmin's own state holds."""

from contextlib import contextmanager

import pytest
from django.db import OperationalError, connection

from idadmin.jobs.models import Job
from idadmin.repairs.batch import outcomes
from idadmin.repairs.models import Batch
from idadmin.stores.errors import Refused, Rejected
from idadmin.stores.types.plans import Repair, Undo
from tests.repairs.helpers import prepared, run, run_undo
from tests.support.incidents import AGENT, audit, duplicate, legacy, repair, statuses, undo
from tests.support.reading import visit
from tests.support.repairs import apply_plan, repair_of


def lose(db, store, entries):
    """Leave the store as a failover does that has lost these commits."""
    ids = [entry.id for entry in entries] + [undo(store, entry).entry.id for entry in entries]
    db.sql("DELETE FROM idadmin_journal.entries WHERE id = ANY (%s)", [ids])
    for table in ("addresses", "moves", "images"):
        db.sql(f"DELETE FROM idadmin_journal.{table} WHERE entry = ANY (%s)", [ids])


@contextmanager
def full_disk():
    def refuse_writes(execute, sql, *arguments):
        if sql.startswith(("INSERT", "UPDATE", "DELETE")):
            raise OperationalError("database or disk is full")
        return execute(sql, *arguments)

    with connection.execute_wrapper(refuse_writes):
        yield


def test_an_undone_batch_that_the_state_never_knew_is_repaired_afresh(portal, mesh_db):
    for name in "abc":
        duplicate(mesh_db, name)
    first = prepared(portal)
    run(portal, first)
    run_undo(portal, first)
    Batch.objects.all().delete()
    Job.objects.all().delete()
    second = prepared(portal)
    run(portal, second)
    assert (second.id != first.id, second.tally()) == (True, {"repaired": 3})
    assert mesh_db.sql("SELECT count(*) FROM provider.mesh_nodes") == [(3,)]


@pytest.mark.parametrize("page", ["/repairs/", "/repairs/batches/{}/"])
def test_repairs_that_a_failover_lost_are_pending_again_and_can_be_resumed(portal, mesh_db, operator, page):
    for name in "abc":
        duplicate(mesh_db, name)
    batch = prepared(portal)
    run(portal, batch)
    lose(mesh_db, portal, portal.journal.entries(limit=2))
    batch.items.update(outcome="repaired")
    visit(operator, page.format(batch.id))
    assert batch.tally() == {"pending": 2, "repaired": 1}
    assert sorted(statuses().values()) == ["open", "open", "resolved"]
    run(portal, batch)
    assert (batch.tally(), set(statuses().values())) == ({"repaired": 3}, {"resolved"})


def test_an_undo_that_a_failover_lost_leaves_its_repair_standing(portal, mesh_db):
    duplicate(mesh_db)
    batch = prepared(portal)
    run(portal, batch)
    batch.items.update(outcome="undone")
    outcomes.sync(portal, batch)
    assert batch.tally() == {"repaired": 1}


def test_an_applied_plan_answers_only_its_own_request(portal, mesh_db):
    one, other = duplicate(mesh_db, "a"), duplicate(mesh_db, "b")
    entry, before = repair(portal, one).entry, mesh_db.checksums()
    assert apply_plan(portal, repair_of(one, entry.place, to=tuple(entry.target)), entry.id, "tester", "why").repeated
    for request in (repair_of(other), repair_of(one, "acme.mesh_nodes"), repair_of(one, to=("", one)), Undo(entry.id)):
        with pytest.raises(Refused, match="not what you ask for"):
            apply_plan(portal, request, entry.id, "tester", "why")
    assert mesh_db.checksums() == before


def test_a_repeat_is_known_by_the_address_and_key_as_they_were_typed(memql, memql_db):
    legacy(memql_db), legacy(memql_db, prefix="_system", at="2025-02-01T00:00Z")
    entry = repair(memql, f"{AGENT}:a1", to=("a2",)).entry
    assert apply_plan(memql, repair_of(f"{AGENT}:a1", to=("a2",)), entry.id, "tester", "why").repeated


def test_a_state_that_fails_after_the_commit_does_not_hide_the_repair(portal, mesh_db):
    request = Repair(duplicate(mesh_db))
    audit(portal)
    plan = portal.engine.preview(request)
    with full_disk():
        outcome = apply_plan(portal, request, plan.id, "tester", "why")
    assert (outcome.entry.id, "disk is full" in outcome.unchecked) == (plan.id, True)
    assert apply_plan(portal, request, plan.id, "tester", "why").repeated
    assert statuses() == {request.address: "resolved"}


@pytest.mark.parametrize(
    "constraint", ["CHECK (version < 100)", "UNIQUE (version)", "FOREIGN KEY (version) REFERENCES allowed"]
)
def test_a_constraint_is_not_tried_again(portal, mesh_db, constraint):
    path = duplicate(mesh_db)
    mesh_db.save("Provider", "other", 1002, {})
    mesh_db.sql("CREATE TABLE allowed (version bigint PRIMARY KEY); INSERT INTO allowed VALUES (1), (2)")
    mesh_db.sql(f"ALTER TABLE provider.mesh_nodes ADD {constraint} {'NOT VALID' * ('UNIQUE' not in constraint)}")
    before = mesh_db.checksums()
    with pytest.raises(Rejected, match="will not help"):
        repair(portal, path)
    assert mesh_db.checksums() == before
