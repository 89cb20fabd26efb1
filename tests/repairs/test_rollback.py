"""A query's nodes go back to a time as one batch."""

from datetime import UTC, datetime

import pytest

from idadmin.repairs import rollback
from idadmin.stores import BadInput
from tests.repairs.helpers import run, run_undo
from tests.stores.engine.scenarios import AGENT, day
from tests.support.incidents import repair
from tests.support.repairs import operator

GOOD, BAD = {"enabled": True}, {"enabled": False}


def select(store, terms, revives=False):
    asked = rollback.Rollback(terms, datetime.now(UTC), day(2), revives)
    return rollback.select(operator(), store, asked, lambda done, note: None)


def when(days):
    return datetime.now(UTC) if days is None else day(days)


def short(address):
    return address.replace(":", "/").rpartition("/")[2]


def lists(batch):
    taken = {short(item.address) for item in batch.items.all()}
    return taken, {short(each.address): each.why for each in batch.left_out.all()}


class Mesh:
    folder = "Acme"

    def __init__(self, db):
        self.db = db

    def write(self, name, at, content, by="deploy", deleted=False):
        node_type = "ApiToken" if name == "token" else "Markdown"
        self.db.save(
            "Acme",
            name,
            2000 if at is None else at + 1,
            content,
            at=when(at),
            by=by,
            node_type=node_type,
            state=4 if deleted else 2,
        )

    def enabled(self):
        return {id for (id,) in self.db.sql("SELECT id FROM acme.mesh_nodes WHERE content -> 'enabled' = 'true'")}


class Memql(Mesh):
    folder = "v1"

    def write(self, name, at, content, by="deploy", deleted=False):
        concept = "v1:identity:apiToken" if name == "token" else AGENT
        self.db.append(concept, f"{concept}:{name}", {"deleted": True} if deleted else content, at=when(at), by=by)

    def enabled(self):
        rows = self.db.sql('SELECT DISTINCT ON (id) id, payload FROM "MemoryNodes" ORDER BY id, "createdAt" DESC')
        return {short(id) for id, payload in rows if payload == GOOD}


@pytest.fixture(params=["mesh", "memql"])
def deployed(request, transactional_db):
    """A store after a bad deploy, and the means to write to it."""
    is_mesh = request.param == "mesh"
    app = (Mesh if is_mesh else Memql)(request.getfixturevalue(f"{request.param}_db"))
    for name in ("a", "b", "edited", "deleted", "token", "untouched", "long-gone"):
        app.write(name, 0, GOOD, "ann")
    for name in ("a", "b", "edited", "token", "new"):
        app.write(name, 3, BAD)
    app.write("long-gone", 1, BAD, deleted=True)
    app.write("deleted", 3, BAD, deleted=True)
    app.write("edited", 4, BAD | {"note": 1}, "ann")
    return request.getfixturevalue("portal" if is_mesh else "memql"), app


def test_one_authors_writes_are_taken_back_and_the_rest_is_listed(deployed):
    store, app = deployed
    before, batch = app.db.checksums(), select(store, "author:deploy")
    left_out = {"new": "created since", "edited": "written by someone else since", "token": "yours to judge: revive"}
    assert lists(batch) == ({"a", "b", "deleted"}, left_out)
    assert app.db.checksums() == before
    run(store, batch)
    assert app.enabled() == {"a", "b", "deleted", "untouched"}
    assert not select(store, "author:deploy").items.exists()
    run_undo(store, batch)
    assert app.db.checksums() == before


def test_without_an_author_every_change_is_taken_back_and_a_token_only_when_that_is_decided(deployed):
    store, app = deployed
    batch = select(store, f"under:{app.folder}", revives=True)
    taken = {"a", "b", "deleted", "edited", "token"}
    assert lists(batch) == (taken, {"new": "created since", "untouched": "as it was then"})
    run(store, batch)
    assert app.enabled() == {*taken, "untouched"}


def test_a_write_between_preview_and_start_is_left_alone(deployed):
    store, app = deployed
    batch = select(store, "author:deploy")
    app.write("a", 5, BAD | {"note": 2}, "bob")
    app.write("b", 5, BAD | {"note": 3})
    run(store, batch)
    skipped = {short(item.address): item.message for item in batch.items.filter(outcome="skipped")}
    assert (skipped.keys(), "bob" in skipped["a"]) == ({"a", "b"}, True)
    assert app.enabled() == {"deleted", "untouched"}


def test_a_delete_without_a_date_is_taken_back_only_if_it_is_asked_for_or_followed_a_later_write(portal, mesh_db):
    app = Mesh(mesh_db)
    for name in ("undated", "later"):
        app.write(name, 0, GOOD)
    app.write("later", 3, BAD)
    mesh_db.sql("DELETE FROM acme.mesh_nodes")
    assert lists(select(portal, "under:Acme")) == ({"later"}, {"undated": rollback.UNDATED})
    run(portal, select(portal, "under:Acme is:deleted"))
    assert app.enabled() == {"undated", "later"}


def test_a_table_that_cannot_be_read_is_listed(transactional_db, add_store, mesh_db):
    mesh_db.sql("ALTER TABLE acme.mesh_nodes RENAME TO old_nodes; CREATE VIEW acme.mesh_nodes AS TABLE acme.old_nodes")
    batch = select(add_store("portal", mesh_db), "author:deploy")
    assert "acme.mesh_nodes" in batch.left_out.get(why=rollback.UNREAD).detail


def test_no_terms_are_no_query(portal):
    with pytest.raises(BadInput, match="whole store"):
        select(portal, " ")


def test_a_writer_that_strikes_again_is_rolled_back_again(deployed):
    store, app = deployed
    run(store, select(store, "author:deploy"))
    app.write("a", None, BAD)
    assert lists(select(store, "author:deploy"))[0] == {"a"}


def test_a_duplicate_that_was_merged_with_the_bad_content_is_rolled_back(portal, mesh_db):
    mesh_db.save("Acme", "a/b", 1, GOOD, at=day(0), by="ann", description="Only the old row has one.")
    mesh_db.save("Acme/a", "b", 2, BAD, at=day(3), by="deploy")
    assert lists(select(portal, "author:deploy")) == (set(), {"b": "to be merged or restored first"})
    repair(portal, "Acme/a/b", to=("Acme", "a/b"))
    run(portal, select(portal, "author:deploy"))
    assert mesh_db.sql("SELECT id, content FROM acme.mesh_nodes") == [("a/b", GOOD)]
