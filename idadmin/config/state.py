"""Upkeep of idadmin's own database: its connections, a test write, and the checkpoint at exit."""

import sys
import threading
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from queue import SimpleQueue
from typing import Any

from django.contrib.sessions.models import Session
from django.db import Error, OperationalError, connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.dispatch import receiver
from django.utils import timezone

from idadmin.config import state_errors

PROBE_WAIT_MS = 50
CHECKPOINT_WAIT_MS = 2000
LARGE_CACHE_KB = 32_000

_thread = threading.local()


class _Owner:
    """Lives as long as the thread that holds it."""


@receiver(connection_created)
def _close_with_thread(connection: BaseDatabaseWrapper, **_: Any) -> None:
    """Close each connection when its thread ends.

    The web server starts threads for a burst of visitors and ends them afterwards. Django would leave their
    connections to the garbage collector, which may not come for days.
    """
    if connection.alias == "default":
        _thread.owner = _Owner()
        weakref.finalize(_thread.owner, _closer().put, connection.connection).atexit = False  # type: ignore[misc]


@cache
def _closer() -> SimpleQueue[Any]:
    """Start a thread that closes what is put in the queue. Python 3.11 crashes if an ending thread closes SQLite."""
    orphans: SimpleQueue[Any] = SimpleQueue()

    def close_all() -> None:
        while True:
            orphans.get().close()

    threading.Thread(target=close_all, name="state-closer", daemon=True).start()
    return orphans


def check_writable() -> None:
    """Raise a database error unless the state takes a write. Only a real commit shows that."""
    if state_errors.is_disk_low():  # A small write may still fit into the write-ahead log.
        raise OperationalError("less than 1 MB is free")
    probe = Session(session_key="probe", session_data="", expire_date=timezone.now())  # Expired, so it admits nobody.
    try:
        with _waiting_at_most(PROBE_WAIT_MS):
            Session.objects.bulk_create(
                [probe], update_conflicts=True, unique_fields=["session_key"], update_fields=["expire_date"]
            )
    except OperationalError as error:
        if not getattr(error.__cause__, "sqlite_errorname", "").startswith("SQLITE_BUSY"):  # Somebody else is writing.
            raise


def checkpoint() -> None:
    """Move SQLite's write-ahead log into state.sqlite3, so that this one file is the whole state."""
    if connection.vendor != "sqlite":
        return
    try:
        with _waiting_at_most(CHECKPOINT_WAIT_MS), connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    except Error as error:
        print(f"{state_errors.describe(error)} Its latest changes are in the -wal file beside it.", file=sys.stderr)
    connection.close()


def large_cache() -> AbstractContextManager[None]:
    """Let this thread's SQLite keep the indexes of many findings in memory. Its usual cache has 2 MB."""
    return _pragma("cache_size", -LARGE_CACHE_KB)


def _waiting_at_most(milliseconds: int) -> AbstractContextManager[None]:
    """Shorten SQLite's wait for other writers."""
    return _pragma("busy_timeout", milliseconds)


@contextmanager
def _pragma(name: str, value: int) -> Iterator[None]:
    if connection.vendor != "sqlite":
        yield
        return
    with connection.cursor() as cursor:
        (usual,) = cursor.execute(f"PRAGMA {name}").fetchone()
        cursor.execute(f"PRAGMA {name} = {value}")
        try:
            yield
        finally:
            cursor.execute(f"PRAGMA {name} = {usual}")
