"""Runs the web server in a process of its own and the worker in this one, so that no job slows a page."""

import errno
import os
import signal
import socket
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from http.client import HTTPConnection, HTTPException
from typing import Annotated

import typer
from django.conf import settings
from granian.constants import Interfaces
from granian.log import LogLevels
from granian.server import MPServer

from idadmin.accounts.address import remember_address
from idadmin.config.env import stop
from idadmin.wsgi import load

Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on; 0 takes a free one.")]
THREADS = 16
GRACE_SECONDS = 10
LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@dataclass(frozen=True)
class Listener:
    ip: str
    port: int
    name: str  # By which this machine reaches it, as a URL writes it.

    @property
    def address(self) -> str:
        return f"http://{self.name}:{self.port}"


def find_listener(host: str, port: int) -> Listener:
    """Granian would share a busy port with another granian, so this tries the port first."""
    host = host.strip(" []").lower()
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        with socket.create_server(address, family=family) as probe:
            ip, port = probe.getsockname()[:2]
    except (socket.gaierror, UnicodeError):
        stop(f"Cannot listen on {host!r}: it is no address or known host name.")
    except OSError as error:
        option = "--host" if error.errno == errno.EADDRNOTAVAIL else "--port"
        stop(f"Cannot listen on {host} port {port}: {os.strerror(error.errno or 0)}. Choose another with {option}.")
    name = LOOPBACK_FOR.get(ip, host)
    return Listener(ip, port, f"[{name}]" if ":" in name else name)


def host_dashboard(listener: Listener, announce: Callable[[], None]) -> None:
    """Serve and work until a signal ends both. `announce` is called once the server answers."""
    from idadmin.worker import work  # The demo imports this module before Django is set up.

    remember_address(listener.address)
    ending = threading.Event()
    threads = [
        threading.Thread(target=work, args=[ending]),
        threading.Thread(target=_when_answering, args=[listener, announce, ending]),
    ]
    server = _server(listener)
    # Granian takes a hang-up for a reload, and would outlive its terminal.
    on_hang_up = (
        signal.SIG_IGN if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else server.signal_handler_interrupt
    )

    def start() -> None:
        signal.signal(signal.SIGHUP, on_hang_up)
        for thread in threads:
            thread.start()

    server.on_startup(start)
    loader = partial(load, settings.STORES, [*settings.ALLOWED_HOSTS, listener.name], settings.SECRET_KEY)
    try:
        server.serve(target_loader=loader, wrap_loader=False)
    finally:
        ending.set()
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join()


def _server(listener: Listener) -> MPServer:
    return MPServer(
        "idadmin",
        listener.ip,
        listener.port,
        interface=Interfaces.WSGI,
        blocking_threads=THREADS,
        workers_kill_timeout=GRACE_SECONDS,
        log_level=LogLevels.error,
        log_dictconfig={"loggers": {}},  # Its messages then go where ours do.
        process_name=f"idadmin at {listener.address}",  # Replaces the command line, where a URL may hold a password.
    )


def _when_answering(listener: Listener, announce: Callable[[], None], ending: threading.Event) -> None:
    while not ending.wait(0.05):
        if _answers(listener):
            announce()
            return


def _answers(listener: Listener) -> bool:
    probe = HTTPConnection(LOOPBACK_FOR.get(listener.ip, listener.ip), listener.port, timeout=2)
    with closing(probe), suppress(OSError, HTTPException):
        probe.request("GET", "/health")
        return probe.getresponse().status == 200
    return False
