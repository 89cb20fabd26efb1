"""The version numbers of a merge, written plainly: the reference that the store's SQL is tested against.

A history is one key's snapshots as (version, time), in any order. The first history is the kept one; it may be empty.
A number may occur twice in a history, as when a live row differs from its snapshot: the one listed first is the older.
Each result has the shape of the histories, with the snapshot's number after the merge in its place.
"""

import heapq
from collections.abc import Iterator, Sequence

History = Sequence[tuple[int, int]]


def renumber(histories: Sequence[History]) -> list[list[int]]:
    """Keep all numbers if none collides. Otherwise keep them while they rise, and move the rest above the old top."""
    numbers = [[version for version, _ in history] for history in histories]
    used = {version for history in numbers for version in history}
    if len(used) == sum(map(len, numbers)):
        return numbers
    top, previous, moving = max(used), min(used) - 1, False
    for history, position in interleave(histories):
        version = numbers[history][position]
        moving = moving or version <= previous
        previous = version
        if moving:
            top += 1
            numbers[history][position] = top
    return numbers


def keep_numbers(histories: Sequence[History]) -> list[list[int | None]]:
    """Change no number; None marks a snapshot set aside. A number goes to the kept history, else to its first use."""
    numbers: list[list[int | None]] = [[None] * len(history) for history in histories]
    taken = set()
    for history, position in sorted(interleave(histories), key=lambda place: place[0] > 0):
        version = histories[history][position][0]
        if version not in taken:
            taken.add(version)
            numbers[history][position] = version
    return numbers


def interleave(histories: Sequence[History]) -> Iterator[tuple[int, int]]:
    """Order all snapshots by time. Only the histories' heads compete, so clock skew reorders no history."""
    ordered = [_in_order(index, history) for index, history in enumerate(histories)]
    return ((history, position) for _, history, position in heapq.merge(*ordered))


def _in_order(index: int, history: History) -> list[tuple[int, int, int]]:
    by_version = sorted(range(len(history)), key=lambda position: history[position][0])
    return [(history[position][1], index, position) for position in by_version]
