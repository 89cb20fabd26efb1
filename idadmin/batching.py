"""Cuts long work into parts of a bounded size."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """As `itertools.batched`, which needs Python 3.12."""
    remaining = iter(items)
    while part := list(islice(remaining, size)):
        yield part
