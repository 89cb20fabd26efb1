import json
import os
import pty
import subprocess
from contextlib import suppress

from tests.cli.test_repair import APPLY, id_in
from tests.support.dashboard import MANAGE, environment
from tests.support.incidents import duplicate


def test_a_batch_is_reported_and_found_in_the_journal(idadmin, mesh_db):
    idadmin.add("portal", mesh_db)
    paths = [duplicate(mesh_db, name) for name in ("m", "n")]
    batch = id_in(idadmin("repair", "portal", "--all", *APPLY), "batch")
    assert "checked 2 of 2 repaired nodes and saw no fault" in idadmin("report", "portal", batch.upper()).stdout
    assert idadmin("report", "portal", batch, "--format", "addresses").stdout.splitlines() == paths
    idadmin("report", "portal", "batch-0", status=2)
    search = ("--reason", "INCIDENT", "--person", "cli:", "--address", "vendor/n", "--format", "jsonl")
    assert json.loads(idadmin("journal", "portal", *search).stdout)["address"] == paths[1]
    assert idadmin("journal", "portal", "--reason", "other").stdout == ""
    idadmin("journal", "portal", "--prune-before", "2999-01-01", "--person", "cli:", *APPLY, status=2)


def test_in_a_terminal_an_audit_ends_on_its_summary(idadmin, mesh_db):
    idadmin.add("portal", mesh_db)
    duplicate(mesh_db)
    screen, terminal = pty.openpty()
    shown = b""
    with subprocess.Popen(
        [*MANAGE, "audit"], env=environment(idadmin.home, idadmin.env), stdout=terminal, stderr=terminal
    ):
        os.close(terminal)
        with os.fdopen(screen, "rb", buffering=0) as lines, suppress(OSError):  # Linux ends a terminal with an error.
            while chunk := lines.read(4096):
                shown += chunk
    assert shown.decode().splitlines()[-2:] == ["By rule: 1 duplicate-path.", "portal: 1 error and 0 warnings."]


def test_doctor_ends_on_a_line_for_each_store(idadmin, mesh_db):
    idadmin.add("portal", mesh_db)
    idadmin.env["IDADMIN_STORE_GONE_URL"] = "host=/nowhere dbname=x"
    *_, title, one, other = idadmin("doctor", status=2).stdout.splitlines()
    assert (title, {one.split()[0], other.split()[0]}) == ("Summary", {"portal", "gone"})
