import json
import os
import pty
import re
import subprocess
from contextlib import suppress
from urllib.parse import urlsplit

import pytest

from idadmin.demo.stores import load_store
from tests.support.dashboard import MANAGE, environment
from tests.support.incidents import AGENT, duplicate
from tests.support.planted import PLANTED


def findings(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_an_audit_of_the_demo_finds_the_planted_faults_and_a_second_adds_nothing(idadmin, new_database):
    with new_database("empty") as portal, new_database("empty") as memql:
        for name, db in {"portal": portal, "memql": memql}.items():
            load_store(db.connection, name)
            idadmin.add(name, db, writable=False)
        first, second = (findings(idadmin("audit", "--format", "jsonl", status=1)) for _ in range(2))
    assert sorted((each["store"], each["rule"], each["place"], each["address"]) for each in first) == sorted(PLANTED)
    assert {each["status"] for each in first} == {"new"}
    assert second == [each | {"status": "open"} for each in first]


def test_a_url_is_audited_with_no_other_set_up(idadmin, mesh_db):
    path = duplicate(mesh_db)
    (finding,) = findings(idadmin("audit", mesh_db.url, "--format", "JSONL", "--rule", " Duplicate_Path", status=1))
    assert finding == {
        "id": finding["id"],
        "store": mesh_db.name,
        "rule": "duplicate-path",
        "severity": "error",
        "status": "new",
        "place": "provider.mesh_nodes",
        "address": path,
        "keys": [["Provider/Router", "vendor/m"], ["Provider/Router/vendor", "m"]],
        "target": ["Provider/Router", "vendor/m"],
        "safe": True,
        "needs": [],
        "authors": ["catalog-sync"],
        "first_written": "2025-02-01T00:00:00+00:00",
        "last_written": "2025-02-01T00:00:00+00:00",
    }


def test_a_url_does_not_share_findings_with_another_database_of_its_name(idadmin, mesh_db, memql_db):
    duplicate(mesh_db)
    idadmin.add(mesh_db.name, memql_db, writable=False)
    assert findings(idadmin("audit", mesh_db.url, "--format", "jsonl", status=1))[0]["store"] == f"{mesh_db.name}-2"


def test_warnings_alone_pass_and_no_escape_reaches_the_terminal(idadmin, memql_db):
    idadmin.add("memql", memql_db, writable=False)
    memql_db.append(AGENT, f"{AGENT}:agent-\x1b[2J", {})
    result = idadmin("audit")
    assert f"{AGENT}:agent-<U+001B>[2J" in result.stdout
    assert result.stderr == "memql: 0 errors and 1 warning.\n"


def test_each_store_that_cannot_be_audited_names_its_cause_and_the_others_go_on(idadmin, mesh_db, empty_db):
    path = duplicate(mesh_db)
    parts = urlsplit(mesh_db.url)
    idadmin.add("good", mesh_db, writable=False)
    idadmin.add("empty", empty_db, writable=False)
    idadmin.env["IDADMIN_STORE_LOCKED_URL"] = mesh_db.direct_url.replace(parts.password, "wrong-secret")
    idadmin.env["IDADMIN_STORE_DOWN_URL"] = f"postgresql://u:wrong-secret@/db?host={idadmin.home}"
    result = idadmin("audit", "--format", "csv", status=2)
    causes = dict(line.split(": ", 1) for line in result.stderr.splitlines())
    assert "no node store" in causes["empty"]
    assert "password authentication failed" in causes["locked"]
    assert "Cannot connect" in causes["down"]
    assert path in result.stdout
    assert "wrong-secret" not in result.stderr


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--rule", "duplicate-paht"], "Try: duplicate-path"),
        (["--rule", "glued-id"], "None of these rules applies to portal"),
        (["portl"], "The stores are: portal"),
        (["postgresql://u:se@cret@127.0.0.1/db"], "percent-encoded"),
    ],
)
def test_bad_input_is_named(idadmin, mesh_db, args, message):
    idadmin.add("portal", mesh_db, writable=False)
    result = idadmin("audit", *args, status=2)
    assert message in result.stderr
    assert "cret" not in result.stderr
    assert result.stdout == ""


def test_a_terminal_gets_a_progress_bar(idadmin, mesh_db):
    idadmin.add("portal", mesh_db, writable=False)
    ours, theirs = pty.openpty()
    shown = b""
    env = environment(idadmin.home, idadmin.env | {"TERM": "xterm"})
    with subprocess.Popen([*MANAGE, "audit"], env=env, stderr=theirs), suppress(OSError):
        os.close(theirs)
        while piece := os.read(ours, 4096):
            shown += piece
    os.close(ours)
    assert "95%" in shown.decode()


def test_the_table_offers_no_repair_where_there_is_none(idadmin, mesh_db):
    path = duplicate(mesh_db)
    for namespace, id in (("Acme", "Twin"), ("Acme", "twin"), ("Acme", "a/b"), ("Acme/a", "b")):
        mesh_db.save(namespace, id, 1, {})
    lines = [re.split(" {2,}", line) for line in idadmin("audit", mesh_db.url, status=1).stdout.splitlines()[1:]]
    assert dict(line[5:7] for line in lines) == {path: "safe", "Acme/Twin": "none", "Acme/a/b": "needs key"}


def test_a_database_in_another_encoding_is_refused_by_name(idadmin, postgres, empty_db):
    name = f"{empty_db.name}_latin"
    empty_db.sql(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C' LOCALE_PROVIDER libc")
    try:
        assert "encoding is LATIN1" in idadmin("audit", postgres.url(name), status=2).stderr
    finally:
        empty_db.sql(f"DROP DATABASE {name} WITH (FORCE)")
