"""Runs a store's checks in threads, and hands their results to the one thread that records them."""

import threading
import time
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import suppress
from functools import partial
from queue import Empty, Full, Queue

from idadmin.jobs.running import Stopped
from idadmin.stores import StoreError, Unavailable
from idadmin.stores.retries import through_outage
from idadmin.stores.types import Check, Fault, Piece

THREADS = 2
WAITING_PIECES = 12  # So that the store is read on while findings are being recorded.
POLL_SECONDS = 0.5
Event = tuple[Check, Piece[Fault] | Exception | None]  # None: the check is complete.


def run_checks(checks: Sequence[Check], throttle: int) -> Generator[Event | None, None, None]:
    """Yield what the checks find, and None while waiting. Below a `throttle` of 100, one thread reads and sleeps.

    A check that loses the store starts again when it is back. Closing does not wait for a read that hangs.
    """
    waiting = deque(sorted(checks, key=lambda check: -check.weight))
    events: Queue[Event | None] = Queue(maxsize=WAITING_PIECES)
    ending = threading.Event()

    def pause(seconds: float) -> None:
        if ending.wait(seconds):
            raise Stopped

    def send(event: Event | None) -> None:
        while not ending.is_set():
            with suppress(Full):
                events.put(event, timeout=POLL_SECONDS)
                return

    def run(check: Check) -> None:
        started = time.monotonic()
        for piece in check.run():
            worked = time.monotonic() - started
            send((check, piece))
            pause(worked * (100 - throttle) / throttle)
            started = time.monotonic()
        send((check, None))

    def work() -> None:
        while not ending.is_set():
            try:
                check = waiting.popleft()
            except IndexError:
                break
            try:
                through_outage(partial(run, check), pause)
            except Exception as error:
                send((check, error))
        send(None)

    working = THREADS if throttle == 100 else 1
    threads = [threading.Thread(target=work, daemon=True) for _ in range(working)]
    for thread in threads:
        thread.start()
    try:
        while working:
            try:
                event = events.get(timeout=POLL_SECONDS)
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
        for thread in threads:
            thread.join(POLL_SECONDS)


def _affects_one_check(error: Exception) -> bool:
    return isinstance(error, StoreError) and not isinstance(error, Unavailable)
