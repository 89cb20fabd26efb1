"""Deadlines in the client, and a circuit breaker for a store that has stopped answering.

A store's own timeouts do not help when it is frozen, and TCP's do not while its kernel or a proxy acknowledges packets.
"""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field

from idadmin.stores import ConnectionLost, Unreachable

GRACE_SECONDS = 2  # Added to each deadline, so that the store's own timeout comes first.
QUIET_SECONDS = 2  # A call that waits this long starts a probe.
PROBE_EVERY_SECONDS = 2
WRITE_PATIENCE_SECONDS = 30  # A read is cheap to repeat. A write waits this long for a store that is down.
TICK_SECONDS = 0.1


@dataclass(eq=False)
class _Call:
    seconds: float
    patience: float
    disconnect: Callable[[], None] | None
    started: float = field(default_factory=time.monotonic)
    given_up: bool = False


class Watchdog:
    """Watches the calls to one URL. Its thread runs only while there are calls, or while the store is down.

    `probe` tries a new connection, and returns False if it times out. A refusal is an answer: it is quick by itself.
    """

    def __init__(self, probe: Callable[[], bool]) -> None:
        self._probe = probe
        self._lock = threading.Lock()
        self._calls: set[_Call] = set()
        self._patrolling = False
        self._next_probe = 0.0
        self._last_answer = 0.0
        self._down_since: float | None = None

    def require_up(self) -> None:
        if self._down_since is not None:
            raise Unreachable("The store does not answer. idadmin keeps trying, and uses it again as soon as it does.")

    @contextmanager
    def watch(self, seconds: float, disconnect: Callable[[], None] | None, writing: bool = False) -> Iterator[None]:
        """Raise ConnectionLost if the block takes too long. `disconnect`, called in another thread, must end it."""
        call = _Call(seconds + GRACE_SECONDS, WRITE_PATIENCE_SECONDS if writing else 0, disconnect)
        with self._lock:
            self._calls.add(call)
            if not self._patrolling:
                threading.Thread(target=self._patrol, name="watchdog", daemon=True).start()
                self._patrolling = True
        try:
            yield
        except Exception:
            if not call.given_up:
                raise
            waited = time.monotonic() - call.started
            raise ConnectionLost(f"The store did not answer for {waited:.0f} s, so idadmin disconnected.") from None
        else:
            self._last_answer = time.monotonic()
        finally:
            with self._lock:
                self._calls.discard(call)

    def watch_connect(self) -> AbstractContextManager[None]:
        """Let a slow connect start a probe. It ends by the driver's own timeout."""
        return self.watch(math.inf, None)

    def _patrol(self) -> None:
        while True:
            time.sleep(TICK_SECONDS)
            with self._lock:
                now, is_down = time.monotonic(), self._down_since is not None
                if not self._calls and not is_down:
                    self._patrolling = False
                    return
                if now >= self._next_probe and (is_down or any(now - c.started > QUIET_SECONDS for c in self._calls)):
                    self._next_probe = math.inf
                    threading.Thread(target=self._run_probe, name="probe", daemon=True).start()
                for call in self._calls:
                    if call.disconnect and self._is_overdue(call, now):
                        call.given_up = True
                        with suppress(OSError):
                            call.disconnect()

    def _is_overdue(self, call: _Call, now: float) -> bool:
        down_too_long = self._down_since is not None and now - self._down_since >= call.patience
        return down_too_long or now - call.started > call.seconds

    def _run_probe(self) -> None:
        started, silent = time.monotonic(), False
        try:
            # A store that is slow to take new connections is not down while it answers on the open ones.
            silent = not self._probe() and self._last_answer < started
        finally:
            with self._lock:
                now = time.monotonic()
                self._down_since = (self._down_since or now) if silent else None
                self._next_probe = started + PROBE_EVERY_SECONDS
