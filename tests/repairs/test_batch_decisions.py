from datetime import UTC, datetime

import pytest

from idadmin.cli.batch import earlier_batch
from idadmin.findings.inbox import Selection
from idadmin.repairs.batch import changes, compare, prepare
from idadmin.repairs.batch.state import state_of
from idadmin.repairs.batch.terms import Terms
from idadmin.repairs.report import facts
from idadmin.stores import Refused
from tests.repairs.helpers import batch_of, prepared, run, run_undo, start
from tests.support.incidents import AGENT, LONG_AGO, audit, duplicate, legacy, lost, overwritten, stray
from tests.support.repairs import operator

ENABLED = "SELECT namespace, id, content->'enabled' FROM acme.mesh_nodes ORDER BY id"


def summed(store, batch):
    found = changes.summarize(store, batch, 60)
    return [*map(str, found.fields)], {note.text: note.nodes for note in found.notes if "Warning" not in note.text}


def left_out(batch):
    return dict(batch.left_out.values_list("address", "why"))


@pytest.mark.parametrize(("source", "enabled"), [("newest", False), ("kept", True)])
def test_one_decision_settles_key_and_content_of_duplicates_and_lost_nodes(portal, mesh_db, source, enabled):
    paths = [overwritten(mesh_db, "a"), overwritten(mesh_db, "b"), lost(mesh_db, "c")]
    before = mesh_db.checksums()
    assert left_out(prepared(portal)) == dict.fromkeys(paths, "yours to judge: key")
    batch = prepared(portal, accept=["key"], content_from=source)
    assert summed(portal, batch) == (
        ([], {compare.COMES_BACK: 1, compare.STAYS: 2, compare.NOT_TAKEN: 3})
        if enabled
        else (["enabled: true → false in 3 nodes"], {compare.COMES_BACK: 1})
    )
    run(portal, batch)
    assert mesh_db.sql(ENABLED) == [("Acme", f"jobs/{name}", enabled) for name in "abc"]
    assert state_of(batch) == ("done", "success")
    run_undo(portal, batch)
    assert (mesh_db.checksums(), state_of(batch).label) == (before, "undone")


def test_a_key_is_not_accepted_against_evidence_even_if_that_comes_after_the_preview(portal, mesh_db):
    path = overwritten(mesh_db, "a")
    batch = prepared(portal, accept=["key"])
    mesh_db.save("Acme", "jobs", 1, {})  # The other key now has a parent, which the oldest has not.
    assert summed(portal, batch) == ([], {"Would be skipped: Its evidence changed since the preview": 1})
    run(portal, batch)
    assert state_of(batch) == ("ended with 1 skipped", "warning")
    assert left_out(prepared(portal, accept=["key"])) == {path: prepare.DISPUTED["key"]}
    mesh_db.save("", "Acme", 1, {})
    assert prepared(portal, accept=["key"]).tally() == {"pending": 1}


def test_content_in_doubt_is_taken_only_on_a_decision_that_settles_it(portal, mesh_db):
    contested, tied = overwritten(mesh_db, "a"), overwritten(mesh_db, "b", at=LONG_AGO)
    mesh_db.save("Acme", "jobs/a", 3, {"enabled": True}, at="2025-03-01T00:00Z")
    assert prepare.undecided(prepared(portal, accept=["key"])) >= {"content"}
    assert left_out(prepared(portal, accept=["key"], content_from="newest")).keys() == {tied}
    kept = prepared(portal, accept=["key"], content_from="kept")
    assert contested in kept.items.values_list("address", flat=True)


def test_kept_content_goes_live_although_the_faulty_writer_goes_on(portal, mesh_db):
    duplicate(mesh_db)
    batch = prepared(portal, content_from="kept")
    stray(mesh_db, "m", version=3, at="2025-03-01T00:00Z")
    run(portal, batch)
    assert mesh_db.sql("SELECT content->'revision' FROM provider.mesh_nodes") == [(1,)]


@pytest.mark.parametrize(("source", "title"), [("newest", "Broken"), ("kept", "Right")])
def test_memql_takes_content_as_decided(memql, memql_db, source, title):
    memql_db.append(AGENT, f"{AGENT}:a1", {"title": "Right"}, at=LONG_AGO)
    legacy(memql_db, "a1", at="2025-02-01T00:00Z", title="Broken")
    before = memql_db.checksums()
    assert prepared(memql).exceptions == {"yours to judge: content": 1}
    batch = prepared(memql, content_from=source)
    assert summed(memql, batch)[0] == (['title: "Right" → "Broken" in 1 node'] if source == "newest" else [])
    run(memql, batch)
    current = memql_db.sql("""SELECT id, payload->>'title' FROM "MemoryNodes" ORDER BY "createdAt" DESC LIMIT 1""")
    assert current == [(f"{AGENT}:a1", title)]
    run_undo(memql, batch)
    assert memql_db.checksums() == before


def test_a_memql_warning_needs_its_rule_named_and_a_free_id(memql, memql_db):
    for short in ("agent-free", "agent-taken", "taken", "a:b"):
        memql_db.append(AGENT, f"{AGENT}:{short}", {}, at=LONG_AGO)
    accept = ["key", "short-id"]
    assert not prepared(memql, accept=accept).items.exists()
    batch = batch_of(operator(), "memql", Selection(severity=("warning",)), accept)
    assert left_out(batch) == {f"{AGENT}:agent-taken": prepare.DISPUTED["key"], f"{AGENT}:a:b": "no key is suggested"}
    run(memql, batch)
    assert memql_db.sql('SELECT 1 FROM "MemoryNodes" WHERE id = %s', [f"{AGENT}:free"]) == [(1,)]


def test_the_sum_masks_secrets_folds_many_values_and_owns_up_to_a_sample(portal, mesh_db):
    for number in range(5):
        overwritten(mesh_db, f"n{number}", password=f"other-secret-{number}", build=number, tags=["x", "y"])
    batch = prepared(portal, accept=["key"])
    assert summed(portal, batch)[0] == [
        "build: various values in 5 nodes, such as absent → 0",
        "enabled: true → false in 5 nodes",
        'password: "••••••" → "••••••" in 5 nodes',
        'tags[…]: absent → "x" in 5 nodes',
        'tags[…]: absent → "y" in 5 nodes',
    ]
    part = changes.summarize(portal, batch, 0)
    assert (part.compared, part.total, part.fields[0].nodes) == (1, 5, 1)


def test_a_batch_keeps_to_one_writer_and_time_and_remembers_its_terms(portal, mesh_db):
    path = overwritten(mesh_db, "a")
    overwritten(mesh_db, "b", by="someone")
    overwritten(mesh_db, "c", at="2025-03-01T00:00Z")
    audit(portal)
    selection = Selection(author="Deploy-7", before=datetime(2025, 2, 2, microsecond=7, tzinfo=UTC), safe=(True,))
    batch = batch_of(operator(), "portal", selection, ["key"])
    batch.refresh_from_db()
    assert (batch.items.get().address, Terms.from_json(batch.terms)) == (path, Terms(selection, ("key",)))


def test_accepting_keys_does_not_bring_back_a_deleted_credential(portal, mesh_db):
    path = lost(mesh_db, "a")
    mesh_db.sql("UPDATE acme.mesh_node_history SET node_type = 'ProviderSecret'")
    assert left_out(prepared(portal, accept=["key"])) == {path: "yours to judge: revive"}


@pytest.mark.parametrize(("deleted_first", "note"), [(True, compare.COMES_BACK), (False, compare.GOES)])
def test_the_sum_says_when_a_merge_undoes_or_makes_a_delete(memql, memql_db, deleted_first, note):
    memql_db.append(AGENT, f"{AGENT}:a1", {"deleted": deleted_first}, at="2024-01-01T00:00Z")
    legacy(memql_db, deleted=not deleted_first)
    assert summed(memql, prepared(memql, content_from="newest"))[1] == {note: 1}


def test_a_report_names_the_writer_of_its_own_time_after_a_regression(memql, memql_db):
    old = legacy(memql_db)
    run(memql, batch := prepared(memql))
    memql_db.append(AGENT, old, {}, by="another")
    audit(memql)
    assert [write.authors for write in facts.writes(batch)] == [["old-engine"]]


def test_a_command_with_an_age_does_not_start_beside_the_batch_that_it_left_unfinished(memql, memql_db):
    legacy(memql_db)
    audit(memql)
    first, again = (Terms(Selection(after=datetime(2020, 1, 1, hour, tzinfo=UTC))) for hour in (1, 2))
    start(memql, batch := prepare.prepare(operator(), memql, first))
    assert earlier_batch(memql, None, first.words, applies=True) == batch
    with pytest.raises(Refused, match=f"--plan {batch.id}"):
        earlier_batch(memql, None, again.words, applies=True)
    assert earlier_batch(memql, None, Terms(Selection(prefix="v1")).words, applies=True) is None
