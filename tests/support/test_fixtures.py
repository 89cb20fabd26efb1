import time

import psycopg
import pytest

from tests.support.database import raw_json
from tests.support.programs import require
from tests.support.servers import hot_standby, pgbouncer


def test_databases_are_utf8_with_a_linguistic_collation(empty_db):
    assert empty_db.sql("SELECT current_setting('server_encoding'), 'a' < 'B', lower('Ä')") == [("UTF8", True, "ä")]


def test_a_database_is_dropped_under_its_clients_and_leaves_no_trace_in_the_next(new_database):
    with new_database("mesh") as first:
        first.save("Acme", "a", 1, {})
        client = first.connect()
    with client, new_database("mesh") as second:
        client.close()
        assert second.sql("SELECT datname FROM pg_database WHERE datname = %s", [first.name]) == []
        assert second.sql("SELECT id FROM acme.mesh_nodes") == []


def test_save_upserts_by_key_behind_the_version_guard(mesh_db):
    assert mesh_db.save("Old/Docs", "a", 1, {"n": 1}, by="importer") == 1
    assert mesh_db.save("Old/Docs", "a", 3, {"n": 3}, by="editor", at="2026-01-01 00:00Z") == 1
    assert mesh_db.save("Old/Docs", "a", 2, {"n": 2}) == 0
    live = mesh_db.sql("SELECT content, created_by, last_modified_by FROM old.mesh_nodes")
    assert live == [({"n": 3}, "importer", "editor")]
    assert mesh_db.sql("SELECT version FROM old_versions.mesh_node_history ORDER BY 1") == [(1,), (3,)]


def test_delete_takes_every_key_of_a_path(mesh_db):
    mesh_db.save("Acme/_Thread", "a/b", 1, {}, table="threads")
    mesh_db.save("Acme/_Thread/a", "b", 1, {}, table="threads")
    assert mesh_db.delete("Acme/_Thread/a/b", table="threads") == 2


def test_append_adds_versions_and_a_heartbeat_is_diverted(memql_db):
    added = [memql_db.append("v1:cluster:node", "v1:cluster:node:a", {"lastSeen": beat}) for beat in (1, 2)]
    assert added == [1, 0]
    assert memql_db.sql("SELECT payload FROM memory_liveness") == [({"lastSeen": 2},)]


def test_checksums_see_a_change_of_spelling_in_one_table(mesh_db):
    mesh_db.save("Doc", "a", 1, raw_json("1.10"), at="2026-01-01 00:00Z")
    before = mesh_db.checksums()
    mesh_db.save("Doc", "a", 1, raw_json("1.1"), at="2026-01-01 00:00Z")
    assert [table for table, md5 in mesh_db.checksums().items() if md5 != before[table]] == ["doc.mesh_nodes"]


def test_checksums_leave_out_the_journal_and_what_triggers_feed(memql_db):
    memql_db.sql("CREATE SCHEMA idadmin_journal CREATE TABLE entries (id text)")
    tables = ["MemoryNodes", "SecretMemoryNodes", "memory_liveness", "node_vectors", "node_vectors_768"]
    found = set(memql_db.checksums())
    assert {f"public.{table}" for table in tables} <= found
    assert not found & {"public.work_run_head_events", "public.memory_node_schemas", "idadmin_journal.entries"}


def test_a_role_has_only_its_grants(mesh_db):
    reader = mesh_db.role("USAGE ON SCHEMA acme", "SELECT ON acme.mesh_nodes")
    with psycopg.connect(reader.url) as connection:
        assert connection.execute("SELECT current_user, count(*) FROM acme.mesh_nodes").fetchone() == (reader.name, 0)
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            connection.execute("DELETE FROM acme.mesh_nodes")


def test_pgbouncer_shares_one_backend_between_clients(postgres, empty_db):
    with (
        pgbouncer(postgres) as front,
        psycopg.connect(front.url(empty_db.name), autocommit=True) as one,
        psycopg.connect(front.url(empty_db.name), autocommit=True) as other,
    ):
        backends = {client.execute("SELECT pg_backend_pid()").fetchone() for client in (one, other) * 3}
    assert len(backends) == 1


def test_a_hot_standby_follows_its_primary(postgres, mesh_db):
    with hot_standby(postgres) as standby, psycopg.connect(standby.url(mesh_db.name), autocommit=True) as replica:
        mesh_db.save("Acme", "a", 1, {})
        deadline = time.monotonic() + 20
        while not (rows := replica.execute("SELECT id, pg_is_in_recovery() FROM acme.mesh_nodes").fetchall()):
            assert time.monotonic() < deadline
            time.sleep(0.02)
    assert rows == [("a", True)]


@pytest.mark.parametrize(("ci", "outcome"), [("", pytest.skip.Exception), ("true", pytest.fail.Exception)])
def test_a_missing_program_skips_for_a_user_and_fails_in_ci(monkeypatch, ci, outcome):
    monkeypatch.setenv("CI", ci)
    with pytest.raises(outcome, match="apt install no-such-program"):
        require("no-such-program", "apt install no-such-program")
