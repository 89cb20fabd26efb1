from contextlib import closing

import pytest

from idadmin.stores import pack
from idadmin.stores.errors import NotFound, Refused
from tests.stores.mesh.helpers import (
    FLAT,
    MODELS,
    PATH,
    SPLIT,
    found,
    incident,
    long_history,
    model,
    opened,
    repair,
    undo,
)
from tests.support.database import raw_json


def test_a_node_has_every_key_with_its_content_and_history(db, store):
    incident(db)
    node = store.node(PATH)
    assert (node.place, node.folder, [row.key for row in node.rows]) == (MODELS, SPLIT[0], [FLAT, SPLIT])
    assert ("State", "active") in node.rows[0].facts
    assert store.snapshots(node, [node.rows[1].ref])[0].content == node.rows[1].content
    versions = store.history(store.node(PATH, MODELS)).versions
    assert [(each.key, each.number, each.collides) for each in versions] == [
        *((SPLIT, "4", False), (SPLIT, "3", False), (SPLIT, "1", True), (FLAT, "2", False), (FLAT, "1", True))
    ]
    assert '"day": 3' in store.snapshots(node, [versions[2].ref])[0].content.text


def test_history_pages_give_every_version_once(db, store):
    long_history(db, FLAT, 1, 70, 0)
    long_history(db, SPLIT, 20, 80, 0)
    model(db, FLAT, 70, 1)
    pages = [store.history(store.node(PATH, MODELS))]
    while pages[-1].next:
        pages.append(store.history(store.node(PATH, MODELS), pages[-1].next))
    versions = [version for page in pages for version in page.versions]
    assert (len(pages), len({version.ref for version in versions}), len(versions)) == (3, 132, 132)
    assert versions[0].note == "live row, not in history"
    assert versions == sorted(versions, key=lambda version: version.written, reverse=True)


def test_a_vanished_node_is_read_from_the_versions_schema(db, store):
    db.save("Old", "gone", 1, raw_json("1.10"))
    db.delete("Old/gone")
    [row] = store.node("Old/gone").rows
    assert (row.live, row.place, row.content.text) == (False, "old.mesh_nodes", "1.10")


def test_the_place_that_the_path_picks_comes_first_and_the_mirror_only_on_request(db, store):
    db.save("Provider", "x", 1, {}, schema="acme")
    db.save("Provider", "x", 1, {}, node_type="User")
    assert store.node("Provider/x").places == (MODELS, "acme.mesh_nodes")
    assert store.node("Provider/x", "auth.mesh_nodes").faults == ()


def test_what_is_not_stored_is_not_found(db, store):
    incident(db)
    for address, place in [("Provider/none", None), (PATH, "acme.mesh_nodes"), (PATH, "nonsense")]:
        with pytest.raises(NotFound):
            store.node(address, place)
    with pytest.raises(NotFound):
        store.snapshots(store.node(PATH), [pack("pg_catalog", *FLAT, 1)])
    with pytest.raises(Refused):
        store.history(store.node(PATH, MODELS), '[{"0.19":"x"}]')


@pytest.mark.parametrize("columns", ["", ", content json, extra point", ", path text, version int, name varchar(9)"])
def test_a_bare_table_is_browsed_audited_and_repaired(empty_db, columns):
    db = empty_db
    db.sql(f"CREATE TABLE mesh_nodes (namespace text, id text{columns}, PRIMARY KEY (namespace, id))")
    db.sql("INSERT INTO mesh_nodes (namespace, id) VALUES ('A', 'b/c'), ('A/b', 'c'), ('A/Source', 'd')")
    if "path" in columns:
        db.sql("UPDATE mesh_nodes SET path = namespace || '/' || id, version = 1")
    before = db.checksums()
    with closing(opened(db)) as store:
        store.engine.enable()
        node = store.node("A/b/c")
        assert (node.place, len(node.rows), len(store.history(node).versions)) == ("public.mesh_nodes", 2, 2)
        assert found(store) == {("duplicate-path", "public.mesh_nodes", "A/b/c")}
        applied = repair(store, "A/b/c", None)
        assert not found(store)
        undo(store, applied)
    assert db.checksums() == before
