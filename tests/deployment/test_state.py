import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest


@pytest.fixture(params=["sqlite", "postgresql"])
def state(request):
    return {"IDADMIN_DATABASE_URL": request.getfixturevalue("empty_db").url} if request.param != "sqlite" else {}


@pytest.mark.slow
def test_first_starts_at_once_all_succeed_and_keep_the_state_private(run, state):
    with ThreadPoolExecutor() as pool:
        done = list(pool.map(lambda name: run("login-link", name, env=state), ["first", "second", "third"]))
    assert [each.returncode for each in done] == [0, 0, 0], [each.stderr for each in done]
    assert run.home / "secret-key" in run.home.iterdir()
    assert [path for path in [run.home, *run.home.iterdir()] if path.stat().st_mode & 0o077] == []


def test_a_start_on_current_state_skips_the_migrations_and_newer_state_is_refused(run):
    run("doctor")
    imported = run("doctor", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "django.db.models" in imported
    for heavy in ("migrations.executor", "mozilla_django_oidc", "granian", "prometheus_client"):
        assert heavy not in imported

    with closing(sqlite3.connect(run.home / "state.sqlite3")) as state, state:
        state.execute("INSERT INTO django_migrations (app, name, applied) VALUES ('findings', '9999_later', 0)")
    done = run("login-link", "someone")
    assert (done.returncode, done.stdout) == (2, "")
    assert "newer release" in done.stderr


def test_a_damaged_state_file_is_named_and_left_alone(run):
    run.home.mkdir()
    (run.home / "state.sqlite3").write_text("not a database" * 100)
    done = run("doctor")
    assert (done.returncode, done.stderr) == (
        2,
        f"Cannot use the state in {run.home}/state.sqlite3: file is not a database.\n",
    )
    assert (run.home / "state.sqlite3").read_text() == "not a database" * 100


def test_a_wrong_password_for_the_state_is_one_line_without_the_password(run, empty_db):
    url = empty_db.role().url.replace("@", "hunter2@")
    done = run("doctor", env={"IDADMIN_DATABASE_URL": url})
    (line,) = done.stderr.splitlines()
    assert (done.returncode, "IDADMIN_DATABASE_URL" in line, "hunter2" in line) == (2, True, False)
