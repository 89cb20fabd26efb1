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
from typing import Annotated, Any

import typer
from django.conf import settings
from granian.constants import Interfaces
from granian.log import LogLevels
from granian.net import SocketHolder  # type: ignore[attr-defined]
from granian.server import MPServer

from idadmin.accounts.address import remember_address
from idadmin.config.env import stop
from idadmin.wsgi import load

Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on; 0 takes a free one.")]
THREADS = 32  # Well above what stores that hang can hold: see pool_limit.
GRACE_SECONDS = 3600  # As long as a large repair may take.
BACKLOG = 1024
LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@dataclass(frozen=True)
class Listener:
    ip: str
    port: int
    name: str  # By which this machine reaches it, as a URL writes it.
    bound: socket.socket

    @property
    def address(self) -> str:
        return f"http://{self.name}:{self.port}"


def find_listener(host: str, port: int) -> Listener:
    """Take the port now, and for this process alone."""
    host = host.strip(" []").lower()
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        bound = socket.create_server(address, family=family, backlog=BACKLOG, dualstack_ipv6=address[0] == "::")
    except (socket.gaierror, UnicodeError):
        stop(f"Cannot listen on {host!r}: it is no address or known host name.")
    except OSError as error:
        option = "--host" if error.errno == errno.EADDRNOTAVAIL else "--port"
        stop(f"Cannot listen on {host} port {port}: {os.strerror(error.errno or 0)}. Choose another with {option}.")
    ip, port = bound.getsockname()[:2]
    name = LOOPBACK_FOR.get(ip, host)
    return Listener(ip, port, f"[{name}]" if ":" in name else name, bound)


def host_dashboard(listener: Listener, announce: Callable[[], None]) -> None:
    """Serve and work until a signal ends both. `announce` is called once the server answers."""
    from idadmin.worker import work  # The demo imports this module before Django is set up.

    remember_address(listener.address)
    ending = threading.Event()
    threads = [
        threading.Thread(target=work, args=[ending]),
        threading.Thread(target=_when_answering, args=[listener, announce, ending]),
    ]
    server = _Server(listener, ending)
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


class _Server(MPServer):
    """Granian on our socket. Its own has SO_REUSEPORT, so two servers that start together would share the port."""

    def __init__(self, listener: Listener, ending: threading.Event) -> None:
        super().__init__(
            "idadmin",
            listener.ip,
            listener.port,
            interface=Interfaces.WSGI,
            blocking_threads=THREADS,
            workers_kill_timeout=GRACE_SECONDS,
            log_level=LogLevels.error,
            log_dictconfig={"loggers": {}},  # Its messages then go where ours do.
            process_name=f"idadmin at {listener.address}",  # Replaces the command line, which may hold a password.
        )
        self._bound, self._ending = listener.bound, ending

    def signal_handler_interrupt(self, number: int, frame: Any) -> None:
        """The worker ends while the requests do. A second Ctrl-C does not wait for them."""
        if self._ending.is_set() and number == signal.SIGINT:
            for process in self.wrks:
                process.kill()  # type: ignore[no-untyped-call]
        self._ending.set()
        super().signal_handler_interrupt()  # type: ignore[no-untyped-call]

    def _init_shared_socket(self) -> None:
        self._bound.setblocking(False)
        self._bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._sso = self._bound
        self._shd = SocketHolder(self._bound.fileno(), False, BACKLOG)  # type: ignore[call-arg, assignment]

    def _drop_shared_socket(self) -> None:
        self._bound.detach()  # The SocketHolder owns it.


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
