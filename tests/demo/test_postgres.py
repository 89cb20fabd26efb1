import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial

import psycopg
import pytest

from idadmin.demo import DemoError
from idadmin.demo.account import as_server_user, erase_workspace, open_workspace
from idadmin.demo.binaries import find_binaries
from idadmin.demo.postgres import run_postgres
from tests.support.servers import chosen_binaries, is_listening, scratch_folder

OWNER = """
import sys
from pathlib import Path
from idadmin.demo.postgres import run_postgres
with run_postgres(Path(sys.argv[1]), bin_folder=Path(sys.argv[2])) as server:
    print(server.port, flush=True)
    sys.stdin.read()
"""


def sql(server, query):
    with psycopg.connect(server.url()) as connection:
        return connection.execute(query).fetchall()


@pytest.fixture(scope="module")
def folder():
    """Private, awkwardly named, and too long for a socket's path."""
    with scratch_folder() as parent:
        folder = parent / ("long " * 40) / "$HOME 'é\""
        with run_postgres(folder, bin_folder=chosen_binaries()) as server, psycopg.connect(server.url()) as connection:
            connection.execute("CREATE TABLE kept AS SELECT 42 AS answer")
        yield folder
        erase_workspace(folder)


@pytest.fixture
def run(folder):
    return partial(run_postgres, folder, bin_folder=chosen_binaries())


@contextmanager
def in_another_process(folder):
    command = [sys.executable, "-c", OWNER, folder, chosen_binaries() or find_binaries()]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        yield owner, int(owner.stdout.readline())


def test_the_server_keeps_its_data_takes_settings_and_stops_on_exit(run):
    with run(settings={"work_mem": "7MB"}) as server:
        assert sql(server, "SELECT answer, current_setting('work_mem') FROM kept") == [(42, "7MB")]
    assert not is_listening(server.port)


def test_the_only_way_in_is_loopback_with_the_password(run):
    with run() as server:
        listening = "SELECT current_setting('listen_addresses'), current_setting('unix_socket_directories')"
        assert sql(server, listening) == [("127.0.0.1", "")]
        assert sql(server, "SELECT DISTINCT auth_method FROM pg_hba_file_rules") == [("scram-sha-256",)]
        with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
            psycopg.connect(server.url(), password="mistyped")
        assert server.password not in repr(server)


def test_no_other_user_can_read_the_password_or_swap_the_data(folder):
    workspace = open_workspace(folder)
    assert (workspace / "password").stat().st_mode & 0o077 == 0
    assert (workspace.stat().st_uid, workspace.stat().st_mode & 0o066) == (os.geteuid(), 0)


def test_a_second_start_is_refused_and_resets_nothing(run):
    with run() as server:
        with pytest.raises(DemoError, match="already running from"), run(reset=True):
            pass
        assert sql(server, "TABLE kept") == [(42,)]


def test_sigterm_stops_the_server(folder):
    with in_another_process(folder) as (owner, port):
        owner.terminate()
        assert owner.wait() == 128 + signal.SIGTERM
    assert not is_listening(port)


def test_a_server_that_outlived_its_killed_owner_is_replaced(folder, run):
    with in_another_process(folder) as (owner, port):
        owner.kill()
    with run() as server:
        assert sql(server, "TABLE kept") == [(42,)]
    assert not is_listening(port)


def test_a_killed_server_recovers_even_if_its_process_id_is_in_use_again(folder, run):
    pid_file = open_workspace(folder) / "data" / "postmaster.pid"
    with run() as server:
        pid, rest = pid_file.read_text().split("\n", 1)
        os.kill(int(pid), signal.SIGKILL)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, **as_server_user()) as bystander:
        pid_file.write_text(f"{bystander.pid}\n{rest}")
        with run() as server:
            assert sql(server, "TABLE kept") == [(42,)]
        assert bystander.poll() is None


def test_a_failed_start_gives_the_servers_reason(run):
    with pytest.raises(DemoError, match='invalid value for parameter "work_mem"'), run(settings={"work_mem": "lots"}):
        pass


def test_a_folder_without_the_programs_is_named(tmp_path):
    with (
        scratch_folder() as folder,
        pytest.raises(DemoError, match=f"{tmp_path.name}/initdb"),
        run_postgres(folder, bin_folder=tmp_path),
    ):
        pass


@pytest.mark.skipif(os.geteuid() != 0, reason="only root's data lives outside its folder")
def test_roots_data_goes_soon_after_its_folder(tmp_path):
    abandoned = open_workspace(tmp_path)
    (tmp_path / "server").unlink()
    with scratch_folder() as folder:
        open_workspace(folder)
    assert not abandoned.exists()
