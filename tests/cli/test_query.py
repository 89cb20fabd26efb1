import csv
import json
import signal
import subprocess

import pytest

from idadmin.demo.stores import load_store
from tests.support.dashboard import MANAGE, environment
from tests.support.database import raw_json
from tests.support.stores import day

OVERDUE = [str(number) for number in range(1002, 1049, 4)]
VOIDED = ["1001", "1004", "1013", "1025", "1037"]
BILLED_TO_KESTREL = ["1003", "1007", "1011", "1020", "1024", "1033", "1041"]


@pytest.mark.parametrize(
    ("store", "folder", "customer"),
    [
        ("portal", "Acme/Billing", "Acme/Billing/Customers/kestrel-air"),
        ("memql", "v1:billing", "v1:billing:customer:kestrel-air"),
    ],
)
def test_one_command_answers_each_question_on_the_samples(idadmin, empty_db, store, folder, customer):
    load_store(empty_db.connection, store)
    idadmin.add(store, empty_db, writable=False)

    def invoices(terms):
        lines = idadmin("query", store, terms, "--format", "jsonl").stdout.splitlines()
        return sorted(json.loads(line)["address"][-4:] for line in lines)

    assert invoices("author:billing-v2 after:24h") == OVERDUE
    assert invoices("type:Invoice content.status=overdue") == OVERDUE
    assert invoices(f"under:{folder} is:deleted") == VOIDED
    assert invoices(f"refers:{customer}") == BILLED_TO_KESTREL


def test_every_format_has_the_chosen_fields_masked_and_as_text(idadmin, mesh_db):
    content = raw_json('{"price": 1.10, "apiKey": "hunter2", "note": "=1+1\\u001b[2J", "rows": [{"n": 1}, {"n": 2}]}')
    for id in ("a", "b"):
        mesh_db.save("Acme", id, 3, content, at=day(0), by="ann", name="First")
    idadmin.add("portal", mesh_db, writable=False)
    fields = [f"--field=content.{name}" for name in ("price", "apiKey", "note", "rows.n", "absent")]
    jsonl, sheet, table = (
        idadmin("query", "portal", "under:Acme", "first", *fields, "--limit=1", f"--format={format}")
        for format in ("jsonl", "CSV", "table")
    )
    assert json.loads(jsonl.stdout, parse_float=str) == {
        "place": "acme.mesh_nodes",
        "address": "Acme/a",
        "key": ["Acme", "a"],
        "type": "Markdown",
        "name": "First",
        "version": 3,
        "author": "ann",
        "written": "2026-01-01T00:00:00+00:00",
        "deleted": False,
        "content.price": "1.10",
        "content.apiKey": "••••••",
        "content.note": "=1+1\x1b[2J",
        "content.rows.n": [1, 2],
        "content.absent": None,
    }
    [row] = csv.DictReader(sheet.stdout.splitlines())
    assert list(row) == list(json.loads(jsonl.stdout))
    assert list(row.values())[-5:] == ["1.10", "••••••", "'=1+1\x1b[2J", "[1, 2]", ""]
    assert table.stdout.splitlines()[1].split()[-5:] == ["1.10", "••••••", "=1+1<U+001B>[2J", "[1,", "2]"]
    assert "up to Acme/a. The limit was reached" in table.stderr

    script = idadmin("query", "portal", "content.price=1.1", "--sql").stdout
    assert sorted(row[0] for row in mesh_db.sql(script.encode())) == ["Acme/a", "Acme/b"]


def test_a_bad_term_or_an_unread_table_exits_with_2(idadmin, mesh_db):
    for folder in ("Acme", "Provider"):
        mesh_db.save(folder, "a", 1, {})
    idadmin.add("portal", mesh_db.role("USAGE ON SCHEMA acme", "SELECT ON acme.mesh_nodes"), writable=False)
    assert "“is:gone”" in idadmin("query", "portal", "type:A is:gone", status=2).stderr
    partial = idadmin("query", "portal", "", status=2)
    assert "Acme/a" in partial.stdout
    assert "provider.mesh_nodes" in partial.stderr


@pytest.mark.parametrize(("is_interrupted", "status"), [(True, 2), (False, 0)])
def test_it_ends_cleanly_on_an_interrupt_or_a_closed_pipe(idadmin, mesh_db, is_interrupted, status):
    mesh_db.sql("INSERT INTO doc.mesh_nodes (namespace, id) SELECT 'Doc', n FROM generate_series(1, 3000) n")
    idadmin.add("portal", mesh_db, writable=False)
    options = {"env": environment(idadmin.home, idadmin.env), "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*MANAGE, "query", "portal", "", "--format=jsonl"], text=True, **options) as process:
        process.stdout.readline()
        if is_interrupted:
            process.send_signal(signal.SIGINT)
            process.stdout.read()
        process.stdout.close()
        said = process.stderr.read()
    assert process.returncode == status
    assert ("up to Doc/" in said and "It was stopped there" in said) if is_interrupted else not said
