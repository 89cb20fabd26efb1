"""What only the socket under a connection can tell or do."""

import os
import select
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from psycopg import Connection

PROBE_SECONDS = 4


def was_ended(idle: Connection[Any]) -> bool:
    """An idle connection has something to read only when the server has said goodbye."""
    return _is_readable(idle, 0)


def answers(connection: Connection[Any]) -> bool:
    """Whether a trivial query gets any answer in time. The connection is of no use afterwards."""
    connection.pgconn.send_query(b"SELECT 1")
    return _is_readable(connection, PROBE_SECONDS)


@contextmanager
def disconnector(connection: Connection[Any]) -> Iterator[Callable[[], None]]:
    """Yield what wakes the thread that waits. It uses a duplicate, because libpq may close its descriptor any time."""
    with socket.socket(fileno=os.dup(connection.fileno())) as duplicate:
        yield partial(duplicate.shutdown, socket.SHUT_RDWR)


def _is_readable(connection: Connection[Any], seconds: float) -> bool:
    poll = select.poll()  # Unlike select(), it takes descriptors above 1,023.
    poll.register(connection, select.POLLIN)
    return bool(poll.poll(seconds * 1000))
