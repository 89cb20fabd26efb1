import random
from dataclasses import replace

import pytest
from django.utils import timezone

from idadmin import worker
from idadmin.jobs.models import LEASE, Job
from idadmin.jobs.running import Run, Stopped
from idadmin.repairs import after_commit
from idadmin.repairs.approvals import Consent
from idadmin.repairs.batch import outcomes, runner, undo
from idadmin.repairs.batch.create import create
from idadmin.repairs.models import Item, LeftOut
from idadmin.stores.errors import BadInput, NothingToDo, Refused
from idadmin.stores.types.journal import Signature
from idadmin.stores.types.plans import Repair, Undo
from tests.repairs.helpers import COUNTING_TURNS, prepared, run, run_undo, start
from tests.support.forms import work
from tests.support.incidents import AGENT, LONG_AGO, duplicate, legacy, model, statuses, stray
from tests.support.repairs import operator

REFUSING = """
    CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'frozen'; END $$;
    CREATE TRIGGER refuse BEFORE UPDATE ON provider.mesh_nodes FOR EACH ROW EXECUTE FUNCTION refuse()
"""
# Stands in for a hub that saves under its old key as soon as each repair commits.
PUTTING_BACK = """
    CREATE FUNCTION put_back() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        INSERT INTO provider.mesh_nodes (namespace, id, version)
        VALUES ('Provider/Router/vendor', split_part(NEW.address, '/', 4), 3);
        RETURN NULL;
    END $$;
    CREATE TRIGGER put_back AFTER INSERT ON idadmin_journal.entries FOR EACH ROW EXECUTE FUNCTION put_back()
"""


def test_a_batch_repairs_the_safe_findings_and_is_undone_as_a_whole(portal, mesh_db):
    paths = [duplicate(mesh_db, name) for name in "abc"]
    mesh_db.save("Acme/a", "b", 1, {})
    mesh_db.save("Acme", "a/b", 2, {})
    before = mesh_db.checksums()
    batch = prepared(portal)
    assert (batch.tally(), sum(batch.exceptions.values())) == ({"pending": 3}, 1)
    assert mesh_db.checksums() == before
    assert (run(portal, batch).status, batch.tally()) == ("done", {"repaired": 3})
    assert statuses() == dict.fromkeys(paths, "resolved") | {"Acme/a/b": "new"}
    with pytest.raises(NothingToDo):
        run(portal, batch)
    assert run_undo(portal, batch).result == {"undone": 3, "refused": []}
    journaled = [entry.address for entry in portal.journal.entries()]
    assert (sorted(journaled[:3]), sorted(journaled[3:]), journaled[2]) == (paths, paths, journaled[3])
    assert (mesh_db.checksums(), batch.tally()) == (before, {"undone": 3})
    assert statuses() == dict.fromkeys(paths, "open") | {"Acme/a/b": "new"}
    assert prepared(portal).id != batch.id


def test_a_batch_holds_requests_without_a_finding_and_applies_only_what_was_previewed(portal, mesh_db):
    for name in "abc":
        mesh_db.save("Acme", name, 1, {"n": 1})
    requests = [Repair(f"Acme/{name}", action="restore") for name in "abc"]
    mesh_db.sql("DELETE FROM acme.mesh_nodes")
    items = [Item.of(request, portal.engine.preview(request)) for request in requests]
    batch = create(operator(), portal, "three", items, [LeftOut(place="p", address="Acme/d", why="created since")])
    assert (batch.sentence[:15], batch.exceptions) == ("Restore 3 nodes", {"created since": 1})
    mesh_db.save("Acme", "c", 2, {"n": 2})
    mesh_db.sql("DELETE FROM acme.mesh_nodes")
    before = mesh_db.checksums()
    assert (run(portal, batch).status, batch.tally()) == ("done", {"repaired": 2, "skipped": 1})
    assert mesh_db.sql("SELECT id FROM acme.mesh_nodes ORDER BY id") == [("a",), ("b",)]
    assert run_undo(portal, batch).result == {"undone": 2, "refused": []}
    assert (mesh_db.checksums(), batch.left_out.get().address) == (before, "Acme/d")


def test_the_same_list_is_the_same_batch_and_a_limit_shortens_it(portal, mesh_db):
    for name in "abc":
        duplicate(mesh_db, name)
    assert prepared(portal).id == prepared(portal).id
    short = prepared(portal, limit=2)
    assert (short.items.count(), short.exceptions) == (2, {"past the limit": 1})


def test_an_item_that_changed_since_the_preview_is_skipped(portal, mesh_db):
    for name in "ab":
        duplicate(mesh_db, name)
    batch = prepared(portal)
    model(mesh_db, "a", version=3, at="2025-03-01T00:00Z")
    run(portal, batch)
    skipped = batch.items.get(outcome="skipped")
    assert (skipped.address[-1], batch.tally()) == ("a", {"repaired": 1, "skipped": 1})
    assert "content choice" in skipped.message


@pytest.mark.parametrize(("follow_writes", "outcome"), [(False, "skipped"), (True, "repaired")])
def test_content_that_was_written_after_the_preview_goes_live_only_on_request(portal, mesh_db, follow_writes, outcome):
    duplicate(mesh_db)
    batch = prepared(portal, follow_writes=follow_writes)
    assert ("follows writes" in batch.sentence) == follow_writes
    stray(mesh_db, "m", version=3, at="2025-03-01T00:00Z")
    run(portal, batch)
    assert batch.tally() == {outcome: 1}


def test_a_tenant_is_accepted_only_where_no_other_id_has_its_target(memql, memql_db):
    alone, joined_later = legacy(memql_db, "a1", "north"), legacy(memql_db, "a2", "north")
    legacy(memql_db, "a3", "north")
    legacy(memql_db, "a3", "south", at="2025-02-01T00:00Z")
    assert not prepared(memql).items.exists()
    batch = prepared(memql, accept=["tenant"])
    legacy(memql_db, "a2", "south", at="2024-01-01T00:00Z")
    run(memql, batch)
    assert dict(batch.items.values_list("address", "outcome")) == {alone: "repaired", joined_later: "skipped"}
    with pytest.raises(Refused, match="cannot accept times"):
        prepared(memql, accept=["times"])


def test_ids_that_name_each_other_are_all_rewritten_and_all_restored(memql, memql_db):
    for number in range(4):
        legacy(memql_db, f"a{number}", peers=[f"default:{AGENT}:a{other}" for other in range(4)])
    memql_db.append(AGENT, f"{AGENT}:boss", {"team": f"default:{AGENT}:a0"}, at=LONG_AGO, by=f"default:{AGENT}:a1")
    before = memql_db.checksums()
    batch = prepared(memql)
    assert run(memql, batch).result["references"] == []
    assert memql_db.sql("""SELECT id FROM "MemoryNodes" n WHERE n::text LIKE '%default:%'""") == []
    assert run_undo(memql, batch).result.items() >= {"undone": 4, "followed": 0}.items()
    assert memql_db.checksums() == before


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2))])
def test_repairs_that_run_at_once_miss_no_reference_and_are_undone_exactly(memql, memql_db, seed):
    chance, olds = random.Random(seed), [f"default:{AGENT}:a{number}" for number in range(24)]
    for number in range(len(olds)):
        near = olds[max(number - 3, 0) : number + 4]
        legacy(memql_db, f"a{number}", peers=chance.sample(near, chance.randrange(3)))
        if chance.random() < 0.3:
            memql_db.append(AGENT, f"{AGENT}:a{number}", {"peer": chance.choice(near)}, at="2025-02-01T00:00Z")
    memql_db.append(AGENT, f"{AGENT}:boss", {"team": olds[::5]}, at=LONG_AGO)
    before = memql_db.checksums()
    batch = prepared(memql)
    assert (run(memql, batch).result["references"], batch.tally()) == ([], {"repaired": 24})
    assert memql_db.sql("""SELECT id FROM "MemoryNodes" n WHERE n::text LIKE '%default:%'""") == []
    assert run_undo(memql, batch).result.items() >= {"undone": 24, "followed": 0}.items()
    assert memql_db.checksums() == before


@pytest.mark.parametrize(("rate", "most"), [(None, runner.AT_ONCE), (1000, 1)])
def test_a_few_repairs_run_at_once_unless_a_rate_is_given(portal, mesh_db, rate, most):
    for name in "abcdefg":
        duplicate(mesh_db, name)
    batch = prepared(portal)
    mesh_db.sql(COUNTING_TURNS)
    run(portal, batch, rate=rate)
    assert mesh_db.sql("SELECT max(turns), count(*) FROM counted") == [(most, 7)]


def test_after_a_failure_the_next_repair_waits_for_those_under_way(portal, mesh_db):
    for name in "abcde":
        duplicate(mesh_db, name)
    batch = prepared(portal)
    mesh_db.sql(COUNTING_TURNS.replace("0.1", "0.5"))  # The failure must come first, on a busy machine too.
    mesh_db.sql(REFUSING.replace("EACH ROW", "EACH ROW WHEN (OLD.id = 'vendor/d')"))
    waiting = []
    run(portal, batch, lambda done, note: note.startswith("Repairing 5") and waiting.extend(portal.journal.entries()))
    assert (len(waiting), batch.tally()) == (3, {"failed": 1, "repaired": 4})


def test_a_stop_waits_for_the_repairs_under_way_and_notes_them(portal, mesh_db):
    for name in "abcdefg":
        duplicate(mesh_db, name)
    batch = prepared(portal)
    mesh_db.sql(COUNTING_TURNS)

    def interrupt_at_the_fourth(progress, note):
        if note.startswith("Repairing 4"):
            raise KeyboardInterrupt

    assert run(portal, batch, interrupt_at_the_fourth).status == "stopped"
    assert (batch.tally(), len(portal.journal.entries())) == ({"pending": 4, "repaired": 3}, 3)


def interrupt_once(monkeypatch, name):
    """As Ctrl-C does, while the first two outcomes are being saved."""

    def interrupt(*arguments):
        monkeypatch.setattr(after_commit, name, original)
        raise KeyboardInterrupt

    original = getattr(after_commit, name)
    monkeypatch.setattr(after_commit, name, interrupt)
    monkeypatch.setattr(runner, "SETTLE_EVERY", 2)
    monkeypatch.setattr(runner, "SETTLE_SECONDS", 1000)


def test_an_interrupted_batch_and_its_interrupted_undo_report_what_the_journal_has(portal, mesh_db, monkeypatch):
    for name in "abcdefg":
        duplicate(mesh_db, name)
    batch = prepared(portal)
    interrupt_once(monkeypatch, "mark_repaired")
    assert run(portal, batch).status == "stopped"
    assert batch.tally()["repaired"] == len(portal.journal.entries()) >= 2
    run(portal, batch)
    interrupt_once(monkeypatch, "_mark")
    undone = run_undo(portal, batch).result["undone"]
    assert 2 <= undone == len(portal.journal.entries(undoing=batch.id)) < 7
    assert batch.tally() == {"repaired": 7 - undone, "undone": undone}
    assert sorted(statuses().values()) == ["open"] * undone + ["resolved"] * (7 - undone)


def test_a_batch_stops_when_failures_pile_up_and_resumes_when_they_are_mended(portal, mesh_db):
    for name in "abcdefgh":
        duplicate(mesh_db, name)
    batch = prepared(portal)
    mesh_db.sql(REFUSING)
    job = run(portal, batch)
    assert (job.status, batch.tally()) == ("stopped", {"failed": 5, "pending": 3})
    assert "frozen" in batch.items.filter(outcome="failed")[0].message
    mesh_db.sql("DROP TRIGGER refuse ON provider.mesh_nodes")
    assert (run(portal, batch).status, batch.tally()) == ("done", {"repaired": 8})


def test_a_batch_stops_when_its_repairs_are_broken_again(portal, mesh_db):
    for number in range(30):
        duplicate(mesh_db, f"m{number}")
    batch = prepared(portal)
    mesh_db.sql(PUTTING_BACK)
    job = run(portal, batch)
    assert job.status == "stopped"
    assert "broken again" in job.note
    assert batch.regressed().count() == batch.tally()["repaired"] < 30


def test_a_stopped_batch_resumes_and_finds_in_the_journal_what_it_had_not_noted(portal, mesh_db):
    paths = [duplicate(mesh_db, name) for name in "abc"]
    batch = prepared(portal)

    def stop_at_the_second(progress, note):
        if note.startswith("Repairing 2"):
            raise Stopped

    assert run(portal, batch, stop_at_the_second).status == "stopped"
    assert batch.tally() == {"pending": 2, "repaired": 1}
    portal.engine.apply(Repair(paths[1]), None, replace(Signature("tester", "why"), batch=batch.id))
    run(portal, batch)
    assert (batch.tally(), len(portal.journal.entries())) == ({"repaired": 3}, 3)


def test_a_rate_limit_spaces_the_repairs(portal, mesh_db):
    for name in "abc":
        duplicate(mesh_db, name)
    run(portal, prepared(portal), rate=4)
    last, _, first = portal.journal.entries()
    assert (last.at - first.at).total_seconds() > 0.25


def test_undoing_a_batch_goes_on_past_a_refusal_and_lists_it(portal, mesh_db):
    paths = [duplicate(mesh_db, name) for name in "abc"]
    batch = prepared(portal)
    run(portal, batch)
    model(mesh_db, "b", version=2000, at=None)
    result = run_undo(portal, batch).result
    assert (result["undone"], [each["address"] for each in result["refused"]]) == (2, [paths[1]])
    assert run_undo(portal, batch, keep_later=True).result == {"undone": 1, "refused": []}
    with pytest.raises(Refused, match="was undone"):
        run(portal, batch)


@pytest.mark.parametrize("rate", [0, -1, float("nan"), float("inf"), 1e-300])
def test_a_rate_that_cannot_be_kept_is_refused_before_the_batch_starts(portal, mesh_db, rate):
    for name in "ab":
        duplicate(mesh_db, name)
    batch = prepared(portal)
    with pytest.raises(BadInput, match="rate"):
        run(portal, batch, rate=rate)
    batch.refresh_from_db()
    assert (batch.started, portal.journal.entries()) == (None, [])


def test_a_resumed_undo_finds_in_the_journal_what_it_had_not_noted(portal, mesh_db):
    paths = [duplicate(mesh_db, name) for name in "abc"]
    batch = prepared(portal)
    run(portal, batch)
    plan = undo.preview(portal, batch.id)
    job = undo.start(operator(), portal, plan, Consent(plan.id, "why"), here=True)
    portal.engine.apply(Undo(plan.entries[0].id), None, Signature(**job.params["signature"]))
    result = Run(job).execute(undo.run_batch_undo).result
    assert (batch.tally(), statuses()) == ({"undone": 3}, dict.fromkeys(paths, "open"))
    assert result == {"undone": 3, "refused": []}


def test_the_follow_up_covers_every_sort_of_repair_in_the_batch(portal, mesh_db):
    duplicate(mesh_db)
    mesh_db.save("Acme", "behind", 9, {})
    mesh_db.sql("UPDATE acme.mesh_nodes SET version = 3, last_modified = now()")
    batch = prepared(portal)
    run(portal, batch)
    follow_up = " ".join(outcomes.follow_up(portal, batch))
    assert "counts on from the old version" in follow_up
    assert "writes the duplicate again" in follow_up


def test_a_worker_resumes_a_batch_whose_process_died(portal, mesh_db):
    for name in "ab":
        duplicate(mesh_db, name)
    batch = prepared(portal)
    start(portal, batch)
    worker.keep_schedule()
    work()
    assert batch.tally() == {"pending": 2}
    Job.objects.update(heartbeat=timezone.now() - LEASE * 2)
    worker.keep_schedule()
    work()
    assert (batch.job.status, batch.tally()) == ("done", {"repaired": 2})
