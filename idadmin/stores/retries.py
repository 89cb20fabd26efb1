"""Tries again while something passing is in the way: a lock, a replica's cancel, a dropped connection."""

import random
import time
from collections.abc import Callable
from typing import TypeVar

from idadmin.stores.errors import Interrupted

T = TypeVar("T")
ATTEMPTS = 6


def retrying(attempt: Callable[[], T]) -> T:
    """A bounded number of times, with growing, jittered pauses."""
    for failures in range(ATTEMPTS - 1):
        try:
            return attempt()
        except Interrupted:
            time.sleep(random.uniform(0.5, 1.5) * 0.05 * 2**failures)
    return attempt()
