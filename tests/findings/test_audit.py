import json
import os
import subprocess
import sys
import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from idadmin import worker
from idadmin.findings import audits, exports, record, writes
from idadmin.findings.models import Activity, Finding
from idadmin.jobs import queue
from idadmin.jobs.models import LEASE, Job
from idadmin.jobs.running import Run
from idadmin.repairs import recheck
from idadmin.stores.errors import Interrupted
from tests.support.incidents import AGENT, audit, duplicate, legacy, model, repair, statuses, stray, undo
from tests.support.processes import eventually


def test_a_finding_is_new_then_open_and_keeps_its_id(portal, mesh_db):
    path = duplicate(mesh_db)
    assert audits.is_complete(audit(portal))
    first = Finding.objects.get()
    assert (first.status, first.rule, first.safe, first.authors) == ("new", "duplicate-path", True, ["catalog-sync"])
    assert audit(portal).result["errors"] == 1
    second = Finding.objects.get()
    assert (second.id, second.address, second.status) == (first.id, path, "open")
    assert second.first_seen == first.first_seen < second.last_seen
    assert not Activity.objects.exists()


@pytest.mark.parametrize("count", [6, 7])
def test_no_finding_is_missed_at_the_edge_of_a_statement_or_a_commit(memql, memql_db, monkeypatch, count):
    monkeypatch.setattr(writes, "PER_COMMIT", 3)
    monkeypatch.setattr(writes, "MOST_PARAMETERS", 2 * len(Finding._meta.fields))
    monkeypatch.setattr(exports, "PER_QUERY", 3)
    olds = [legacy(memql_db, f'é"%s?{number}') for number in range(count)]
    audit(memql)
    latest = legacy(memql_db, "latest")
    audit(memql)
    assert statuses() == dict.fromkeys(olds, "open") | {latest: "new"}
    exported = list(map(json.loads, exports.as_jsonl(Finding.objects.all())))
    stored = Finding.objects.order_by("position").values(*exports.FIELDS)
    assert exported == [each | {name: each[name].isoformat() for name in exports.TIMES} for each in stored]
    assert sorted(each["keys"] for each in exported) == sorted([[id]] for id in (*olds, latest))


def test_a_fault_that_is_repaired_and_written_again_is_regressed(portal, mesh_db):
    path = duplicate(mesh_db)
    audit(portal)
    repair(portal, path)
    audit(portal)
    assert statuses() == {path: "resolved"}
    stray(mesh_db, "m", version=3, at=None)
    audit(portal)
    audit(portal)
    assert statuses() == {path: "regressed"}
    assert [line.verb for line in Activity.objects.order_by("id")] == ["repaired", "regressed"]


def test_a_rekeyed_id_that_returns_as_a_duplicate_is_the_same_finding(memql, memql_db):
    old = legacy(memql_db)
    audit(memql)
    first = Finding.objects.get()
    repair(memql, old)
    legacy(memql_db, at=None)
    audit(memql)
    again = Finding.objects.get()
    assert (again.id, again.rule, again.status, again.address) == (
        first.id,
        "duplicate-key",
        "regressed",
        f"{AGENT}:a1",
    )


def test_the_watch_sees_a_regression_without_any_audit(portal, mesh_db):
    path = duplicate(mesh_db)
    repair(portal, path)
    recheck.recheck_repairs(portal)
    assert statuses() == {path: "resolved"}
    stray(mesh_db, "m", version=3, at=None)
    recheck.recheck_repairs(portal)
    assert statuses() == {path: "regressed"}


def test_the_watch_ends_after_a_day(portal, mesh_db):
    path = duplicate(mesh_db)
    repair(portal, path)
    mesh_db.sql("UPDATE idadmin_journal.entries SET at = at - interval '25 hours'")
    stray(mesh_db, "m", version=3, at=None)
    recheck.recheck_repairs(portal)
    assert statuses() == {path: "resolved"}


def test_an_undo_opens_the_finding_without_calling_it_a_regression(portal, mesh_db):
    path = duplicate(mesh_db)
    undo(portal, repair(portal, path).entry)
    recheck.recheck_repairs(portal)
    audit(portal)
    assert statuses() == {path: "open"}


def test_a_read_from_before_a_repair_does_not_count_against_it(portal, mesh_db):
    path = duplicate(mesh_db)
    read_at, seen = timezone.now(), portal.examine("provider.mesh_nodes", [path])
    repair(portal, path)
    record.record("portal", seen, read_at)
    record.recheck(portal, record.record("portal", seen, timezone.now(), may_lag=True))
    assert statuses() == {path: "resolved"}


def test_only_a_check_of_its_own_rule_resolves_a_finding(portal, mesh_db):
    path = duplicate(mesh_db)
    audit(portal)
    mesh_db.delete(path)
    mesh_db.sql("DELETE FROM provider.mesh_node_history")
    audit(portal, "case-twin")
    assert statuses() == {path: "new"}
    audit(portal, "duplicate-path")
    assert statuses() == {path: "resolved"}


def test_a_fault_that_changed_its_rule_is_not_taken_for_gone(portal, mesh_db):
    path = duplicate(mesh_db)
    audit(portal)
    mesh_db.delete(path)
    audit(portal, "duplicate-path")
    finding = Finding.objects.get()
    assert (finding.rule, finding.active) == ("lost-node", True)


def test_a_forbidden_table_is_named_and_resolves_nothing_while_the_rest_goes_on(portal, mesh_db, add_store):
    path = duplicate(mesh_db)
    audit(portal)
    mesh_db.save("Acme/a", "b", 1, {})
    mesh_db.save("Acme", "a/b", 2, {})
    schemas = "acme, old, old_versions, doc, auth"
    login = mesh_db.role(f"USAGE ON SCHEMA {schemas}", f"SELECT ON ALL TABLES IN SCHEMA {schemas}")
    job = audit(add_store("portal", login, writable=False))
    assert not audits.is_complete(job)
    assert "provider.mesh_nodes" in {problem["scope"] for problem in job.result["problems"]}
    assert all("permission denied" in problem["message"] for problem in job.result["problems"])
    assert statuses() == {path: "open", "Acme/a/b": "new"}


def test_a_table_that_vanished_is_named_and_its_findings_stay(portal, mesh_db):
    path = duplicate(mesh_db)
    audit(portal)
    mesh_db.sql("DROP SCHEMA provider CASCADE")
    assert [problem["scope"] for problem in audit(portal).result["problems"]] == ["provider.mesh_nodes"]
    assert statuses() == {path: "open"}


def test_a_stopped_audit_is_not_complete_and_resolves_nothing(portal, mesh_db):
    path = duplicate(mesh_db)
    audit(portal)
    mesh_db.delete(path)
    mesh_db.sql("DELETE FROM provider.mesh_node_history")

    def stop_at_once(progress, note):
        queue.stop(Job.objects.get(status="running"), "tester")
        threading.Event().wait(0.7)

    job = audit(portal, watcher=stop_at_once)
    assert (job.status, audits.is_complete(job)) == ("stopped", False)
    assert statuses() == {path: "new"}


def test_progress_rises_to_the_end_under_a_throttle(portal, mesh_db):
    path = duplicate(mesh_db)
    reported = []
    job = audit(portal, throttle=50, watcher=lambda progress, note: reported.append(round(progress, 6)))
    assert reported == sorted(reported)
    assert (reported[-1], job.progress, statuses()) == (0.95, 1, {path: "new"})


def test_two_audits_of_a_store_never_overlap(portal):
    running = audits.start("portal", "first", here=True)
    assert audits.start("portal", "second") == running
    with pytest.raises(Interrupted, match="Another audit of portal is running, started by first"):
        audits.start("portal", "second", here=True)
    assert queue.claim(["portal"], [audits.KIND]) is None


@pytest.mark.parametrize("sign", ["no process", "no heartbeat"])
def test_a_killed_audit_looks_neither_alive_nor_complete(portal, sign):
    job = audits.start("portal", "tester", here=True)
    if sign == "no process":
        with subprocess.Popen([sys.executable, "-c", ""]) as gone:
            Job.objects.update(pid=gone.pid)
    else:
        Job.objects.update(host="elsewhere", pid=os.getpid(), heartbeat=timezone.now() - LEASE * 2)
    job.refresh_from_db()
    assert (job.state, job.is_open, audits.is_complete(job)) == ("interrupted", False, False)
    assert audits.is_complete(audit(portal))


def test_a_job_that_was_given_up_for_dead_cannot_finish_afterwards(portal):
    job = audits.start("portal", "tester", here=True)
    queue.abandon(job)
    assert Run(job).execute(audits.run_audit).status == "interrupted"


def test_the_worker_repeats_audits(portal, mesh_db, settings):
    settings.AUDIT_EVERY = timedelta(seconds=1)
    model(mesh_db, "m")
    stop = threading.Event()
    thread = threading.Thread(target=worker.work, args=[stop])
    thread.start()
    try:
        eventually(lambda: audits.last_full("portal"))
        path = stray(mesh_db, "m")
        eventually(lambda: path in statuses())
    finally:
        stop.set()
        thread.join()
    assert set(Job.objects.values_list("by", flat=True)) == {"schedule"}
    assert Job.objects.count() >= 2
