"""A revert in a mesh: which version it takes, what it keeps, and what it refuses."""

import pytest

from idadmin.stores import BadInput, NotFound, Refused
from idadmin.stores.types import CreatedSince, NoHistory, SeveralKeys, Stale, Unchanged, Undo, WrittenByOthers
from tests.stores.engine.helpers import SIGNED, listening, open_at
from tests.stores.engine.scenarios import content, day
from tests.support.repairs import repair_of

PATH, KEY = "Acme/page", ("Acme", "page")


@pytest.fixture
def store(mesh_db):
    with open_at("mesh", mesh_db.url) as store:
        store.engine.enable()
        yield store


def back_to(days, path=PATH, **choices):
    return repair_of(path, action="revert", as_of=day(days).isoformat(), **choices)


def revert(store, request):
    return store.engine.apply(request, store.engine.preview(request).id, SIGNED)


def undo(store, applied):
    store.engine.apply(Undo(applied.entry.id), None, SIGNED)


def overwrite(db, key=KEY, **columns):
    db.save(*key, 1, content("first"), at=day(0), **columns)
    db.save(*key, 2, content("good"), at=day(1), name="Good", **columns)
    db.save(*key, 3, {"mark": "bad"}, at=day(3), by="deploy", name="Bad", **columns)


def test_it_writes_the_old_state_as_the_newest_version_and_keeps_what_history_lacks(store, mesh_db):
    mesh_db.sql("ALTER TABLE acme.mesh_nodes ADD unknown text")
    overwrite(mesh_db, sync_behavior=2, exclude_from_context=["x"], unknown="kept")
    own = "SELECT created_by, created_date, sync_behavior, exclude_from_context, unknown FROM acme.mesh_nodes"
    before = mesh_db.sql(own)
    with listening(mesh_db) as heard:
        revert(store, back_to(2))
        assert heard() == [("UPDATE", PATH)]
    history = mesh_db.sql("SELECT version, name, content::text FROM acme.mesh_node_history ORDER BY 1")
    assert [row[0] for row in history] == [1, 2, 3, 1003]
    assert mesh_db.sql("SELECT name, content::text FROM acme.mesh_nodes") == [history[1][1:]] == [history[3][1:]]
    assert mesh_db.sql(own) == before
    assert not mesh_db.save(*KEY, 4, {}), "a hub that has not heard"
    assert mesh_db.save(*KEY, 1004, {})


def test_a_live_row_that_history_lacks_is_added_to_it(store, mesh_db):
    overwrite(mesh_db)
    mesh_db.save(*KEY, 3, {"mark": "unrecorded"}, at=day(4), by="deploy")
    applied = revert(store, back_to(2))
    history = "SELECT version, changed_by, content ->> 'mark' FROM acme.mesh_node_history WHERE version > 3 ORDER BY 1"
    assert mesh_db.sql(history) == [(4, "deploy", "unrecorded"), (1003, "idadmin", "good")]
    assert applied.entry.place == "acme.mesh_nodes"


@pytest.mark.parametrize("key", [KEY, ("Old", "page")])
@pytest.mark.parametrize("how", ["history only", "state 4"])
def test_it_brings_back_a_deleted_node(store, mesh_db, key, how):
    overwrite(mesh_db, key)
    path = "/".join(key)
    mesh_db.delete(path) if how == "history only" else mesh_db.save(*key, 4, {}, at=day(4), state=4)
    before = mesh_db.checksums()
    applied = revert(store, back_to(2, path))
    assert (store.node(path).deleted, store.node(path).rows[0].name, applied.plan.needs) == (False, "Good", ())
    undo(store, applied)
    assert mesh_db.checksums() == before


def test_its_undo_announces_no_delete_while_another_key_has_a_row(store, mesh_db):
    overwrite(mesh_db, ("Acme", "a/b"))
    mesh_db.delete("Acme/a/b")
    applied = revert(store, back_to(2, "Acme/a/b"))
    mesh_db.save("Acme/a", "b", 1, {})
    with listening(mesh_db) as heard:
        undo(store, applied)
        assert ("DELETE", "Acme/a/b") not in heard()
    assert mesh_db.sql("SELECT id FROM acme.mesh_nodes") == [("b",)]


def test_a_version_is_taken_by_its_ref_even_if_another_has_the_same_time(store, mesh_db):
    for version in (1, 2, 3):
        mesh_db.save(*KEY, version, {"n": version}, at=day(0))
    *_, first = store.history(store.node(PATH)).versions
    revert(store, repair_of(PATH, action="revert", ref=first.ref))
    assert mesh_db.sql("SELECT content FROM acme.mesh_nodes") == [({"n": 1},)]
    mesh_db.sql("DELETE FROM acme.mesh_node_history WHERE version = 1")
    with pytest.raises(NotFound):
        store.engine.preview(repair_of(PATH, action="revert", ref=first.ref))


def test_each_refusal_names_its_cause(store, mesh_db):
    overwrite(mesh_db)
    overwrite(mesh_db, ("Doc", "page"))
    for key in (("Acme", "pruned"), ("Acme", "a/b"), ("Acme/a", "b"), ("Acme", "again")):
        overwrite(mesh_db, key)
    mesh_db.sql("DELETE FROM acme.mesh_node_history WHERE id = 'pruned' AND version < 3")
    mesh_db.save("Acme", "again", 4, {}, at=day(4), state=4)
    mesh_db.save("Acme", "again", 5, {}, at=day(6))
    for request, error in [
        (back_to(3), Unchanged),
        (back_to(-1), CreatedSince),
        (back_to(5, "Acme/again"), CreatedSince),
        (back_to(2, "Acme/pruned"), NoHistory),
        (back_to(2, "Doc/page"), NoHistory),
        (back_to(2, "Acme/a/b"), SeveralKeys),
        (back_to(100_000), BadInput),
        (back_to(2, follow_writes=True), BadInput),
        (repair_of(PATH, action="revert"), BadInput),
    ]:
        with pytest.raises(error):
            store.engine.preview(request)
    revert(store, back_to(2))
    with pytest.raises(Unchanged):
        store.engine.preview(back_to(2))


def test_another_author_counts_even_if_the_named_one_wrote_last(store, mesh_db):
    overwrite(mesh_db)
    assert store.engine.preview(back_to(2, only_author="DEPLOY"))
    mesh_db.save(*KEY, 4, {"mark": "bad"}, at=day(4), by="idadmin", name="Bad")
    assert store.engine.preview(back_to(2, only_author="deploy")), "a repair has only repeated the deploy's content"
    mesh_db.save(*KEY, 5, {}, at=day(5), by="ann")
    mesh_db.save(*KEY, 6, {}, at=day(6), by="deploy")
    with pytest.raises(WrittenByOthers, match="ann"):
        store.engine.preview(back_to(2, only_author="deploy"))


def test_the_plan_outlasts_a_moving_time_but_not_a_write(store, mesh_db):
    overwrite(mesh_db)
    plan = store.engine.preview(back_to(2))
    assert store.engine.preview(back_to(2.5)).id == plan.id != store.engine.preview(back_to(0.5)).id
    mesh_db.save(*KEY, 4, {})
    with pytest.raises(Stale):
        store.engine.apply(back_to(2), plan.id, SIGNED)


@pytest.mark.parametrize("deleted", ["no", "yes", "with a stale mirror row"])
def test_a_token_needs_a_decision_and_its_mirror_follows_both_ways(store, mesh_db, deleted):
    overwrite(mesh_db, node_type="ApiToken")
    if deleted != "no":
        mesh_db.delete(PATH)
    if "stale" in deleted:
        mesh_db.save(*KEY, 7, {}, node_type="ApiToken", schema="auth")
    before = mesh_db.checksums()
    applied = revert(store, back_to(2))
    assert applied.plan.needs == ("revive",)
    assert mesh_db.sql("SELECT content ->> 'mark' FROM auth.mesh_nodes") == [("good",)]
    undo(store, applied)
    assert mesh_db.checksums() == before


@pytest.mark.parametrize("deleted", [False, True])
def test_a_role_gives_its_old_permissions_again_until_the_undo(store, mesh_db, deleted):
    grant = {"accessObject": "ann", "roles": [{"role": "Editor"}]}
    mesh_db.save("Acme/_Access", "ann", 1, grant, node_type="AccessAssignment", table="access")
    mesh_db.save("Acme", "Editor", 1, {"permissions": 15}, at=day(0), node_type="Role")
    mesh_db.save("Acme", "Editor", 2, {"permissions": 1}, at=day(3), node_type="Role")
    if deleted:
        mesh_db.delete("Acme/Editor")

    def state():
        return {table: sum for table, sum in mesh_db.checksums().items() if not table.endswith("_shadow")}

    before = state()
    applied = revert(store, back_to(2, "Acme/Editor"))
    assert applied.plan.needs == ("revive",)
    assert mesh_db.sql("SELECT count(*) FROM acme.user_effective_permissions") == [(4,)]
    undo(store, applied)
    assert state() == before


def test_a_mirrored_node_keeps_its_type(store, mesh_db):
    mesh_db.save(*KEY, 1, {}, at=day(0))
    mesh_db.save(*KEY, 2, {}, at=day(3), node_type="User")
    with pytest.raises(Refused, match="mirrored"):
        store.engine.preview(back_to(2))


def test_an_undo_around_a_later_write_leaves_the_rescued_row_in_history(store, mesh_db):
    overwrite(mesh_db)
    mesh_db.save(*KEY, 3, {"mark": "unrecorded"}, at=day(4), by="deploy")
    entry = revert(store, back_to(2)).entry
    mesh_db.save(*KEY, 1004, {"mark": "later"})
    store.engine.apply(Undo(entry.id, keep_later=True), None, SIGNED)
    assert mesh_db.sql("SELECT content ->> 'mark' FROM acme.mesh_node_history WHERE version = 4") == [("unrecorded",)]
