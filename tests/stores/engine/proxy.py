"""A TCP proxy on loopback that reads PostgreSQL's protocol, and can act before any one statement."""

import re
import socket
import threading
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from psycopg.conninfo import conninfo_to_dict, make_conninfo

STATEMENT = re.compile(r"""(?:(?s:\$\$.*?\$\$)|[^;'"$]+|\$|'[^']*'|"[^"]*")+""")
NEEDS_REPLY = {3, 5, 10, 11}  # Authentication requests that the client answers.
PATIENCE = 30
GO_ON = object()  # From an action that leaves the statements for the proxy to send.


def any_statement(statement):
    return True


def is_work(statement):
    return not statement.startswith(("BEGIN", "SET "))


def is_change(statement):
    return is_work(statement) and bool(re.search(r"\b(INSERT INTO|DELETE FROM|SET|COMMIT)\b", statement))


def is_commit(statement):
    return statement == "COMMIT"


class Link:
    """One client's connection. An action gets it with the statements that are yet to be sent."""

    def __init__(self, client, server, errors):
        self.client, self.server, self._errors = client, server, errors
        self._from_client, self._from_server = client.makefile("rb"), server.makefile("rb")
        for end in (client, server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def sign_in(self):
        self.server.sendall(_read(self._from_client, header=4))
        while True:
            message = _read(self._from_server)
            self.client.sendall(message)
            if message[:1] == b"Z":
                return
            if message[:1] == b"R" and int.from_bytes(message[5:9]) in NEEDS_REPLY:
                self.server.sendall(_read(self._from_client))

    def next_statements(self):
        message = _read(self._from_client)
        if message[:1] == b"X":
            raise EOFError
        assert message[:1] == b"Q", "the proxy reads simple queries only"
        return [statement.strip() for statement in STATEMENT.findall(message[5:-1].decode()) if statement.strip()]

    def ask(self, statements):
        """The server's messages, up to its readiness for more or its last word."""
        body = ";\n".join(statements).encode() + b"\0"
        self.server.sendall(b"Q" + (len(body) + 4).to_bytes(4) + body)
        answer = []
        with suppress(EOFError, ConnectionResetError):
            while not answer or answer[-1][:1] != b"Z":
                answer.append(_read(self._from_server))
        self._errors += [re.search(rb"\0M([^\0]*)", each)[1].decode() for each in answer if each[:1] == b"E"]
        return answer

    def relay(self, statements, more_follow=False):
        """Pass statements on, and their answer back. Whether those that follow should still run."""
        answer = self.ask(statements)
        alive = bool(answer) and answer[-1][:1] == b"Z"
        goes_on = more_follow and not any(message[:1] == b"E" for message in answer)
        self.client.sendall(b"".join(answer[:-1] if goes_on and alive else answer))
        if not alive:
            raise EOFError
        return goes_on

    def hang_up(self):
        with suppress(OSError):
            self.client.shutdown(socket.SHUT_RDWR)

    def close(self):
        for each in (self._from_client, self._from_server, self.client, self.server):
            each.close()


def cut(link, rest):
    """The network fails before the statement arrives."""
    raise EOFError


def kill_backend(link, rest):
    """The server process ends between two statements of one message."""
    link.relay(["SELECT pg_terminate_backend(pg_backend_pid())", *rest])


def lose_answer(link, rest):
    """The statement takes effect, and the client never hears of it."""
    link.ask(rest)
    raise EOFError


def meanwhile(work):
    """The action that does this work while the statement waits."""

    def action(link, rest):
        work()
        return GO_ON

    return action


@dataclass
class Trap:
    action: Callable
    at: Callable[[str], bool]
    skip: int
    sprung_at: str | None = None

    def springs(self, statement):
        if self.sprung_at is not None or not self.at(statement):
            return False
        self.skip -= 1
        self.sprung_at = statement if self.skip < 0 else None
        return self.skip < 0


class Proxy:
    """`url` leads through it to the given one. It notes each link's `statements`, and the server's `errors`."""

    def __init__(self, url):
        given = conninfo_to_dict(url)
        self._upstream = (given["host"], int(given.get("port", 5432)))
        self._listener = socket.create_server(("127.0.0.1", 0))
        port = self._listener.getsockname()[1]
        self.url = make_conninfo(url, host="127.0.0.1", port=port, sslmode="disable", gssencmode="disable")
        self.statements, self.errors = defaultdict(list), []
        self.refusing = False
        self._traps = []
        self._serving = {}
        self._accepting = threading.Thread(target=self._accept, daemon=True)
        self._accepting.start()

    def trap(self, action, at=any_statement, skip=0):
        """Act once, at the first matching statement after `skip` of them."""
        self._traps.append(Trap(action, at, skip))
        return self._traps[-1]

    def reset(self):
        self._traps, self.refusing = [], False
        self.statements.clear()
        self.errors.clear()

    def hang_up(self):
        for link in list(self._serving):
            link.hang_up()

    def close(self):
        self.refusing = None
        socket.create_connection(self._listener.getsockname()).close()
        self._accepting.join(PATIENCE)
        self._listener.close()
        threads = list(self._serving.values())
        self.hang_up()
        for thread in threads:
            thread.join(PATIENCE)

    def _accept(self):
        while self.refusing is not None:
            client, _ = self._listener.accept()
            if self.refusing is not False:
                client.close()
                continue
            link = Link(client, socket.create_connection(self._upstream), self.errors)
            self._serving[link] = thread = threading.Thread(target=self._serve, args=[link], daemon=True)
            thread.start()

    def _serve(self, link):
        try:
            with suppress(EOFError, ConnectionError):
                link.sign_in()
                while True:
                    self._pass_on(link, link.next_statements())
        finally:
            link.close()
            del self._serving[link]

    def _pass_on(self, link, statements):
        self.statements[link] += statements
        sent = 0
        for position, statement in enumerate(statements):
            for trap in [trap for trap in self._traps if trap.springs(statement)]:
                if sent < position and not link.relay(statements[sent:position], more_follow=True):
                    return
                sent = position
                if trap.action(link, statements[position:]) is not GO_ON:
                    return
        link.relay(statements[sent:])


def _read(stream, header=5):
    start = stream.read(header)
    if len(start) < header:
        raise EOFError
    return start + stream.read(int.from_bytes(start[-4:]) - 4)
