"""Runs a store's checks in threads, and hands their results to the one thread that records them."""

import threading
import time
from collections import deque
from collections.abc import Generator, Sequence
from queue import Empty, Queue

from idadmin.stores import StoreError, Unavailable
from idadmin.stores.types import Check, Fault, Piece

THREADS = 2
Event = tuple[Check, Piece[Fault] | Exception | None]  # None: the check is complete.


def run_checks(checks: Sequence[Check], throttle: int) -> Generator[Event | None, None, None]:
    """Yield what the checks find, and None while waiting. Below a `throttle` of 100, one thread reads and sleeps."""
    waiting = deque(sorted(checks, key=lambda check: -check.weight))
    events: Queue[Event | None] = Queue(maxsize=4)
    ending = threading.Event()

    def run(check: Check) -> None:
        started = time.monotonic()
        for piece in check.run():
            worked = time.monotonic() - started
            events.put((check, piece))
            if ending.wait(worked * (100 - throttle) / throttle):
                return
            started = time.monotonic()
        events.put((check, None))

    def work() -> None:
        while not ending.is_set():
            try:
                check = waiting.popleft()
            except IndexError:
                break
            try:
                run(check)
            except Exception as error:
                events.put((check, error))
        events.put(None)

    working = THREADS if throttle == 100 else 1
    for _ in range(working):
        threading.Thread(target=work, daemon=True).start()
    try:
        while working:
            try:
                event = events.get(timeout=0.5)
            except Empty:
                yield None
                continue
            if event is None:
                working -= 1
            elif isinstance(event[1], Exception) and not _affects_one_check(event[1]):
                raise event[1]
            else:
                yield event
    finally:
        ending.set()
        while working:
            working -= events.get() is None


def _affects_one_check(error: Exception) -> bool:
    return isinstance(error, StoreError) and not isinstance(error, Unavailable)
