from functools import partial

import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from idadmin.accounts.roles import Actor, Role
from idadmin.findings.inbox import Selection
from idadmin.jobs.running import Run
from idadmin.repairs import approvals, service
from idadmin.repairs.approvals import Consent
from idadmin.repairs.batch import run
from idadmin.repairs.batch import undo as batch_undo
from idadmin.repairs.models import APPROVAL_LIFE, Approval
from idadmin.stores.errors import Refused
from idadmin.stores.types.plans import Repair, Stale
from tests.repairs.helpers import batch_of
from tests.support.incidents import audit, duplicate, repair, stray, undo
from tests.support.repairs import apply_plan, operator

FIRST = operator("first")


@pytest.fixture
def guarded(transactional_db, add_store, mesh_db):
    return add_store("portal", mesh_db, approval=True)


def approved(subject):
    approvals.ask(FIRST, "portal", Consent(subject, "why"), "Merge it.", "/")
    approvals.approve(operator("second"), subject)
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
    approvals.ask(FIRST, "portal", Consent(plan.id, "why"), plan.summary.sentence, "/")
    with pytest.raises(Refused, match="Nobody approves their own"):
        approvals.approve(operator("First"), plan.id)
    with pytest.raises(Refused, match="has to approve"):
        repair(guarded, path, by="first")
    approvals.approve(operator("second"), plan.id)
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
    plans = [guarded.engine.preview(request) for request in (following, plain)]
    assert ["follows writes" in plan.summary.sentence for plan in plans] == [True, False]
    for name in "ab":
        stray(mesh_db, name, version=3, at="2025-03-01T00:00Z")
    assert apply_plan(guarded, following, approved(plans[0].id), "first", "why").entry.approved_by == "second"
    with pytest.raises(Stale):
        apply_plan(guarded, plain, approved(plans[1].id), "first", "why")


def test_the_journal_records_an_override(guarded, mesh_db):
    request = Repair(duplicate(mesh_db))
    consent = Consent(guarded.engine.preview(request).id, "outage", override=True)
    with pytest.raises(PermissionDenied):
        service.apply(FIRST, guarded, request, consent)
    service.apply(Actor("admin", Role.ADMIN), guarded, request, consent)
    assert mesh_db.sql("SELECT by, override, approved_by FROM idadmin_journal.entries") == [("admin", True, None)]


def test_a_batch_is_approved_as_a_fixed_list_and_so_is_its_undo(guarded, mesh_db):
    duplicate(mesh_db, "a")
    audit(guarded)
    batch = batch_of(FIRST, "portal", Selection())
    approved(batch.id)
    duplicate(mesh_db, "b")
    audit(guarded)
    longer = batch_of(FIRST, "portal", Selection())
    with pytest.raises(Refused, match="has to approve"):
        run.start(FIRST, guarded, longer, Consent(longer.id, "why"), None)
    Run(run.start(FIRST, guarded, batch, Consent(batch.id, "why"), None, here=True)).execute(run.run_batch)
    assert [(entry.address[-1], entry.approved_by) for entry in guarded.journal.entries()] == [("a", "second")]
    plan = batch_undo.preview(guarded, batch.id)
    with pytest.raises(Refused, match="has to approve"):
        batch_undo.start(FIRST, guarded, plan, Consent(plan.id, "why"))


def test_a_viewer_changes_nothing_by_any_way_into_the_service(portal, mesh_db):
    viewer, request = Actor("viewer", Role.VIEWER), Repair(duplicate(mesh_db))
    audit(portal)
    batch, consent = batch_of(FIRST, "portal", Selection()), Consent(portal.engine.preview(request).id, "why")
    before = mesh_db.checksums()
    for attempt in (
        lambda: service.apply(viewer, portal, request, consent),
        lambda: service.enable(viewer, portal),
        lambda: service.prune(viewer, portal, timezone.now(), "Prune.", "why"),
        lambda: approvals.ask(viewer, "portal", consent, "Merge it.", "/"),
        lambda: approvals.approve(viewer, consent.subject),
        lambda: run.start(viewer, portal, batch, Consent(batch.id, "why"), None),
    ):
        with pytest.raises(PermissionDenied):
            attempt()
    assert mesh_db.checksums() == before


def test_asking_again_to_prune_tells_both_people_that_it_was_declined(guarded):
    prune = partial(service.prune, FIRST, guarded, timezone.now(), "Prune.", "why")
    with pytest.raises(Refused, match="has to approve"):
        prune()
    approvals.decline(operator("second"), Approval.objects.get().subject, "Not before the audit")
    with pytest.raises(Refused, match="Not before the audit"):
        prune()
    assert "Not before the audit" in approvals.outstanding().get().sentence
