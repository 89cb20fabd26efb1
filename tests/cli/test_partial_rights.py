"""A login that was given SELECT on the node table alone, as people often do."""

import json
from contextlib import closing

import pytest

from idadmin.stores.config import StoreConfig
from idadmin.stores.errors import Forbidden
from idadmin.stores.registry import open_store
from idadmin.stores.types.plans import Repair
from tests.support.incidents import duplicate, legacy


def addresses(result):
    return [json.loads(line)["address"] for line in result.stdout.splitlines()]


def test_a_mesh_without_its_history_shows_its_duplicates_and_never_counts_as_checked(idadmin, mesh_db):
    path = duplicate(mesh_db)
    login = mesh_db.role("USAGE ON SCHEMA provider", "SELECT ON provider.mesh_nodes")
    result = idadmin("audit", login.url, "--format", "jsonl", status=2)
    assert addresses(result) == [path]
    assert "may not read provider.mesh_node_history" in result.stderr
    [line] = [line for line in result.stderr.splitlines() if "permission denied for schema acme" in line]
    assert "acme.mesh_nodes, acme.notifications" in line
    assert 'GRANT USAGE ON SCHEMA "acme"' in idadmin("doctor", login.url, status=1).stdout
    with closing(open_store(StoreConfig("portal", login.url))) as store:
        [note] = store.node(path).unread
    assert "provider.mesh_node_history" in note
    assert "provider.threads" in note


def test_memql_without_its_heartbeats_is_browsed_and_audited_but_not_planned(idadmin, memql_db):
    address = legacy(memql_db)
    login = memql_db.role('SELECT ON "MemoryNodes", "SecretMemoryNodes", node_vectors, node_vectors_768')
    result = idadmin("audit", login.url, "--format", "jsonl", status=2)
    assert addresses(result) == [address]
    assert "may not read memory_liveness" in result.stderr
    with closing(open_store(StoreConfig("memql", login.url))) as store:
        assert "memory_liveness" in store.node(address).notes[0]
        with pytest.raises(Forbidden, match="memory_liveness"):
            store.engine.preview(Repair(address))


def test_a_partition_whose_nodes_are_a_view_is_not_checked_and_the_doctor_says_so(idadmin, mesh_db):
    mesh_db.sql("CREATE SCHEMA shadow CREATE VIEW mesh_nodes AS TABLE acme.mesh_nodes")
    assert "shadow.mesh_nodes is a view" in idadmin("audit", mesh_db.url, status=2).stderr
    assert "shadow.mesh_nodes is a view" in idadmin("doctor", mesh_db.url, status=1).stdout
