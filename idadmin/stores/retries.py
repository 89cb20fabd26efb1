"""Tries again while something passing is in the way: a lock, a replica's cancel, a dropped connection."""

import random
import time
from collections.abc import Callable
from typing import TypeVar

from idadmin.stores.errors import ConnectionLost, Interrupted, Unreachable

T = TypeVar("T")
ATTEMPTS = 6
OUTAGE_SECONDS = 30
OUTAGE_PAUSE_SECONDS = 0.5


def retrying(attempt: Callable[[], T]) -> T:
    """A bounded number of times, with growing, jittered pauses."""
    for failures in range(ATTEMPTS - 1):
        try:
            return attempt()
        except Interrupted:
            time.sleep(random.uniform(0.5, 1.5) * 0.05 * 2**failures)
    return attempt()


def through_outage(attempt: Callable[[], T], pause: Callable[[float], None]) -> T:
    """Repeat a job's read while the store restarts or fails over. `pause` sleeps, and raises if the job is stopped."""
    deadline = None
    while True:
        try:
            return attempt()
        except (Unreachable, ConnectionLost):
            deadline = deadline or time.monotonic() + OUTAGE_SECONDS
            if time.monotonic() >= deadline:
                raise
        pause(OUTAGE_PAUSE_SECONDS)
