"""A healthy install raises no alarm, and nothing else passes for one."""

import re
from contextlib import closing

import pytest

from idadmin.demo.schemas import add_marker
from idadmin.stores.errors import Refused, StoreError
from idadmin.stores.types.plans import Repair
from tests.stores.mesh.helpers import ALL_RULES, MODELS, PATH, audit, found, incident, opened, repair, undo


def unchecked(store):
    problems = {}
    for check in store.checks(ALL_RULES):
        try:
            list(check.run())
        except StoreError as error:
            problems[check.scope] = str(error)
    return problems


def test_the_marker_and_the_applications_own_triggers_raise_no_alarm(mesh_db, own_store):
    add_marker(mesh_db.connection)
    mesh_db.save("Admin/Partition", "Acme", 1, {}, node_type="Partition")
    diagnosis = own_store.diagnose()
    assert (found(own_store), diagnosis.advice, diagnosis.problems) == (set(), (), ())
    incident(mesh_db)
    assert own_store.engine.preview(Repair(PATH)).summary.warnings == ()
    mesh_db.save("db_version", "x", 1, {}, schema="admin")
    assert found(own_store, ["misplaced-row"]) == {("misplaced-row", "admin.mesh_nodes", "db_version/x")}


def test_what_is_no_table_or_has_no_key_is_reported_as_not_checked(mesh_db, own_store):
    incident(mesh_db)
    mesh_db.sql("""
        CREATE SCHEMA keyless CREATE TABLE mesh_nodes (path text);
        CREATE SCHEMA unrelated CREATE VIEW code AS SELECT 1;
        CREATE MATERIALIZED VIEW doc.threads AS TABLE acme.threads;
        CREATE FOREIGN DATA WRAPPER nothing;
        CREATE SERVER nowhere FOREIGN DATA WRAPPER nothing;
        CREATE FOREIGN TABLE doc.code (namespace text, id text) SERVER nowhere;
        ALTER TABLE old_versions.mesh_node_history RENAME id TO name_of_node;
        ALTER TABLE provider.mesh_node_history RENAME TO kept;
        CREATE VIEW provider.mesh_node_history AS TABLE provider.kept
    """)
    expected = {
        "keyless.mesh_nodes": "no column namespace or id",
        "doc.threads": "a materialized view",
        "doc.code": "a foreign table",
        "old.mesh_nodes": "no column id",
        MODELS: "mesh_node_history is a view",
    }
    problems, diagnosis = unchecked(own_store), own_store.diagnose()
    assert (problems.keys(), len(diagnosis.problems)) == (expected.keys(), len(expected))
    for place, cause in expected.items():
        assert cause in problems[place]
        with pytest.raises(StoreError, match=cause):
            own_store.examine(place, [PATH])
    for request, cause in ((Repair(PATH), "leave that history behind"), (Repair("Keyless/x"), "no column")):
        with pytest.raises(StoreError, match=cause):
            own_store.engine.preview(request)


def test_a_fault_without_a_repair_is_refused_with_its_explanation(db, store):
    db.save("Acme/_Comment", "c", 1, {})
    db.save("Acme", "twin", 1, {})
    db.save("Acme", "Twin", 1, {})
    db.save("Acme", "gone", 1, {}, node_type="User", schema="auth")
    db.save("Acme", "a/b", 1, {}, node_type="User", schema="auth")
    db.save("Acme/a", "b", 1, {}, node_type="User")
    faults = audit(store)
    assert sorted(fault.rule.name for fault in faults) == ["case-twin", "misplaced-row", "stale-mirror", "stale-mirror"]
    for fault in faults:
        for place in (None, fault.place):
            with pytest.raises(Refused) as refused:
                store.engine.preview(Repair(fault.address, place))
            assert (type(refused.value), fault.rule.fix in str(refused.value)) == (Refused, True)


def test_a_small_install_with_triggers_named_against_their_order_is_repaired(empty_db):
    empty_db.sql("""
        CREATE TABLE mesh_nodes (namespace text, id text, version bigint, PRIMARY KEY (namespace, id));
        INSERT INTO mesh_nodes VALUES ('Acme/a', 'b', 2), ('Acme', 'a/b', 1);
        CREATE FUNCTION nothing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'
    """)
    for name in "cba":
        empty_db.sql(f"CREATE TRIGGER {name} AFTER UPDATE ON mesh_nodes FOR EACH ROW EXECUTE FUNCTION nothing()")
    empty_db.sql("ANALYZE")
    before = empty_db.checksums()
    with closing(opened(empty_db)) as store:
        store.engine.enable()
        applied = repair(store, "Acme/a/b", None)
        warnings = " ".join(applied.plan.summary.warnings)
        assert re.findall(r"trigger (\w+)", warnings) == ["a", "b", "c"]
        undo(store, applied)
    assert empty_db.checksums() == before
