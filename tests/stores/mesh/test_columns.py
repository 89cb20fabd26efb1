"""A merge keeps what only one row has, asks about conflicts, and leaves no dropped value to pruning."""

import pytest

from idadmin.content import MASK
from idadmin.stores.types.plans import Difference, Repair, Stale
from tests.stores.mesh.helpers import FLAT, MODELS, PATH, SIGNED, SPLIT, THIRD, audit, model, repair, undo
from tests.support.database import raw_json
from tests.support.stores import day


def needs(store):
    [fault] = audit(store)
    assert store.engine.preview(Repair(PATH, MODELS)).needs == fault.needs
    return fault.needs


def live(db, columns):
    [row] = db.sql(f"SELECT {columns} FROM provider.mesh_nodes")
    return row


def spared(db, store, column):
    """What the journal has of a column after pruning twice."""
    for _ in range(2):
        store.engine.prune(day(9999), SIGNED)
    return [value for (value,) in db.sql("SELECT image ->> %s FROM idadmin_journal.images", [column])]


def test_a_value_that_only_one_row_has_is_kept_and_shown(db, store):
    model(db, THIRD, 1, 1, exclude_from_context=["search"])
    model(db, FLAT, 2, 2, sync_behavior=1, icon="star")
    model(db, SPLIT, 3, 3, main_node=PATH)
    before = db.checksums()
    assert needs(store) == ()
    applied = repair(store)
    assert live(db, "sync_behavior, icon, exclude_from_context, main_node") == (1, "star", ["search"], PATH)
    differences = {each.column: each for each in applied.plan.summary.differences}
    assert list(differences) == ["icon", "main_node", "sync_behavior", "exclude_from_context"]
    assert differences["icon"] == Difference("icon", ((THIRD, ""), (FLAT, "star"), (SPLIT, "")), FLAT, False)
    assert store.journal.prunable(day(9999)).kept == 0
    undo(store, applied)
    assert db.checksums() == before


def test_a_conflict_is_a_need_and_the_dropped_value_survives_pruning(db, store):
    model(db, FLAT, 1, 1, sync_behavior=1)
    model(db, SPLIT, 2, 2, sync_behavior=2)
    assert needs(store) == ("columns",)
    [difference] = repair(store).plan.summary.differences
    assert (difference.kept, difference.conflict, live(db, "sync_behavior")) == (SPLIT, True, (2,))
    assert spared(db, store, "sync_behavior") == ["1"]


def test_unknown_columns_go_by_their_defaults_and_are_masked(mesh_db, own_store):
    added = ("tags text[] DEFAULT '{}'", "tier text DEFAULT 'basic'", "api_key text", "extra jsonb", "notes text")
    mesh_db.sql("ALTER TABLE provider.mesh_nodes " + ", ".join(f"ADD {column}" for column in added))
    extra = raw_json('{"password": "hunter2"}')
    model(mesh_db, FLAT, 1, 1, tags=["a"], tier="gold", api_key="hunter2", extra=extra, notes="word " * 100)
    model(mesh_db, SPLIT, 2, 2)
    assert needs(own_store) == ()
    plan = repair(own_store).plan
    shown = {each.column: dict(each.values) for each in plan.summary.differences}
    assert shown["tier"] == {FLAT: "gold", SPLIT: "basic (default)"}
    assert (shown["api_key"][FLAT], len(shown["notes"][FLAT]), "hunter2" in repr(plan)) == (MASK, 80, False)
    assert live(mesh_db, "tags, tier, api_key") == (["a"], "gold", "hunter2")


def test_a_value_in_a_column_that_history_lacks_survives_pruning(mesh_db, own_store):
    mesh_db.sql("DROP TRIGGER mesh_node_copy_to_history ON provider.mesh_nodes")
    mesh_db.sql("ALTER TABLE provider.mesh_node_history DROP icon")
    model(mesh_db, FLAT, 1, 1, icon="star")
    model(mesh_db, SPLIT, 2, 2, icon="moon")
    repair(own_store)
    assert spared(mesh_db, own_store, "icon") == ["star"]


def test_a_new_conflict_makes_even_a_preview_that_follows_writes_stale(db, store):
    model(db, FLAT, 1, 1, icon="star", sync_behavior=1)
    model(db, SPLIT, 2, 2, icon="moon")
    request = Repair(PATH, MODELS, follow_writes=True)
    plan = store.engine.preview(request)
    model(db, SPLIT, 3, 3, sync_behavior=2)
    with pytest.raises(Stale):
        store.engine.apply(request, plan.id, SIGNED)


def test_content_from_history_wipes_no_column_of_the_live_row(db, store):
    model(db, SPLIT, 1, 1, category="old")
    db.delete(PATH)
    model(db, FLAT, 2, 2, icon="star", category="new", sync_behavior=1)
    before = db.checksums()
    applied = repair(store, content_from=SPLIT)
    assert applied.plan.needs == ("content", "columns")
    assert [(each.column, each.kept) for each in applied.plan.summary.differences] == [
        ("category", SPLIT),
        ("icon", FLAT),
    ]
    assert live(db, "content -> 'day', category, icon, sync_behavior") == (1, "old", "star", 1)
    undo(store, applied)
    assert db.checksums() == before


@pytest.mark.parametrize("nothing", [None, raw_json("null")])
def test_no_content_in_the_newest_row_is_a_need(db, store, nothing):
    model(db, FLAT, 1, 1)
    db.save(*SPLIT, 2, nothing, at=day(2), node_type="LanguageModel")
    assert needs(store) == ("content",)
