"""Evidence that cannot be trusted, and releases that cannot read the result, make a repair a decision."""

from contextlib import closing

import pytest

from idadmin.demo.schemas import add_marker
from idadmin.stores.types.plans import Repair, Stale
from tests.stores.mesh.helpers import FLAT, MODELS, PATH, SIGNED, SPLIT, audit, incident, model, opened
from tests.support.repairs import repair_of

LIVE, HISTORY = "provider.mesh_nodes", "provider.mesh_node_history"


def judged(store):
    """The needs, on which finding and plan agree, and the evidence."""
    [fault] = audit(store)
    assert store.engine.preview(Repair(PATH, MODELS)).needs == fault.needs
    return fault.needs, " ".join(fault.evidence)


def redate(db, time, where):
    for table in (LIVE, HISTORY):
        db.sql(f"UPDATE {table} SET last_modified = '{time}' WHERE {where}")


@pytest.mark.parametrize(
    ("time", "where", "said"),
    [
        ("2099-01-01", "version = 1", "version 1, dated 2099"),
        ("infinity", "version = 2", "after the year 9999"),
        ("0001-01-01", "version > 2", "0001-01-01"),
        ("-infinity", "version > 2", "0001-01-01 or earlier"),
        ("2099-01-01", "version = 4", "Version 5 of"),
        ("2025-01-01", "version = 5", "Version 5 of"),
        ("2025-01-01", "version > 2", "is dated earlier"),
    ],
)
def test_an_impossible_or_contradictory_time_is_a_need(db, store, time, where, said):
    for version in range(1, 6):
        model(db, FLAT if version < 3 else SPLIT, version, version)
    assert judged(store)[0] == ()
    redate(db, time, where)
    needs, evidence = judged(store)
    assert ("times" in needs, said in evidence) == (True, True), evidence


@pytest.mark.parametrize(
    ("key", "beside"), [(FLAT, False), (SPLIT, False), (SPLIT, True)], ids=["lift", "rekey", "merge"]
)
def test_an_old_version_that_came_back_is_a_need(db, store, key, beside):
    if beside:
        model(db, FLAT, 1, 0)
    for version in range(1, 13):
        model(db, key, version, version)
    db.sql(f"DELETE FROM {LIVE} WHERE version = 12")
    model(db, key, 2, 2)
    needs, evidence = judged(store)
    assert (needs, "is back at version 2" in evidence, "version 12" in evidence) == (("rollback",), True, True)
    model(db, key, 2, 13)
    assert judged(store)[0] == ()


def test_a_last_write_that_only_history_has_is_a_need(db, store):
    model(db, FLAT, 1, 1)
    model(db, SPLIT, 2, 2)
    db.sql(f"DELETE FROM {LIVE} WHERE version = 2")
    assert judged(store)[0] == ("content",)


def test_a_slash_id_needs_a_decision_unless_the_marker_shows_a_release_that_reads_it(mesh_db, own_store):
    incident(mesh_db)
    assert judged(own_store)[0] == ()
    add_marker(mesh_db.connection)
    plan = own_store.engine.preview(Repair(PATH))
    assert judged(own_store)[0] == ()

    tables = "SELECT ON ALL TABLES IN SCHEMA provider, idadmin_journal"
    with closing(opened(mesh_db, mesh_db.role("USAGE ON SCHEMA provider, idadmin_journal", tables).url)) as blind:
        assert blind.engine.preview(Repair(PATH, MODELS)).needs == blind.examine(MODELS, [PATH])[0].needs
        assert blind.examine(MODELS, [PATH])[0].needs == ("old-release",)

    add_marker(mesh_db.connection, 53)
    needs, evidence = judged(own_store)
    assert (needs, "is at 53" in evidence) == (("old-release",), True)
    assert "old-release" not in own_store.engine.preview(repair_of(PATH, to=SPLIT)).needs
    with pytest.raises(Stale):
        own_store.engine.apply(Repair(PATH), plan.id, SIGNED)
    for damage in ("""UPDATE admin.mesh_nodes SET content = '{"Version": "new"}'""", "DELETE FROM admin.mesh_nodes"):
        mesh_db.sql(damage)
        assert judged(own_store)[0] == ("old-release",)
