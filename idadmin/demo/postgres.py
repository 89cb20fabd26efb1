"""A private PostgreSQL on loopback that lives as long as a `with` block."""

import fcntl
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO
from urllib.parse import quote

from idadmin.demo import DemoError
from idadmin.demo.account import as_server_user, chown_to_server, erase_workspace, open_workspace, write_private
from idadmin.demo.binaries import find_binaries

TIMEOUT_SECONDS = 60  # For the server to start or stop.


@dataclass(frozen=True)
class Server:
    port: int
    password: str = field(repr=False)
    bin_folder: Path

    def url(self, database: str = "postgres") -> str:
        """Return the superuser's URL for a database."""
        return f"postgresql://postgres:{self.password}@127.0.0.1:{self.port}/{quote(database, safe='')}"


def initdb(bin_folder: Path, data: Path, password_file: Path) -> None:
    """Fill an empty data folder, with a linguistic collation as in production."""
    run_program(
        bin_folder / "initdb",
        *("--pgdata", data, "--username=postgres", "--auth=scram-sha-256", "--pwfile", password_file),
        *("--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US", "--no-sync"),
    )


@contextmanager
def run_postgres(
    folder: Path,
    *,
    bin_folder: Path | None = None,
    settings: Mapping[str, str] | None = None,
    reset: bool = False,
    create: Callable[[Path, Path, Path], None] = initdb,
) -> Iterator[Server]:
    """Run the server that is kept in `folder`. `create` makes its data on first use, and again on `reset`."""
    folder = folder.absolute()
    with _exit_on_signals(), ExitStack() as stack:
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            if not _try_lock(stack.enter_context((folder / "owner.lock").open("w"))):
                raise DemoError(f"PostgreSQL is already running from {folder}. Stop the idadmin that uses it first.")
            bin_folder = (bin_folder or find_binaries(None if reset else _data_version(folder))).absolute()
            # The server inherits this lock, so it tells a live server from a reused process id.
            server_lock = stack.enter_context((folder / "server.lock").open("w"))
            _clear_killed_run(bin_folder, open_workspace(folder) / "data", server_lock)
            if reset:
                erase_workspace(folder)
            workspace = open_workspace(folder)
            if not (workspace / "data").exists():
                _create_data(bin_folder, workspace, create)
            server = Server(free_port(), (workspace / "password").read_text(), bin_folder)
            stack.enter_context(_running(server, workspace, settings or {}, server_lock))
        except OSError as error:
            raise DemoError(f"Cannot run PostgreSQL from {folder}: {error}") from error
        yield server


def run_program(program: Path, *arguments: str | Path) -> None:
    """Run one of PostgreSQL's programs as the server's user."""
    result = subprocess.run([program, *arguments], capture_output=True, errors="replace", **as_server_user())
    if result.returncode != 0:
        raise DemoError(f"{program} failed:\n{result.stderr.strip()}")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def _exit_on_signals() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into SystemExit. By default they end Python without leaving its `with` blocks."""
    with ExitStack() as stack:
        for number in (signal.SIGTERM, signal.SIGHUP):
            if threading.current_thread() is threading.main_thread() and signal.getsignal(number) == signal.SIG_DFL:
                stack.callback(signal.signal, number, signal.signal(number, lambda caught, _: sys.exit(128 + caught)))
        yield


def _data_version(folder: Path) -> int | None:
    stamp = open_workspace(folder) / "data" / "PG_VERSION"
    return int(stamp.read_text()) if stamp.exists() else None


def _try_lock(file: IO[str]) -> bool:
    """Take a file lock, which the system releases however its holder ends."""
    with suppress(BlockingIOError):
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


def _clear_killed_run(bin_folder: Path, data: Path, server_lock: IO[str]) -> None:
    if not _try_lock(server_lock):
        with suppress(DemoError):  # The server may be stopping already.
            run_program(bin_folder / "pg_ctl", "stop", "--pgdata", data, "--mode=fast")
        fcntl.flock(server_lock, fcntl.LOCK_EX)
    (data / "postmaster.pid").unlink(missing_ok=True)


def _create_data(bin_folder: Path, workspace: Path, create: Callable[[Path, Path, Path], None]) -> None:
    """Rename the folder only once it is complete. Each attempt has its own, since a killed run's may still grow."""
    for abandoned in workspace.glob("draft-*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    draft = workspace / f"draft-{secrets.token_hex(4)}"
    draft.mkdir(0o700)
    chown_to_server(draft)
    write_private(workspace / "password", secrets.token_hex(16))
    create(bin_folder, draft, workspace / "password")
    draft.rename(workspace / "data")


@contextmanager
def _running(server: Server, workspace: Path, settings: Mapping[str, str], server_lock: IO[str]) -> Iterator[None]:
    # No Unix socket: its path would have to be short, and its folder writable.
    private = {"listen_addresses": "127.0.0.1", "port": str(server.port), "unix_socket_directories": ""}
    options = [f"--{name}={value}" for name, value in {"timezone": "UTC", **settings, **private}.items()]
    log = workspace / "log"
    write_private(log, "")
    with log.open("a") as output:
        process = subprocess.Popen(
            [server.bin_folder / "postgres", "-D", workspace / "data", *options],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=[server_lock.fileno()],
            **as_server_user(),
        )
    try:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not _is_ready(workspace / "data"):
            if process.poll() is not None or time.monotonic() > deadline:
                raise DemoError(f"PostgreSQL did not start:\n{log.read_text(errors='replace')[-2000:].strip()}")
            time.sleep(0.02)
        yield
    finally:
        process.send_signal(signal.SIGINT)  # A fast shutdown, which does not wait for clients.
        process.wait(TIMEOUT_SECONDS)


def _is_ready(data: Path) -> bool:
    try:
        return (data / "postmaster.pid").read_bytes().split()[-1:] == [b"ready"]
    except FileNotFoundError:
        return False
