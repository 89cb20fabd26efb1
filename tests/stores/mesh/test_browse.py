from contextlib import closing
from random import Random

import pytest

from idadmin.identity.mesh import child_of, keys_of, path_of, prefix_of
from idadmin.stores.errors import Refused
from idadmin.stores.mesh.browse import folder, folder_queries
from idadmin.stores.mesh.schema import partitions
from idadmin.stores.types.nodes import Browse
from tests.stores.mesh.helpers import FLAT, PATH, SPLIT, incident, listed, opened
from tests.support.paging import assert_pages_back

SEGMENTS = ["a", "A", "á", "ab", "a-b", "a0", "", "..", "%", "_", "\\", "'", "\n", "🙂", "龥", "\uffff"]
# The second ignores punctuation, as glibc's collations do.
COLLATIONS = {"icu": "en-US", "shifted": "en-US-u-ka-shifted", "bytes": None}


def labels(store, path, **options):
    return [child.label for child in listed(store, path, **options)]


def test_the_root_and_a_folder_join_partitions_and_satellite_tables(db, store):
    db.save("", "Acme", 1, {}, node_type="Space")
    db.save("Acme/Docs", "a", 1, {})
    db.save("Acme/Docs/a/_Thread", "t", 1, {}, table="threads")
    db.save("Old", "x", 1, {})
    acme, old = listed(store, "")
    assert [(row.place, row.type) for row in acme.rows] == [("acme.mesh_nodes", "Space")]
    assert (acme.is_folder, old.is_folder, old.rows) == (True, True, ())
    [a] = listed(store, "Acme/Docs")
    assert (a.is_folder, a.rows[0].version, a.rows[0].author) == (True, "1", "portal")
    assert listed(store, "Acme/Docs/a/_Thread")[0].rows[0].place == "acme.threads"


def test_a_duplicate_stands_together_in_the_folder_of_either_key(db, store):
    incident(db)
    assert labels(store, FLAT[0]) == ["z-ai", "z-ai/glm-5.3"]
    for path in (FLAT[0], SPLIT[0]):
        child = listed(store, path)[-1]
        assert (child.path, [row.key for row in child.rows]) == (PATH, [FLAT, SPLIT])
        assert {row.faults for row in child.rows} == {tuple(store.examine("provider.mesh_nodes", [PATH]))}


def test_rows_outside_their_own_schema_are_in_the_tree(db, store):
    db.save("Acme", "home", 1, {})
    db.save("Old/Docs", "lost", 1, {}, schema="acme")
    db.save("Registered/_Thread", "t", 1, {}, schema="provider", table="threads")
    assert labels(store, "") == ["Acme", "Old", "Registered"]
    assert listed(store, "Old/Docs")[0].rows[0].faults[0].rule.name == "misplaced-row"
    assert listed(store, "Registered/_Thread")[0].rows[0].faults == ()


def test_the_mirror_shows_only_its_stale_rows(db, store):
    db.save("Acme", "old", 1, {}, node_type="User")
    db.sql("UPDATE acme.mesh_nodes SET id = 'new'")
    places = [(child.label, [row.place for row in child.rows]) for child in listed(store, "Acme")]
    assert places == [("new", ["acme.mesh_nodes"]), ("old", ["auth.mesh_nodes"])]


def test_deleted_nodes_and_types_are_shown_on_request(db, store):
    db.save("Old", "gone", 1, {})
    db.save("Old", "model", 1, {}, node_type="Model")
    db.save("Old", "page", 1, {})
    db.save("Old/sub", "page", 1, {})
    db.delete("Old/gone")
    assert labels(store, "Old") == ["model", "page", "sub"]
    assert labels(store, "Old", type="model") == ["model", "sub"]
    gone, sub = listed(store, "Old", deleted=True)
    assert ([row.live for row in gone.rows], sub.is_folder) == ([False], True)


def test_the_deleted_state_counts_as_deleted_but_a_deleted_key_of_a_live_node_does_not(db, store):
    db.save("", "Acme", 1, {})
    db.save("", "Old", 1, {}, state=4)
    db.save("Acme", "marked", 1, {}, state=4)
    db.save("Acme/a", "b", 1, {})
    db.delete("Acme/a/b")
    db.save("Acme", "a/b", 2, {})
    assert [(c.label, c.rows[0].deleted) for c in listed(store, "Acme") if c.rows] == [("a/b", False), ("marked", True)]
    for path, expected in (("", ["Old"]), ("Acme", ["marked"]), ("Acme/a", [])):
        assert [child.label for child in listed(store, path, deleted=True) if child.rows] == expected
    assert [store.node(path).deleted for path in ("Acme/marked", "Acme/a/b")] == [True, False]
    assert [row.deleted for row in store.search(["Acme/marked"]).rows] == [True]


@pytest.mark.parametrize("collation", COLLATIONS)
def test_random_trees_list_every_entry_once_under_any_collation(empty_db, monkeypatch, collation):
    for module, name, value in [
        (folder, "PAGE_SIZE", 5),
        (folder_queries, "MAX_NAMESPACES", 7),
        (folder, "FEW", 9),
        (partitions, "FEW", 9),
    ]:
        monkeypatch.setattr(module, name, value)
    monkeypatch.setattr(folder, "MAX_SLASH_IDS", 0)
    db, chance, locale = empty_db, Random(collation), COLLATIONS[collation]
    db.sql(f"CREATE COLLATION c (provider = icu, locale = '{locale}')" if locale else 'CREATE COLLATION c FROM "C"')
    paths = set()
    for table in ("mesh_nodes", "threads", "code"):
        db.sql(f"""
            CREATE TABLE {table} (namespace text COLLATE c, id text COLLATE c, PRIMARY KEY (namespace, id), path text
                COLLATE c GENERATED ALWAYS AS (CASE WHEN namespace = '' THEN id ELSE namespace || '/' || id END) STORED)
        """)
        for _ in range(45):
            path = "/".join(
                [*chance.choice([[], ["a"], ["a"], ["A"]]), *chance.choices(SEGMENTS, k=chance.randint(1, 3))]
            )
            key = chance.choice(keys_of(path))
            db.sql(f"INSERT INTO {table} VALUES (%s, %s) ON CONFLICT DO NOTHING", key)
            paths.add(path_of(key))
    db.sql("CREATE INDEX ON mesh_nodes (path text_pattern_ops)")
    with closing(opened(db)) as store:
        for path in ("", "a", "A", "a/", "a/a", "/", "a/%"):
            below = {each for each in paths if each.startswith(prefix_of(path))}
            expected = {child_of(path, each) for each in below}
            children = listed(store, path)
            assert sorted(child.path for child in children) == sorted(expected)
            assert {child.path for child in children if child.rows} == expected & paths
            assert {child.path for child in children if child.is_folder} == {
                child_of(path, p) for p in below - expected
            }
            assert_pages_back(store, path)


def test_the_top_and_a_folder_with_slash_ids_page_backwards(db, store, monkeypatch):
    monkeypatch.setattr(folder, "PAGE_SIZE", 4)
    for number in range(9):
        db.save(f"Top{number}", "x", 1, {}, schema="acme")
        db.save("Acme", f"n{number}/{number % 2}" if number % 3 else f"n{number}", 1, {})
    assert [len(assert_pages_back(store, path)) > 2 for path in ("", "Acme")] == [True, True]


def test_a_forbidden_table_becomes_a_note(mesh_db):
    incident(mesh_db)
    login = mesh_db.role("USAGE ON SCHEMA provider", "SELECT ON provider.mesh_nodes, provider.access, provider.code")
    with closing(opened(mesh_db, login.url)) as store:
        listing = store.browse(Browse(SPLIT[0]))
        assert "provider.mesh_node_history" in " ".join(store.node(PATH).unread)
    assert listing.children[0].rows[0].faults[0].rule.name == "duplicate-path"
    assert "provider.threads" in " ".join(listing.notes)


def test_a_node_whose_table_cannot_be_read_is_not_listed_as_deleted(mesh_db):
    mesh_db.save("Acme", "kept", 1, {})
    login = mesh_db.role("USAGE ON SCHEMA acme", "SELECT ON acme.mesh_node_history")
    with closing(opened(mesh_db, login.url)) as store:
        listing = store.browse(Browse("Acme", deleted=True))
    assert (listing.children, listing.partial) == ((), True)


def test_a_partition_with_an_odd_name_is_found_as_soon_as_it_exists(mesh_db, own_store):
    listed(own_store, "")
    mesh_db.add_partition('né.w-"x"')
    mesh_db.sql('''INSERT INTO "né.w-""x""".mesh_nodes (namespace, id) VALUES ('Né.w-"x"', '')''')
    [child] = listed(own_store, 'Né.w-"x"')
    assert own_store.node(child.path, child.rows[0].place).rows[0].key == ('Né.w-"x"', "")


def test_crumbs_lead_through_empty_segments(store):
    assert store.crumbs("/a//b") == [("/a", "/a"), ("", "/a/"), ("b", "/a//b")]


@pytest.mark.parametrize("request_", [Browse("a", "x"), Browse("a", '["\\u0000","","","",true]'), Browse("a" * 4097)])
def test_a_damaged_cursor_or_an_overlong_path_is_refused(store, request_):
    with pytest.raises(Refused):
        store.browse(request_)
