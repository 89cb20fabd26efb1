"""The size of a query's next piece, which follows from how long the last one took."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

PIECE_SECONDS = 0.4
GROWTH = 8


class Pace:
    def __init__(self, first: int, most: int) -> None:
        self.size, self._most = first, most

    @contextmanager
    def timing(self) -> Iterator[None]:
        started = time.monotonic()
        yield
        factor = min(GROWTH, PIECE_SECONDS / max(time.monotonic() - started, 0.001))
        # Part of the time does not depend on the size, so only a piece that was far too slow makes the next smaller.
        self.size = max(1, min(self._most, int(self.size * (factor if factor < 0.25 else max(factor, 1)))))
