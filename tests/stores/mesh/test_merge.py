import pytest

from idadmin.stores import limits
from idadmin.stores.errors import BadInput, Interrupted, NeedsPlace, NotFound, NothingToDo, Refused, TooLarge
from idadmin.stores.mesh.repair import version_collisions
from idadmin.stores.types.plans import CONTENT_FROM, Repair, Stale
from tests.stores.mesh.helpers import (
    FLAT,
    MODELS,
    PATH,
    SIGNED,
    SPLIT,
    THIRD,
    audit,
    carry_out,
    found,
    incident,
    long_history,
    model,
    repair,
    rows,
    undo,
    versions,
)
from tests.support.repairs import repair_of
from tests.support.stores import day

REQUEST = Repair(PATH, MODELS)


def test_the_incident_ends_with_the_flat_key_the_newest_content_and_one_history(db, store):
    incident(db)
    plan = carry_out(store, Repair(PATH)).plan
    assert (plan.action, plan.key(), plan.key(CONTENT_FROM), plan.needs, plan.summary.warnings) == (
        "merge",
        FLAT,
        SPLIT,
        (),
        (),
    )
    assert [(move.key, move.old, move.new) for move in plan.summary.moves] == [
        *((FLAT, "1", "1"), (FLAT, "2", "2"), (SPLIT, "1", "5"), (SPLIT, "3", "6"), (SPLIT, "4", "7"))
    ]
    assert rows(db) == [(FLAT, 1007, 5)]
    assert versions(db) == [(FLAT, *pair) for pair in [(1, 1), (2, 2), (5, 3), (6, 4), (7, 5), (1007, 5)]]
    authors = db.sql("SELECT created_date, created_by, last_modified_by FROM provider.mesh_nodes")
    assert authors == [(day(1), "catalog-sync", "idadmin")]
    assert not found(store)


def test_a_listener_never_hears_that_a_path_with_a_row_was_deleted(db, store):
    incident(db)
    with db.connect(autocommit=True) as listener:
        listener.execute("LISTEN mesh_node_changes")
        undo(store, repair(store))
        db.delete(PATH)
        restored = repair(store)
        model(db, THIRD, 9, 9)
        undo(store, restored, keep_later=True)
        listener.execute("SELECT 'whatever was committed arrives before this answer'")
        heard = [note.payload for note in listener.notifies(timeout=0.1)]
    operations = [payload.split('"')[-2] for payload in heard if PATH in payload]
    assert operations == ["UPDATE", "UPDATE", "INSERT", "DELETE", "INSERT", "INSERT"]


def test_choosing_the_older_content_warns_and_needs_a_decision(db, store):
    incident(db)
    plan = repair(store, content_from=FLAT).plan
    assert plan.needs == ("content",)
    assert "current content changes" in plan.summary.warnings[0]
    assert rows(db) == [(FLAT, 1007, 2)]


def test_keeping_numbers_sets_the_colliding_version_aside_for_good(db, store):
    incident(db)
    plan = repair(store, keep_numbers=True).plan
    assert (plan.choices[-1].value, plan.summary.warnings) == (True, ())
    assert versions(db) == [(FLAT, *pair) for pair in [(1, 1), (2, 2), (3, 4), (4, 5), (1004, 5)]]
    assert store.engine.prune(day(9999), SIGNED).kept == 1
    assert db.sql("SELECT image ->> 'version' FROM idadmin_journal.images WHERE label = 'set aside'") == [("1",)]


def test_a_live_row_that_differs_from_its_snapshot_is_added_to_history(db, store):
    model(db, FLAT, 1, 1)
    model(db, FLAT, 1, 2)
    model(db, SPLIT, 2, 3)
    repair(store)
    assert versions(db) == [(FLAT, 1, 1), (FLAT, 3, 2), (FLAT, 4, 3), (FLAT, 1004, 3)]


def test_a_satellite_row_that_loses_is_kept_in_the_journal_and_starts_no_history(db, store):
    db.save("Acme/_Thread", "a/b", 1, {"day": 1}, at=day(1), table="threads")
    db.save("Acme/_Thread/a", "b", 2, {"day": 2}, at=day(2), table="threads")
    repair(store, "Acme/_Thread/a/b", None, to=("Acme/_Thread", "a/b"))
    assert rows(db, "acme.threads") == [(("Acme/_Thread", "a/b"), 1002, 2)]
    assert not rows(db, "acme.mesh_node_history")
    assert db.sql("SELECT image ->> 'content' FROM idadmin_journal.images WHERE only_copy") == [('{"day": 1}',)]


def test_a_healthy_node_is_rekeyed_only_to_a_key_of_its_own_path(db, store):
    db.save("Acme/a", "b", 1, {"day": 1})
    for to in (None, ("Acme/a", "b")):
        with pytest.raises(NothingToDo):
            repair(store, "Acme/a/b", None, to=to)
    for to in (("Acme", "b"), ("Acme/a/b",)):
        with pytest.raises(BadInput):
            repair(store, "Acme/a/b", None, to=to)
    plan = repair(store, "Acme/a/b", None, to=("Acme", "a/b")).plan
    assert (plan.action, plan.needs) == ("rekey", ("key",))
    assert rows(db, "acme.mesh_node_history") == [(("Acme", "a/b"), 1, 1), (("Acme", "a/b"), 1001, 1)]


def test_a_key_against_the_content_warns_that_the_fault_stays(db, store):
    incident(db)
    plan = store.engine.preview(repair_of(PATH, to=SPLIT))
    assert plan.needs == ("key", "numbers")
    assert "wrongly split" in plan.summary.warnings[0]


def test_a_restore_names_the_columns_that_history_lacks(db, store):
    incident(db)
    db.delete(PATH)
    plan = repair(store).plan
    assert (plan.action, plan.needs) == ("restore", ("key",))
    assert "created_by, created_date, sync_behavior, exclude_from_context, embedding" in plan.summary.warnings[0]
    assert rows(db) == [(FLAT, 1007, 5)]


def test_a_restore_goes_to_the_table_that_the_path_picks(db, store):
    db.save("Acme/_Thread", "t", 1, {"day": 1})
    db.delete("Acme/_Thread/t")
    before = db.checksums()
    applied = repair(store, "Acme/_Thread/t", None)
    assert rows(db, "acme.threads") == [(("Acme/_Thread", "t"), 1001, 1)]
    assert not found(store)
    undo(store, applied)
    assert db.checksums() == before


def test_a_lift_changes_no_history_and_lets_edits_reach_it_again(db, store):
    model(db, FLAT, 1, 1)
    model(db, FLAT, 7, 2)
    db.delete(PATH)
    model(db, FLAT, 1, 3)
    assert repair(store).plan.action == "lift"
    assert versions(db) == [(FLAT, 1, 1), (FLAT, 7, 2), (FLAT, 1007, 3)]


@pytest.mark.parametrize(
    ("id_", "options", "reason"),
    [
        ("x", {"node_type": "User"}, "mirrored"),
        ("x", {"node_type": "Role"}, "permissions"),
        ("_Policy", {}, "permissions"),
        ("x", {"table": "access"}, "permissions"),
    ],
)
def test_mirrored_and_permission_nodes_are_refused_as_their_finding_says(db, store, id_, options, reason):
    db.save("Acme", f"a/{id_}", 1, {}, **options)
    db.save("Acme/a", id_, 1, {}, **options)
    [fault] = audit(store, ["duplicate-path"])
    with pytest.raises(Refused, match=reason) as refused:
        store.engine.preview(Repair(fault.address))
    assert str(refused.value) == fault.refusal
    assert "Do not delete it" in fault.refusal


def test_an_address_in_several_places_or_none_is_refused(db, store):
    incident(db)
    model(db, FLAT, 1, 1, schema="acme")
    with pytest.raises(NeedsPlace) as refused:
        store.engine.preview(Repair(PATH))
    assert refused.value.places == ["acme.mesh_nodes", MODELS]
    for request in (Repair("Provider/none"), Repair(PATH, "old.mesh_nodes"), Repair(PATH, "pg_catalog.pg_class")):
        with pytest.raises(NotFound):
            store.engine.preview(request)
    with pytest.raises(Refused, match="can come from"):
        store.engine.preview(repair_of(PATH, MODELS, content_from=THIRD))


def test_a_preview_that_follows_writes_survives_new_versions_of_the_kept_content_and_a_prune(db, store):
    incident(db)
    following = Repair(PATH, MODELS, follow_writes=True)
    plan = store.engine.preview(following)
    model(db, SPLIT, 5, 6)
    db.sql("DELETE FROM provider.mesh_node_history WHERE version = 1")
    store.engine.apply(following, plan.id, SIGNED)
    assert rows(db) == [(FLAT, 1005, 6)]


WRITES = {"in place": (FLAT, 2, 2.5), "loser": (FLAT, 3, 2.5), "third": (THIRD, 1, 0), "content": (SPLIT, 5, 6)}


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_any_other_write_makes_a_preview_stale(db, store, write):
    incident(db)
    plan = store.engine.preview(REQUEST)
    model(db, *write)
    before = db.checksums()
    with pytest.raises(Stale):
        store.engine.apply(REQUEST, plan.id, SIGNED)
    assert db.checksums() == before


def test_the_rows_are_locked_while_the_plan_is_checked(db, store):
    incident(db)
    free = []

    def look(plan):
        free.extend(db.sql("SELECT id FROM provider.mesh_nodes FOR UPDATE SKIP LOCKED"))

    store.engine.apply(REQUEST, None, SIGNED, look)
    assert free == []


def test_a_key_that_appears_under_the_lock_is_caught_by_the_checks(db, store):
    incident(db)
    plan = store.engine.preview(REQUEST)
    with pytest.raises(Stale):
        store.engine.apply(REQUEST, plan.id, SIGNED, lambda plan: plan.rows == 5 and model(db, THIRD, 9, 0))
    assert len(rows(db)) == 3


def test_a_trigger_that_changes_the_content_is_announced_and_rolls_the_repair_back(mesh_db, own_store, monkeypatch):
    monkeypatch.setattr("idadmin.stores.retries.ATTEMPTS", 1)
    incident(mesh_db)
    mesh_db.sql("""
        CREATE FUNCTION blank() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.content = NULL; RETURN NEW; END';
        CREATE TRIGGER blank BEFORE UPDATE ON provider.mesh_nodes FOR EACH ROW EXECUTE FUNCTION blank()
    """)
    before = mesh_db.checksums()
    assert "trigger blank" in own_store.engine.preview(REQUEST).summary.warnings[0]
    with pytest.raises(Interrupted):
        repair(own_store)
    assert mesh_db.checksums() == before


def test_a_large_merge_needs_confirming_and_its_sql_stays_small(db, store, monkeypatch):
    for module in (limits, version_collisions):
        monkeypatch.setattr(module, "REPAIR_ROWS", 1000)
    long_history(db, FLAT, 1, 3600, 0, step=3)
    long_history(db, SPLIT, 1, 2400, 0, step=2)
    model(db, FLAT, 3601, 1)
    before = db.checksums()
    with pytest.raises(TooLarge):
        store.engine.preview(REQUEST)
    applied = repair(store, large=True)
    assert sum(len(step.sql) for step in applied.plan.steps) < 12_000
    assert len(applied.plan.summary.moves) < 5
    times = db.sql("SELECT last_modified FROM provider.mesh_node_history ORDER BY version")
    assert (len(times), times) == (2402, sorted(times))
    undo(store, applied)
    assert db.checksums() == before


@pytest.mark.parametrize(("keep_numbers", "changed", "needs"), [(False, 13, ("numbers",)), (True, 3, ("numbers",))])
def test_only_the_tail_of_a_long_kept_history_is_touched(db, store, monkeypatch, keep_numbers, changed, needs):
    for module in (limits, version_collisions):
        monkeypatch.setattr(module, "REPAIR_ROWS", 100)
    long_history(db, FLAT, 1, 2999, 0)
    long_history(db, SPLIT, 1500, 1501, 1490.5 / 86400)
    model(db, FLAT, 3000, 1)
    before = db.checksums()
    [fault] = audit(store)
    applied = repair(store, keep_numbers=keep_numbers)
    assert (applied.plan.rows, applied.plan.needs, fault.needs) == (changed, needs, needs)
    assert sum(move.versions for move in applied.plan.summary.moves) == 3002
    undo(store, applied)
    assert db.checksums() == before
