import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import pytest
import requests
from django.contrib.auth.models import User
from django.db import connection
from django.utils import timezone

from idadmin.cli.backup import backup
from idadmin.jobs.models import Job
from idadmin.repairs.models import Approval
from idadmin.stores.errors import BadInput
from tests.support.incidents import duplicate, store_variables


def rows(file, query):
    with closing(sqlite3.connect(file)) as state:
        return state.execute(query).fetchall()


def test_the_version_needs_neither_settings_nor_a_state(run):
    done = run("--version", env={"IDADMIN_NONSENSE": "1"})
    assert (done.returncode, done.stdout, run.home.exists()) == (0, f"idadmin {version('idadmin')}\n", False)


def test_the_state_file_alone_is_whole_after_a_command(run, tmp_path):
    run("login-link", "oncall")
    with closing(sqlite3.connect(run.home / "state.sqlite3")) as server:  # While it is open, SQLite keeps the log.
        server.execute("SELECT * FROM auth_user").fetchall()
        run("login-link", "second")
        copy = shutil.copy(run.home / "state.sqlite3", tmp_path)
        assert rows(copy, "SELECT username FROM auth_user ORDER BY id") == [("oncall",), ("second",)]


@pytest.mark.slow
def test_the_state_file_is_whole_after_serve_and_a_backup_of_a_live_server_restores(run, start, mesh_db, tmp_path):
    path, stores, file = duplicate(mesh_db), store_variables("portal", mesh_db), tmp_path / "it's a backup"
    server = start("serve", "--port", 0, env=stores)
    browser = server.signed_in()
    assert run("audit", env=stores).returncode == 1
    assert rows(shutil.copy(run.home / "state.sqlite3", tmp_path), "SELECT address FROM findings_finding") == [(path,)]
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get(server.address).text)[1]
    ignore = {"csrfmiddlewaretoken": token, "everything": "on", "act": "ignore", "reason": "only in the log"}
    browser.post(f"{server.address}/findings/triage/", ignore).raise_for_status()
    assert run("backup", file).returncode == 0
    assert browser.cookies["sessionid"].encode() not in file.read_bytes()
    browser.post(f"{server.address}/findings/triage/?status=ignored", ignore | {"act": "open"}).raise_for_status()
    assert server.stop() == 0
    assert rows(shutil.copy(run.home / "state.sqlite3", tmp_path), "SELECT status FROM findings_finding") == [("open",)]

    shutil.rmtree(run.home)
    run.home.mkdir(0o700)
    shutil.copy(file, run.home / "state.sqlite3")
    restored = start("serve", "--port", 0, env=stores)
    assert path in restored.signed_in().get(f"{restored.address}/findings/?status=ignored").text
    assert "/login/" in requests.get(restored.address, cookies=browser.cookies).url


def test_a_backup_is_private_and_holds_nothing_that_would_act_again(transactional_db, tmp_path):
    User.objects.create_user("oncall")
    Job.objects.create(kind="batch", store="portal", status="running", resumable=True)
    Approval.objects.create(subject="plan", approved_by="second", approved_at=timezone.now())
    file = tmp_path / "copy"
    backup(file)
    assert (list(tmp_path.iterdir()), file.stat().st_mode & 0o777) == ([file], 0o600)
    kept = "SELECT username, status, approved_at FROM auth_user, jobs_job, repairs_approval"
    assert rows(file, kept) == [("oncall", "interrupted", None)]
    assert (Job.objects.get().status, Approval.objects.get().holds) == ("running", True)


def test_a_backup_replaces_nothing_and_leaves_nothing_when_it_fails(transactional_db, tmp_path, monkeypatch):
    (tmp_path / "old").write_text("yesterday's")
    (tmp_path / "link").symlink_to(tmp_path / "nowhere")
    state = Path(connection.settings_dict["NAME"])
    refusals = {"old": "exists", "link": "exists", ".": "exists", state: "exists", f"{state}-journal": "working file"}
    for name, message in (refusals | {"no/folder": "No such file"}).items():
        with pytest.raises(BadInput, match=message):
            backup(tmp_path / name)
    for source, message in {"old": "not a database", "missing": "no state to back up"}.items():
        monkeypatch.setitem(connection.settings_dict, "NAME", tmp_path / source)
        with pytest.raises(BadInput, match=message):
            backup(tmp_path / "new")
    monkeypatch.undo()
    assert sorted(file.name for file in tmp_path.iterdir()) == ["link", "old"]
    assert (tmp_path / "old").read_text() == "yesterday's"


@pytest.mark.slow
def test_a_postgresql_state_is_restored_as_the_manual_says(run, postgres, new_database, mesh_db, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/state.md").read_text()
    (script,) = [block for block in re.findall(r"```sh\n(.*?)```", manual, re.DOTALL) if "pg_dump" in block]
    path, stores = duplicate(mesh_db), store_variables("portal", mesh_db)
    with new_database("empty") as old, new_database("empty") as new:
        state = {"IDADMIN_DATABASE_URL": old.url}
        assert run("audit", env=stores | state).returncode == 1
        old.sql("UPDATE jobs_job SET status = 'running'")
        refused = run("backup", tmp_path / "copy", env=state)
        assert (refused.returncode, "pg_dump" in refused.stderr, (tmp_path / "copy").exists()) == (2, True, False)
        script = script.replace("state.dump", str(tmp_path / "state.dump"))
        env = state | {"NEW_URL": new.url, "PATH": f"{getattr(postgres, 'bin_folder', '')}:/usr/bin"}
        subprocess.run(["/bin/sh", "-ec", script], env=env, check=True, cwd=Path(__file__).parents[2])
        assert new.sql("SELECT status FROM jobs_job") == [("interrupted",)]
        assert path in run("audit", env=stores | {"IDADMIN_DATABASE_URL": new.url}).stdout
        finding = "SELECT address, first_seen FROM findings_finding"
        assert new.sql(finding) == old.sql(finding) != []
