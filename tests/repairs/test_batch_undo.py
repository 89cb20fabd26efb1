"""A batch's undo runs a few undos at once, and still newest first wherever that matters."""

import pytest

from idadmin.repairs import service
from idadmin.repairs.batch import runner
from idadmin.stores.errors import Unavailable
from tests.repairs.helpers import COUNTING_TURNS, prepared, run, run_undo
from tests.support.incidents import AGENT, LONG_AGO, duplicate, legacy, model, statuses

# Nothing that idadmin can foresee: an undo is rejected while a newer repair stands. Newer undos are also slower.
STRICTLY_IN_ORDER = """
    CREATE FUNCTION in_order() RETURNS trigger LANGUAGE plpgsql AS $$
    DECLARE own bigint := (SELECT seq FROM idadmin_journal.entries WHERE id = NEW.undoes);
    BEGIN
        IF EXISTS (SELECT FROM idadmin_journal.entries e WHERE seq > own AND undoes IS NULL
                   AND NOT EXISTS (SELECT FROM idadmin_journal.entries WHERE undoes = e.id)) THEN
            RAISE 'out of order';
        END IF;
        PERFORM pg_sleep(0.02 * own);
        RETURN NEW;
    END $$;
    CREATE TRIGGER in_order BEFORE INSERT ON idadmin_journal.entries FOR EACH ROW EXECUTE FUNCTION in_order()
"""


def repaired(store, db, names="abcdefg"):
    for name in names:
        (duplicate if store.kind == "mesh" else legacy)(db, name)
    batch = prepared(store)
    run(store, batch)
    return batch


def are_newest_first(store, batch):
    undone = [undo.undoes for undo in store.journal.entries(undoing=batch.id)]
    return undone[::-1] == [repair.id for repair in store.journal.entries(batch=batch.id)]


@pytest.mark.parametrize("fixtures", [("portal", "mesh_db"), ("memql", "memql_db")])
def test_a_few_undos_run_at_once(request, fixtures):
    store, db = map(request.getfixturevalue, fixtures)
    batch = repaired(store, db)
    db.sql(COUNTING_TURNS)
    run_undo(store, batch)
    assert db.sql("SELECT max(turns), count(*) FROM counted") == [(runner.AT_ONCE, 7)]
    assert (batch.tally(), set(statuses().values())) == ({"undone": 7}, {"open"})


def test_undos_that_share_a_referrer_go_strictly_newest_first(memql, memql_db):
    olds = [legacy(memql_db, f"a{number}") for number in range(7)]
    memql_db.append(AGENT, f"{AGENT}:boss", {"team": olds}, at=LONG_AGO)
    before = memql_db.checksums()
    batch = repaired(memql, memql_db, names="")
    assert run_undo(memql, batch).result["refused"] == []
    assert (memql_db.checksums(), are_newest_first(memql, batch)) == (before, True)


def test_an_undo_is_refused_only_once_every_newer_one_has_ended(portal, mesh_db):
    batch = repaired(portal, mesh_db)
    mesh_db.sql(STRICTLY_IN_ORDER)
    assert run_undo(portal, batch).result == {"undone": 7, "refused": []}
    assert are_newest_first(portal, batch)


def test_refusals_are_listed_newest_first(portal, mesh_db):
    batch = repaired(portal, mesh_db)
    written = {model(mesh_db, name, version=2000, at=None) for name in "bcde"}
    result = run_undo(portal, batch).result
    newest_first = [entry.address for entry in portal.journal.entries(batch=batch.id) if entry.address in written]
    assert (result["undone"], [each["address"] for each in result["refused"]]) == (3, newest_first)


def test_a_stop_waits_for_the_undos_under_way_and_the_rest_follows_later(portal, mesh_db):
    batch = repaired(portal, mesh_db)
    mesh_db.sql(COUNTING_TURNS)

    def interrupt_at_the_fourth(progress, note):
        if note.startswith("Undoing 4"):
            raise KeyboardInterrupt

    job = run_undo(portal, batch, watcher=interrupt_at_the_fourth)
    assert (job.status, job.result["undone"], batch.tally()) == ("stopped", 3, {"repaired": 4, "undone": 3})
    assert (run_undo(portal, batch).result["undone"], batch.tally()) == (4, {"undone": 7})


def test_an_outage_ends_the_undo_and_is_no_refusal(portal, mesh_db, monkeypatch):
    batch = repaired(portal, mesh_db)
    second, apply_item = portal.journal.entries()[1], service.apply_item

    def fail_at_the_second(store, request, *arguments, **options):
        if request.entry == second.id:
            raise Unavailable("The store is gone.")
        return apply_item(store, request, *arguments, **options)

    monkeypatch.setattr(service, "apply_item", fail_at_the_second)
    mesh_db.sql(COUNTING_TURNS)
    job = run_undo(portal, batch)
    assert (job.status, job.note, job.result["refused"]) == ("failed", "The store is gone.", [])
    assert 1 <= job.result["undone"] == batch.tally()["undone"] <= runner.AT_ONCE
