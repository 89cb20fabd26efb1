"""A proxy on loopback that makes a store seem far away, and counts the round trips to it."""

import socket
import socketserver
import threading
import time
from contextlib import contextmanager, suppress

from psycopg.conninfo import conninfo_to_dict, make_conninfo


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, url, seconds):
        super().__init__(("127.0.0.1", 0), Relay)
        store = conninfo_to_dict(url)
        self.store = store["host"], int(store.get("port", 5432))
        self.url = make_conninfo(url, host="127.0.0.1", port=self.server_address[1])
        self.seconds = seconds
        self.round_trips = 0
        self.counting = threading.Lock()


class Relay(socketserver.BaseRequestHandler):
    """A round trip begins when the client speaks after the store has. That is when it waits."""

    answered = True

    def handle(self):
        with socket.create_connection(self.server.store) as store:
            for end in (store, self.request):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=relay, args=[store, self.request, self.on_answer], daemon=True).start()
            relay(self.request, store, self.on_question)

    def on_question(self):
        if self.answered:
            self.answered = False
            with self.server.counting:
                self.server.round_trips += 1
            time.sleep(self.server.seconds)

    def on_answer(self):
        self.answered = True


def relay(source, target, notice):
    with suppress(OSError):
        while data := source.recv(1 << 20):
            notice()
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)


@contextmanager
def distant(url, seconds):
    with Proxy(url, seconds) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
