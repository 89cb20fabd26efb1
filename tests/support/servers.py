"""The servers that tests run on.

TEST_POSTGRES_URL   a superuser's postgresql:// URL of an existing server, instead of the embedded one
TEST_POSTGRES_BIN   the folder of other server programs, or `conda-forge`
TEST_PGBOUNCER=1    the product connects through PgBouncer in transaction mode
TEST_TIMESCALE=1    memQL's node tables are hypertables
"""

import os
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest

from idadmin.demo.account import as_server_user, erase_workspace, open_workspace, write_private
from idadmin.demo.binaries import conda_binaries
from idadmin.demo.postgres import Server, free_port, run_postgres, run_program
from tests.support.programs import require

PGBOUNCER = os.environ.get("TEST_PGBOUNCER") == "1"
TIMESCALE = os.environ.get("TEST_TIMESCALE") == "1"
SETTINGS = {"fsync": "off", "synchronous_commit": "off", "full_page_writes": "off", "max_connections": "200"}
if TIMESCALE and "TEST_POSTGRES_URL" not in os.environ:
    SETTINGS |= {"shared_preload_libraries": "timescaledb", "timescaledb.telemetry_level": "off"}

PGBOUNCER_CONFIG = """
[databases]
* = host={server.host} port={server.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
pool_mode = transaction
max_client_conn = 500
auth_type = scram-sha-256
auth_file = {users}
auth_user = {server.user}
"""


@dataclass
class ExistingServer:
    base_url: str

    def url(self, database="postgres"):
        parts = urlsplit(self.base_url)
        return f"{parts.scheme}://{parts.netloc}/{database}" + (f"?{parts.query}" if parts.query else "")


def chosen_binaries():
    """The folder that TEST_POSTGRES_BIN names, or None for the product's own choice."""
    choice = os.environ.get("TEST_POSTGRES_BIN")
    if choice == "conda-forge":
        return conda_binaries()
    return Path(choice) if choice else None


@contextmanager
def scratch_folder():
    """A folder for a server, removed with all its data afterwards."""
    with tempfile.TemporaryDirectory(prefix="idadmin-postgres-") as name:
        try:
            yield Path(name)
        finally:
            erase_workspace(Path(name))


@contextmanager
def scratch_server(**settings):
    """An embedded server of the caller's own."""
    with (
        scratch_folder() as folder,
        run_postgres(folder, bin_folder=chosen_binaries(), settings=SETTINGS | settings) as server,
    ):
        yield server


def chosen_server():
    url = os.environ.get("TEST_POSTGRES_URL")
    return nullcontext(ExistingServer(url)) if url else scratch_server()


def front_of(server):
    """What the product connects to."""
    return pgbouncer(server) if PGBOUNCER else nullcontext(server)


@contextmanager
def hot_standby(primary, **settings):
    """A streaming replica of an embedded server: `standby.url(database.name)` reads a database there."""
    if not isinstance(primary, Server):
        pytest.skip("a standby needs the embedded server: unset TEST_POSTGRES_URL")

    def copy_primary(bin_folder, data, password_file):
        write_private(password_file, primary.password)
        options = ["--write-recovery-conf", "--checkpoint=fast", "--no-sync"]
        run_program(bin_folder / "pg_basebackup", "--dbname", primary.url(), "--pgdata", data, *options)

    with (
        scratch_folder() as folder,
        run_postgres(folder, bin_folder=primary.bin_folder, settings=SETTINGS | settings, create=copy_primary) as copy,
    ):
        yield copy


@contextmanager
def pgbouncer(server):
    """A PgBouncer in transaction mode, in front of all the server's databases and logins."""
    program = require("pgbouncer", "apt install pgbouncer, or brew install pgbouncer")
    port = free_port()
    with scratch_folder() as folder:
        workspace = open_workspace(folder)
        config, users, log = workspace / "pgbouncer.ini", workspace / "users", workspace / "log"
        with psycopg.connect(server.url()) as connection:
            login = connection.info
            write_private(users, f'"{login.user}" "{login.password}"\n')
            write_private(config, PGBOUNCER_CONFIG.format(server=login, port=port, users=users))
        credentials = urlsplit(server.url()).netloc.rpartition("@")[0]
        with log.open("w") as output, subprocess.Popen([program, config], stderr=output, **as_server_user()) as process:
            try:
                while not is_listening(port):
                    assert process.poll() is None, log.read_text()
                    time.sleep(0.02)
                yield ExistingServer(f"postgresql://{credentials}@127.0.0.1:{port}")
            finally:
                process.kill()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
