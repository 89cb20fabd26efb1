import pytest
from django.utils import timezone

from idadmin.findings.inbox import Selection
from idadmin.jobs.running import Run
from idadmin.repairs import approvals, service
from idadmin.repairs.batch import prepare, run
from idadmin.repairs.batch import undo as batch_undo
from idadmin.repairs.models import APPROVAL_LIFE, Approval
from idadmin.stores.errors import Refused
from idadmin.stores.types.plans import Repair, Stale
from tests.support.incidents import audit, duplicate, repair, stray, undo


@pytest.fixture
def guarded(transactional_db, add_store, mesh_db):
    return add_store("portal", mesh_db, approval=True)


def approved(subject):
    approvals.ask("portal", subject, "Merge it.", "/", "first", "why")
    approvals.approve(subject, "second")
    return subject


def test_a_repair_and_its_undo_each_need_an_approval(guarded, mesh_db):
    path = duplicate(mesh_db)
    before = mesh_db.checksums()
    with pytest.raises(Refused, match="another operator has to approve"):
        repair(guarded, path)
    assert mesh_db.checksums() == before
    approved(guarded.engine.preview(Repair(path)).id)
    entry = repair(guarded, path, by="first").entry
    assert (entry.by, entry.approved_by, entry.override) == ("first", "second", False)
    with pytest.raises(Refused, match="another operator has to approve"):
        undo(guarded, entry)


def test_asking_is_not_enough_and_nobody_approves_their_own(guarded, mesh_db):
    path = duplicate(mesh_db)
    plan = guarded.engine.preview(Repair(path))
    approvals.ask("portal", plan.id, plan.sentence, "/", "first", "why")
    with pytest.raises(Refused, match="Nobody approves their own"):
        approvals.approve(plan.id, "First")
    with pytest.raises(Refused, match="has to approve"):
        repair(guarded, path, by="first")
    approvals.approve(plan.id, "second")
    with pytest.raises(Refused, match="somebody else has to apply"):
        repair(guarded, path, by="cli:second")


def test_an_approval_expires(guarded, mesh_db):
    path = duplicate(mesh_db)
    approved(guarded.engine.preview(Repair(path)).id)
    Approval.objects.update(approved_at=timezone.now() - APPROVAL_LIFE)
    with pytest.raises(Refused, match="has to approve"):
        repair(guarded, path)


def test_an_approval_outlives_new_content_only_if_the_approver_was_told(guarded, mesh_db):
    following, plain = Repair(duplicate(mesh_db, "a"), follow_writes=True), Repair(duplicate(mesh_db, "b"))
    plans = {request: guarded.engine.preview(request) for request in (following, plain)}
    assert ["follows writes" in plan.sentence for plan in plans.values()] == [True, False]
    for name in "ab":
        stray(mesh_db, name, version=3, at="2025-03-01T00:00Z")
    assert (
        service.apply(guarded, following, approved(plans[following].id), "first", "why").entry.approved_by == "second"
    )
    with pytest.raises(Stale):
        service.apply(guarded, plain, approved(plans[plain].id), "first", "why")


def test_the_journal_records_an_override(guarded, mesh_db):
    request = Repair(duplicate(mesh_db))
    service.apply(guarded, request, guarded.engine.preview(request).id, "admin", "outage", override=True)
    assert mesh_db.sql("SELECT by, override, approved_by FROM idadmin_journal.entries") == [("admin", True, None)]


def test_a_batch_is_approved_as_a_fixed_list_and_so_is_its_undo(guarded, mesh_db):
    duplicate(mesh_db, "a")
    audit(guarded)
    batch = prepare.prepare("portal", Selection(), "first")
    approved(batch.id)
    duplicate(mesh_db, "b")
    audit(guarded)
    with pytest.raises(Refused, match="has to approve"):
        prepare.start(guarded, prepare.prepare("portal", Selection(), "first"), "first", "why")
    Run(prepare.start(guarded, batch, "first", "why", here=True)).execute(run.run_batch)
    assert [(entry.address[-1], entry.approved_by) for entry in guarded.journal.entries()] == [("a", "second")]
    with pytest.raises(Refused, match="has to approve"):
        batch_undo.start(guarded, batch_undo.preview(guarded, batch.id), "first", "why")
