"""The bounds on how many connections one process has in use to one URL, and on how many threads wait for one."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from idadmin.stores import PoolTimeout
from idadmin.stores.watchdog import Watchdog

POOL_SIZE = 4
POOL_WAIT_SECONDS = 15
SHORT_WAIT_SECONDS = 1
LONG_WAITS = 16  # For all stores together, so that slow ones leave the web server threads for everything else.

_long_waits = threading.BoundedSemaphore(LONG_WAITS)


class Slots:
    def __init__(self, watchdog: Watchdog) -> None:
        self._free = threading.BoundedSemaphore(POOL_SIZE)
        self._watchdog = watchdog

    @contextmanager
    def take(self) -> Iterator[None]:
        self._watchdog.require_up()
        if not (self._free.acquire(timeout=SHORT_WAIT_SECONDS) or self._wait_longer()):
            self._watchdog.require_up()
            raise PoolTimeout(f"All {POOL_SIZE} connections to the store are busy. Try again in a moment.")
        try:
            self._watchdog.require_up()
            yield
        finally:
            self._free.release()

    def _wait_longer(self) -> bool:
        if not _long_waits.acquire(blocking=False):
            return False
        try:
            return self._free.acquire(timeout=POOL_WAIT_SECONDS - SHORT_WAIT_SECONDS)
        finally:
            _long_waits.release()
