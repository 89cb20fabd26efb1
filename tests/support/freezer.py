"""A TCP proxy on loopback that can stop passing bytes, as a frozen store does: connections open, and stay silent."""

import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit

from psycopg.conninfo import conninfo_to_dict, make_conninfo


class Freezer:
    """`url` leads through it to the given PostgreSQL or Bolt URL."""

    def __init__(self, url):
        self._listener = socket.create_server(("127.0.0.1", 0))
        port = self._listener.getsockname()[1]
        if url.startswith("bolt:"):
            parts = urlsplit(url)
            self._upstream = parts.hostname, parts.port
            self.url = parts._replace(netloc=f"{parts.netloc.rpartition('@')[0]}@127.0.0.1:{port}").geturl()
        else:
            given = conninfo_to_dict(url)
            self._upstream = given["host"], int(given.get("port", 5432))
            self.url = make_conninfo(url, host="127.0.0.1", port=port, sslmode="disable", connect_timeout=2)
        self.holding = threading.Event()  # Set once a client waits in vain.
        self._thawed = threading.Condition()
        self._holds = lambda link, data: False
        self._links = []
        threading.Thread(target=self._accept, daemon=True).start()

    def freeze(self, at=b""):
        """Hold everything, from the first message that has these bytes."""

        def holds(link, data):
            if at in data:
                self._holds = lambda link, data: True
            return at in data

        self._holds = holds

    def freeze_open_connections(self):
        frozen = list(self._links)
        self._holds = lambda link, data: link in frozen

    def thaw(self):
        with self._thawed:
            self._holds = lambda link, data: False
            self.holding.clear()
            self._thawed.notify_all()

    def close(self):
        self.thaw()
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        for link in self._links:
            _hang_up(link)
            for end in link:
                end.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                link = self._listener.accept()[0], socket.create_connection(self._upstream)
                self._links.append(link)
                for ends in (link, link[::-1]):
                    threading.Thread(target=self._pass_on, args=[link, *ends], daemon=True).start()

    def _pass_on(self, link, source, target):
        with suppress(OSError):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(65536):
                with self._thawed:
                    while self._holds(link, data):
                        self.holding.set()
                        self._thawed.wait()
                target.sendall(data)
        _hang_up(link)


def _hang_up(link):
    for end in link:
        with suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)
