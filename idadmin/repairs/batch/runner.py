"""Applies the repairs or the undos of a batch, a few at once, and saves their outcomes several at a time."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence, Set
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Generic, NamedTuple, TypeVar

from idadmin.jobs.running import Run
from idadmin.stores import MOST_LOCKED, Interrupted, Refused, StoreError
from idadmin.stores.pool_limit import POOL_SIZE
from idadmin.stores.types import Entry

AT_ONCE = POOL_SIZE - 1  # One connection is left for the rechecks.
SETTLE_EVERY = 25
SETTLE_SECONDS = 1
REST_PER_SETTLE = 10  # A recheck reads the ids of a whole concept, so a slow one is done less often.
SEARCH_SHARE = 0.15  # Of a job's progress, for each of its two searches for references.

T = TypeVar("T")


class Task(NamedTuple):
    addresses: Set[str]  # Those that it may change.
    apply: Callable[[], Entry]  # It runs in another thread, so it may touch only the store.
    is_ordered: bool = False  # An earlier item may be in its way even without a shared address, as through a trigger.


class Runner(ABC, Generic[T]):
    """Items start in their order. One that shares an address with an earlier one waits until that has ended."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._running: dict[Future[Entry], tuple[T, Set[str]]] = {}
        self._unsettled: list[tuple[T, Entry | None]] = []
        self._settled = time.monotonic()
        self._settling = 0.0  # How long the last one took.

    @abstractmethod
    def start(self, number: int, item: T) -> Task:
        """Report the progress, and return the item's task."""

    @abstractmethod
    def note(self, item: T, result: Entry | StoreError) -> None:
        """Keep how an item has ended. This must not raise."""

    @abstractmethod
    def save(self, noted: Sequence[tuple[T, Entry | None]]) -> None:
        """Bring idadmin's own state up to date with these items. A crash before this loses nothing."""

    @abstractmethod
    def has_failure(self) -> bool:
        """Whether an item has failed lately. Then one runs at a time, and a failure is settled at once."""

    @abstractmethod
    def stop_if_troubled(self) -> None:
        """Raise if the outcomes that are saved forbid going on."""

    def apply_all(self, items: Sequence[T], interval: float = 0) -> None:
        """With an `interval`, one starts every so many seconds. A stop lets those that are under way finish."""
        try:
            with ThreadPoolExecutor(AT_ONCE, "batch") as pool:
                for number, item in enumerate(items):
                    started = time.monotonic()
                    task = self.start(number, item)
                    earlier = {future: addresses for future, (_, addresses) in self._running.items()}
                    self._running[pool.submit(_in_turn, task, earlier)] = item, task.addresses
                    self._wait_for_fewer_than(1 if interval or not number else AT_ONCE)  # The first goes alone.
                    if interval > SETTLE_SECONDS:  # Else the item would show as pending all through the pause.
                        self._settle()
                        self.stop_if_troubled()
                    if number + 1 < len(items):
                        self.run.pause(started + interval - time.monotonic())
                self._wait_for_fewer_than(1)
        finally:
            self._collect()
            self._settle()

    def _wait_for_fewer_than(self, most: int) -> None:
        while len(self._running) >= (1 if self.has_failure() else most):
            wait(self._running, return_when=FIRST_COMPLETED)
            self._collect()
            rested = time.monotonic() - self._settled
            is_many = len(self._unsettled) >= SETTLE_EVERY and rested > REST_PER_SETTLE * self._settling
            failed = self.has_failure() and any(entry is None for _, entry in self._unsettled)
            if failed or is_many or rested > SETTLE_SECONDS:
                self._settle()
                self.stop_if_troubled()

    def _collect(self) -> None:
        for future in [future for future in self._running if future.done()]:
            item, _ = self._running.pop(future)
            try:
                entry = future.result()
            except StoreError as error:
                self.note(item, error)
                self._unsettled.append((item, None))
            else:
                self.note(item, entry)
                self._unsettled.append((item, entry))

    def _settle(self) -> None:
        if not self._unsettled:
            return
        noted, self._unsettled = self._unsettled, []
        started = time.monotonic()
        self.save(noted)
        self._settled = time.monotonic()
        self._settling = self._settled - started


def _collide(one: Set[str], other: Set[str]) -> bool:
    """A task with many addresses locks the whole store, perhaps for longer than another would wait."""
    return max(len(one), len(other)) > MOST_LOCKED or not one.isdisjoint(other)


def _in_turn(task: Task, earlier: dict[Future[Entry], Set[str]]) -> Entry:
    """The refusal of an ordered task stands only once every earlier one has ended."""
    wait([future for future, addresses in earlier.items() if _collide(addresses, task.addresses)])
    under_way = [future for future in earlier if not future.done()]
    try:
        return task.apply()
    except (Refused, Interrupted):
        if not (task.is_ordered and under_way):
            raise
    wait(under_way)
    return task.apply()
