import secrets
import subprocess

import psycopg
import pytest
import typer

from idadmin.cli.doctor import doctor
from idadmin.stores.config import StoreConfig
from idadmin.stores.registry import open_store
from tests.support.incidents import AGENT, LONG_AGO, audit, duplicate, legacy, repair, undo
from tests.support.programs import require


def examine(capsys, *names):
    with pytest.raises(typer.Exit) as ended:
        doctor(*names)
    return ended.value.exit_code, capsys.readouterr().out


def referenced_legacy_id(db):
    old = legacy(db)
    db.append(AGENT, f"{AGENT}:deputy", {"reportsTo": old}, at=LONG_AGO)
    return old


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("kind", "plant"), [("mesh", duplicate), ("memql", referenced_legacy_id)])
def test_exactly_the_printed_grants_suffice(request, settings, add_store, capsys, kind, plant):
    db = request.getfixturevalue(f"{kind}_db")
    address = plant(db)
    add_store("live", db)
    doctor("live", sql=True)
    reader, repairer = db.logins(capsys.readouterr().out)
    settings.STORES = {"live": StoreConfig("live", reader, repairer)}
    store = open_store(settings.STORES["live"])

    status, report = examine(capsys)
    assert (status, f"live: a {kind} store, writable" in report) == (0, True), report
    before = db.checksums()
    result = audit(store).result
    assert (result["errors"], result["problems"]) == (1, [])
    entry = repair(store, address).entry
    assert db.checksums() != before
    undo(store, entry)
    assert db.checksums() == before

    with psycopg.connect(reader, autocommit=True) as connection:
        assert len(connection.execute("TABLE idadmin_journal.entries").fetchall()) == 2
        writable = "SELECT 1 FROM pg_stat_user_tables WHERE has_table_privilege(relid, 'INSERT, UPDATE, DELETE')"
        assert connection.execute(writable).fetchall() == []
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            connection.execute("TABLE idadmin_journal.images")


def test_a_repair_url_to_another_database_is_a_problem(settings, add_store, mesh_db, new_database, capsys):
    with new_database("mesh") as twin:
        add_store("portal", mesh_db)
        add_store("twin", twin)
        settings.STORES = {"portal": StoreConfig("portal", mesh_db.url, twin.url)}
        status, report = examine(capsys, "Portal")
    assert (status, "another database" in report) == (1, True), report


def test_missing_rights_are_named(settings, add_store, mesh_db, capsys):
    settings.STORES = {"portal": StoreConfig("portal", mesh_db.role().url)}
    status, report = examine(capsys)
    assert (status, "The read login lacks SELECT on " in report) == (1, True), report


def test_stores_that_cannot_be_opened_do_not_stop_the_others(run, memql_db, empty_db):
    urls = {"A": memql_db.role().url.replace("@", "hunter2@"), "B": empty_db.url, "C": memql_db.url}
    done = run("doctor", env={f"IDADMIN_STORE_{name}_URL": url for name, url in urls.items()})
    assert (done.returncode, done.stderr) == (2, "")
    for said in ("authentication failed", "no node store", "c: a memql store, read-only", "CREATE ROLE"):
        assert said in done.stdout
    assert "hunter2" not in done.stdout


def test_the_grants_can_be_run_twice_and_carry_no_escape_to_the_terminal(add_store, mesh_db, capsys):
    mesh_db.add_partition('a\x1b[2J\\"b')
    add_store("portal", mesh_db)
    doctor("portal", sql=True)
    script = capsys.readouterr().out
    assert "\x1b" not in script
    reader, _ = mesh_db.logins(script * 2)
    with psycopg.connect(reader) as connection:
        assert connection.execute('TABLE "a\x1b[2J\\""b".mesh_nodes').fetchall() == []


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("journal_first", [True, False])
def test_the_logins_reach_a_new_partition_and_the_reader_never_the_images(settings, mesh_db, capsys, journal_first):
    settings.STORES = {"live": StoreConfig("live", mesh_db.url, mesh_db.url)}
    owner = open_store(settings.STORES["live"])
    if journal_first:
        owner.engine.enable()
    doctor("live", sql=True)
    reader, repairer = mesh_db.logins(capsys.readouterr().out)
    owner.engine.enable()
    mesh_db.add_partition("newcomer")
    for version, key in enumerate([("Newcomer", "a/b"), ("Newcomer/a", "b")]):
        mesh_db.save(*key, version, {"id": "a/b"}, node_type="LanguageModel")
    settings.STORES = {"live": StoreConfig("live", reader, repairer)}
    store = open_store(settings.STORES["live"])

    assert store.diagnose().problems == ()
    before, result = mesh_db.checksums(), audit(store).result
    assert (result["errors"], result["problems"]) == (1, [])
    undo(store, repair(store, "Newcomer/a/b").entry)
    assert mesh_db.checksums() == before
    for url, statement in ((reader, "TABLE idadmin_journal.images"), (repairer, "DELETE FROM idadmin_journal.entries")):
        with psycopg.connect(url) as connection, pytest.raises(psycopg.errors.InsufficientPrivilege):
            connection.execute(statement)


def test_plain_psql_fails_without_createrole_unless_the_roles_exist(settings, empty_db, capsys):
    psql, owner = require("psql", "apt install postgresql-client"), empty_db.role()
    empty_db.sql(f"CREATE SCHEMA acme AUTHORIZATION {owner.name} CREATE TABLE mesh_nodes (namespace text, id text)")
    settings.STORES = {"portal": StoreConfig("portal", empty_db.url)}
    doctor("portal", sql=True)
    reader, repairer = empty_db.role().name, f"repairer_{secrets.token_hex(4)}"
    empty_db.roles.append(repairer)
    script = capsys.readouterr().out.replace("idadmin_reader", reader).replace("idadmin_repairer", repairer)

    def pipe():
        done = subprocess.run([psql, "-X", owner.url], input=script, text=True, capture_output=True, check=False)
        [(granted,)] = empty_db.sql("SELECT has_table_privilege(%s, 'acme.mesh_nodes', 'SELECT')", [reader])
        return done.returncode, "needs CREATEROLE" in done.stderr, granted

    assert pipe() == (3, True, False)
    empty_db.sql(f"CREATE ROLE {repairer} LOGIN IN ROLE {reader}")
    assert pipe() == (0, False, True)
