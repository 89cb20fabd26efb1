from contextlib import closing
from random import Random

import pytest

from idadmin.demo.stores import load_store
from idadmin.identity.mesh import keys_of
from idadmin.stores.errors import StoreError
from idadmin.stores.mesh.audit import checks
from tests.stores.mesh.helpers import ALL_RULES, MODELS, PATH, audit, found, incident, opened
from tests.support.planted import MESH
from tests.support.stores import day

SEGMENTS = ["a", "a", "A", "", "é", "_Thread", "source"]
TABLES = ["mesh_nodes"] * 4 + ["threads", "code"]
TYPES = ["LanguageModel"] * 3 + ["Markdown", "User", "AccessAssignment", None]


def test_the_demo_has_exactly_its_planted_faults(empty_db):
    with empty_db.connect() as connection:
        load_store(connection, "portal")
    with closing(opened(empty_db)) as store:
        assert found(store) == set(MESH)


def test_the_filters_hide_nothing_that_the_rules_see(db, store, monkeypatch):
    monkeypatch.setattr(checks, "BATCH_ROWS", 25)
    monkeypatch.setattr(checks, "PART_ROWS", 50)
    chance, paths = Random(4), set()
    for _ in range(500):
        top = chance.choice(["Acme"] * 6 + ["acme", "Old", "Other", ""])
        path = "/".join([top, *chance.choices(SEGMENTS, k=chance.randint(1, 3))])
        where = {"schema": chance.choice(["acme"] * 5 + ["old"]), "table": chance.choice(TABLES)}
        content = {"id": chance.choice(keys_of(path))[1]}
        key, at, type_ = chance.choice(keys_of(path)[-2:]), day(chance.randrange(9)), chance.choice(TYPES)
        db.save(*key, chance.randrange(5), content, at=at, node_type=type_, **where)
        if chance.random() < 0.3:
            db.delete(path, **where)
        paths.add(path)
    db.sql("DELETE FROM acme.mesh_node_history WHERE version = 0; ANALYZE acme.mesh_nodes, acme.mesh_node_history")
    places = [f"{schema}.{table}" for schema in ("acme", "old", "auth") for table in set(TABLES)]
    seen = {fault for place in places for fault in store.examine(place, paths)}
    assert {fault.rule.name for fault in seen} == set(ALL_RULES)
    assert audit(store) == seen
    for rule in ALL_RULES:
        assert audit(store, [rule]) == {fault for fault in seen if fault.rule.name == rule}


@pytest.mark.parametrize("analyzed", [False, True])
def test_a_shared_path_is_found_once_behind_more_rows_than_the_statistics_say(db, store, monkeypatch, analyzed):
    monkeypatch.setattr(checks, "BATCH_ROWS", 30)
    db.save("Acme", "a", 1, {})
    db.sql("ANALYZE acme.mesh_nodes, acme.mesh_node_history")
    db.sql("INSERT INTO acme.mesh_nodes (namespace, id) SELECT 'Acme', 'n' || n FROM generate_series(1, 300) n")
    db.save("Acme", "z/z", 1, {})
    db.save("Acme/z", "z", 2, {})
    if analyzed:
        db.sql("ANALYZE acme.mesh_nodes, acme.mesh_node_history")
    pieces = [piece for check in store.checks(["duplicate-path", "split-history"]) for piece in check.run()]
    assert [fault.address for piece in pieces for fault in piece.found] == ["Acme/z/z"]


def test_every_node_table_has_a_check_even_if_it_is_empty(store):
    assert len({check.scope for check in store.checks(["lost-node"])}) == 4 * 8 + 1


@pytest.mark.parametrize(
    "trouble", ["REVOKE SELECT ON acme.threads FROM {}", "LOCK acme.threads", "DROP TABLE acme.threads"]
)
def test_a_table_in_trouble_fails_only_its_own_check(mesh_db, monkeypatch, trouble):
    monkeypatch.setattr("idadmin.stores.retries.ATTEMPTS", 1)
    incident(mesh_db)
    mesh_db.save("Acme/_Thread", "t", 1, {}, table="threads")
    schemas = "provider, acme, old, old_versions, doc, auth"
    login = mesh_db.role(f"USAGE ON SCHEMA {schemas}", f"SELECT ON ALL TABLES IN SCHEMA {schemas}")
    failed, faults = [], set()
    with closing(opened(mesh_db, login.url)) as store, mesh_db.connect() as other:
        checks = store.checks(ALL_RULES)
        other.execute(trouble.format(login.name))
        if trouble.startswith("LOCK"):
            checks = store.checks(ALL_RULES)
        else:
            other.commit()
        for check in checks:
            try:
                faults |= {(fault.place, fault.address) for piece in check.run() for fault in piece.found}
            except StoreError:
                failed.append(check.scope)
    assert (failed, faults) == (["acme.threads"], {(MODELS, PATH)})
