"""The version numbers of a merge, written plainly: the reference that the store's SQL is tested against.

A chain is one key's snapshots as (version, time), in any order. The first chain is the kept one; it may be empty.
A number may occur twice in a chain, as when a live row differs from its snapshot: the one listed first is the older.
Each result has the shape of the chains, with the snapshot's number after the merge in its place.
"""

import heapq
from collections.abc import Iterator, Sequence

Chain = Sequence[tuple[int, int]]


def renumber(chains: Sequence[Chain]) -> list[list[int]]:
    """Keep all numbers if none collides. Otherwise keep them while they rise, and move the rest above the old top."""
    numbers = [[version for version, _ in chain] for chain in chains]
    used = {version for chain in numbers for version in chain}
    if len(used) == sum(map(len, numbers)):
        return numbers
    top, previous, moving = max(used), min(used) - 1, False
    for chain, position in interleave(chains):
        version = numbers[chain][position]
        moving = moving or version <= previous
        previous = version
        if moving:
            top += 1
            numbers[chain][position] = top
    return numbers


def keep_numbers(chains: Sequence[Chain]) -> list[list[int | None]]:
    """Change no number; None marks a snapshot set aside. A number goes to the kept chain, else to its first use."""
    numbers: list[list[int | None]] = [[None] * len(chain) for chain in chains]
    taken = set()
    for chain, position in sorted(interleave(chains), key=lambda place: place[0] > 0):
        version = chains[chain][position][0]
        if version not in taken:
            taken.add(version)
            numbers[chain][position] = version
    return numbers


def interleave(chains: Sequence[Chain]) -> Iterator[tuple[int, int]]:
    """Each snapshot's (chain, position) by time. Only the chains' heads compete, so clock skew reorders no chain."""
    lanes = [_lane(index, chain) for index, chain in enumerate(chains)]
    return ((chain, position) for _, chain, position in heapq.merge(*lanes))


def _lane(index: int, chain: Chain) -> list[tuple[int, int, int]]:
    by_version = sorted(range(len(chain)), key=lambda position: chain[position][0])
    return [(chain[position][1], index, position) for position in by_version]
