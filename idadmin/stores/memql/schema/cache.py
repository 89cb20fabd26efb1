"""An in-process cache whose entries expire."""

import time
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class Memory(Generic[T]):
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._values: dict[Hashable, tuple[float, T]] = {}

    def get(self, key: Hashable) -> T | None:
        until, value = self._values.get(key, (0, None))
        return value if time.monotonic() < until else None

    def put(self, key: Hashable, value: T) -> T:
        self._values[key] = (time.monotonic() + self._seconds, value)
        return value

    def get_or_read(self, key: Hashable, read: Callable[[], T]) -> T:
        value = self.get(key)
        return self.put(key, read()) if value is None else value

    def clear(self) -> None:
        self._values.clear()
