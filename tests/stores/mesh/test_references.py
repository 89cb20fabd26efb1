import pytest

from idadmin.stores import BadInput
from idadmin.stores.mesh.browse import links, referrers
from tests.stores.mesh.helpers import PATH, incident

TARGET = 'Acme/a "b"\\é'


def every_step(store, path):
    steps = [store.referrers(path)]
    while steps[-1].next:
        steps.append(store.referrers(path, steps[-1].next))
    return [row.address for step in steps for row in step.rows], steps


def test_a_path_is_looked_up_and_other_strings_are_left_alone(db, store):
    incident(db)
    db.save("", "Acme", 1, {})
    db.save("Acme/_Thread", "launch", 1, {}, table="threads")
    db.save("Acme/Docs", "gone", 1, {})
    db.delete("Acme/Docs/gone")
    db.save("Acme", "binned", 1, {}, state=4)
    db.save("Acme", "a name of many short words", 1, {})
    expected = {
        **dict.fromkeys([PATH, "Acme", "Acme/_Thread/launch", "Acme/a name of many short words"], "node"),
        **dict.fromkeys(["Acme/Docs/gone", "Acme/binned"], "deleted"),
        **dict.fromkeys(["Provider/OpenRouter", "Acme/_Thread"], "folder"),
        **dict.fromkeys(["Acme/nothing", "acme/binned", "Acme/bin", "Old/x y"], "missing"),
    }
    plain = ["text/html", "Old", "", "https://x/Acme", "Acme/x was moved to the archive", "Acme/\0", "Acme/\ud800"]
    assert store.look_up([*plain, *expected]).found == expected


def test_an_install_with_only_the_shared_schema_knows_its_partitions_by_their_rows(mesh_db, own_store):
    mesh_db.add_partition("shared")
    mesh_db.sql("DROP SCHEMA IF EXISTS public CASCADE; ALTER SCHEMA shared RENAME TO public")
    mesh_db.sql("SET session_replication_role = replica; INSERT INTO mesh_nodes (namespace, id) VALUES ('Tiny', 'a')")
    found = own_store.look_up(["Tiny/a", "Tiny/b", "text/html", "public/index.html", "word"]).found
    assert found == {"Tiny/a": "node", "Tiny/b": "missing"}


def test_what_is_past_a_limit_is_not_called_missing(own_store, monkeypatch):
    store = own_store
    paths = [f"Acme/{number}" for number in range(300)]
    assert list(store.look_up(paths).found.values()) == ["missing"] * 100 + ["unchecked"] * 200
    monkeypatch.setattr(links, "MAX_TABLES", 2)
    assert store.look_up(["Acme/a", "Provider/a"]).found == {"Acme/a": "missing", "Provider/a": "unchecked"}


def test_referrers_name_the_path_whole_in_their_current_content_or_main_node(db, store):
    db.save("Provider", "deep", 1, {"a": [{"b": TARGET}]})
    db.save("Acme/Users", "mirrored", 1, [TARGET], node_type="User")
    db.save("Acme/_Comment", "c", 1, None, table="annotations", main_node=TARGET)
    db.save("Acme", TARGET.removeprefix("Acme/"), 1, {"self": TARGET})
    db.save("Acme", "longer", 1, {"a": f"{TARGET}/x", TARGET: 1})
    for version, content in enumerate([{"a": TARGET}, {}]):
        db.save("Acme", "earlier", version, content)
    found, steps = every_step(store, TARGET)
    assert found == ["Acme/_Comment/c", "Acme/Users/mirrored", "Provider/deep"]
    assert "of 7 rows" in steps[-1].looked


def test_a_table_that_was_empty_a_moment_ago_is_read(db, store):
    assert every_step(store, TARGET)[0] == []
    db.save("Old/_Activity", "new", 1, TARGET, table="activities")
    assert every_step(store, TARGET)[0] == ["Old/_Activity/new"]


@pytest.mark.parametrize("limit", [{"PIECE_ROWS": 3}, {"PIECE_BYTES": 1}, {"PAGE_SIZE": 2}])
def test_short_steps_find_each_referrer_once_and_count_each_row_once(db, store, monkeypatch, limit):
    for name, value in {"STEP_SECONDS": 0, **limit}.items():
        monkeypatch.setattr(referrers, name, value)
    paths = [f"{root}/n{number}" for root in ("Provider", "Acme") for number in range(6)]
    for at, path in enumerate(paths):
        db.save(*path.split("/"), 1, {"to": PATH if at % 3 else ""})
    found, steps = every_step(store, PATH)
    assert found == [path for at, path in enumerate(paths) if at % 3]
    assert len(steps) >= 4
    assert any("of 3 rows" in step.looked and "provider.mesh_nodes up to Provider/n2." in step.looked for step in steps)
    assert "of 12 rows" in steps[-1].looked


@pytest.mark.parametrize("value", ["Acme/boss", "Host=db;Password=hunter2"])
def test_a_masked_value_changes_nothing_that_a_step_tells(db, store, monkeypatch, value):
    monkeypatch.setattr(referrers, "PAGE_SIZE", 2)
    is_path = "/" in value
    for number in range(5):
        db.save("Acme", f"hidden-{number}", 1, {"password": value}, main_node=None if is_path else value)
    assert every_step(store, value) == every_step(store, f"{value}x")
    db.save("Acme", "plain", 1, {"note": value})
    assert every_step(store, value)[0] == ["Acme/plain"] * is_path


@pytest.mark.parametrize("after", ["x", "[]", '["a",true,"","",-1,0]'])
def test_a_damaged_cursor_is_refused(store, after):
    with pytest.raises(BadInput):
        store.referrers(PATH, after)
