"""A version that a repair writes is idadmin's, and every other keeps its author."""

from contextlib import closing

import pytest

from tests.stores.memql.helpers import A1, OLD, World
from tests.stores.mesh.helpers import FLAT, PATH, SPLIT, incident, model, opened, repair, undo

FAULTS = {
    "merge": incident,
    "rekey": lambda db: model(db, SPLIT, 1, 1),
    "restore": lambda db: (incident(db), db.delete(PATH)),
    "lift": lambda db: (model(db, FLAT, 5, 1), db.delete(PATH), model(db, FLAT, 1, 2)),
}


@pytest.mark.parametrize("action", FAULTS)
def test_a_repaired_mesh_row_credits_idadmin_until_it_is_undone(mesh_db, action):
    FAULTS[action](mesh_db)
    before = mesh_db.checksums()
    with closing(opened(mesh_db)) as store:
        store.engine.enable()
        applied = repair(store)
        node = store.node(PATH)
        newest, *older = (version.author for version in store.history(node).versions)
        assert applied.entry.action == action
        assert applied.plan.summary.after[0].author == node.rows[0].author == newest == "idadmin"
        assert {"catalog-sync", "model-editor"} >= set(older) != set()
        undo(store, applied)
    assert mesh_db.checksums() == before


def test_the_copy_that_a_memql_merge_appends_credits_idadmin(memql_db):
    with World(memql_db) as world:
        world.write(OLD, 1, by=OLD)  # Its author is rewritten as a reference, but not that of its copy.
        world.write(A1, 2, by="portal")
        before = memql_db.checksums()
        applied = world.repair(A1, content_from=OLD)
        versions = world.store.history(world.store.node(A1)).versions
        assert [version.author for version in versions] == ["idadmin", "portal", A1]
        assert applied.plan.summary.after[0].author == "idadmin"
        world.undo(applied)
    assert memql_db.checksums() == before
