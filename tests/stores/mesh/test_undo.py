import pytest

from idadmin.stores.errors import LaterWrites, Refused
from idadmin.stores.types.plans import Stale, Undo
from tests.stores.mesh.helpers import FLAT, PATH, SIGNED, SPLIT, incident, model, repair, rows, undo, versions

CHAINS = [(FLAT, 1, 1), (FLAT, 2, 2), (SPLIT, 1, 3), (SPLIT, 3, 4), (SPLIT, 4, 5)]


@pytest.fixture
def merged(db, store):
    incident(db)
    return repair(store)


def refused_then_kept(db, store, applied, naming):
    before = db.checksums()
    with pytest.raises(LaterWrites, match=naming):
        undo(store, applied)
    assert db.checksums() == before
    plan = undo(store, applied, keep_later=True).plan
    assert [(row.key, int(row.version)) for row in plan.summary.after] == [row[:2] for row in rows(db)]
    return plan


def test_pruned_snapshots_stay_pruned(db, store, merged):
    db.sql("DELETE FROM provider.mesh_node_history WHERE version IN (2, 7, 1007)")
    undo(store, merged)
    assert rows(db) == [(FLAT, 2, 2), (SPLIT, 4, 5)]
    assert versions(db) == [(FLAT, 1, 1), (SPLIT, 1, 3), (SPLIT, 3, 4)]


def test_a_later_version_is_named_and_can_be_kept(db, store, merged):
    model(db, FLAT, 1008, 9)
    refused_then_kept(db, store, merged, "version 1008 was written .* by catalog-sync")
    assert rows(db) == [(FLAT, 1008, 9), (SPLIT, 4, 5)]
    assert versions(db) == sorted([*CHAINS, (FLAT, 1007, 5), (FLAT, 1008, 9)])


def test_an_edit_in_place_is_a_later_write(db, store, merged):
    db.sql("UPDATE provider.mesh_nodes SET sync_behavior = 3")
    refused_then_kept(db, store, merged, r"edited in place \(sync_behavior\)")
    assert db.sql("SELECT sync_behavior FROM provider.mesh_nodes WHERE version = 1007") == [(3,)]


def test_a_path_that_was_deleted_since_stays_deleted(db, store, merged):
    db.delete(PATH)
    refused_then_kept(db, store, merged, "was deleted")
    assert rows(db) == []
    assert versions(db) == sorted([*CHAINS, (FLAT, 1007, 5)])


def test_a_duplicate_that_came_back_keeps_its_row_and_its_number(db, store, merged):
    model(db, SPLIT, 4, 9)
    refused_then_kept(db, store, merged, "version 4 was written .* by model-editor")
    assert rows(db) == [(FLAT, 2, 2), (SPLIT, 4, 9)]
    assert versions(db) == sorted([*CHAINS[:4], (FLAT, 7, 5), (SPLIT, 4, 9)])


def test_a_rekeyed_row_goes_back_with_its_later_versions(db, store):
    model(db, SPLIT, 1, 1)
    rekeyed = repair(store)
    model(db, FLAT, 1002, 2)
    refused_then_kept(db, store, rekeyed, "1002")
    assert rows(db) == [(SPLIT, 1002, 2)]
    assert versions(db) == [(SPLIT, 1, 1), (SPLIT, 1001, 1), (SPLIT, 1002, 2)]


def test_a_restored_node_that_was_edited_stays(db, store):
    incident(db)
    db.delete(PATH)
    restored = repair(store)
    model(db, FLAT, 1008, 9)
    refused_then_kept(db, store, restored, "1008")
    assert rows(db) == [(FLAT, 1008, 9)]


def test_a_write_after_the_preview_of_an_exact_undo_stops_it(db, store, merged):
    request = Undo(merged.entry.id, keep_later=True)
    plan = store.engine.preview(request)
    model(db, FLAT, 1008, 9)
    with pytest.raises(Stale):
        store.engine.apply(request, plan.id, SIGNED)


def test_a_node_that_has_become_mirrored_is_not_undone(db, store, merged):
    db.save(*FLAT, 1008, {}, node_type="Space")
    with pytest.raises(Refused, match="mirrored"):
        undo(store, merged, keep_later=True)


def test_columns_added_or_dropped_since_are_no_later_write(mesh_db, own_store):
    incident(mesh_db)
    applied = repair(own_store, keep_numbers=True)
    for table in ("mesh_nodes", "mesh_node_history"):
        mesh_db.sql(f"ALTER TABLE provider.{table} ADD tier int NOT NULL DEFAULT 7")
    mesh_db.sql("ALTER TABLE provider.mesh_nodes DROP sync_behavior")
    undo(own_store, applied)
    assert versions(mesh_db) == CHAINS
    assert mesh_db.sql("SELECT version, tier FROM provider.mesh_nodes ORDER BY 1") == [(2, 7), (4, 7)]


def test_an_undo_is_refused_when_its_history_table_is_gone(mesh_db, own_store):
    incident(mesh_db)
    applied = repair(own_store)
    mesh_db.sql("DROP TABLE provider.mesh_node_history")
    with pytest.raises(Refused, match="history table in provider is gone"):
        undo(own_store, applied)
