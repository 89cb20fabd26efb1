"""The bound on how many connections one process has in use to one URL."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from idadmin.stores import Interrupted

POOL_SIZE = 4
POOL_WAIT_SECONDS = 15


class Slots:
    def __init__(self) -> None:
        self._free = threading.BoundedSemaphore(POOL_SIZE)

    @contextmanager
    def take(self) -> Iterator[None]:
        if not self._free.acquire(timeout=POOL_WAIT_SECONDS):
            raise Interrupted(f"All {POOL_SIZE} connections to the store are busy. Try again in a moment.")
        try:
            yield
        finally:
            self._free.release()
