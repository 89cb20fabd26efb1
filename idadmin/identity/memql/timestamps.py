"""Where a version goes when another key has one at the same instant."""

from collections.abc import Iterable, Sequence


def free_before(crowded: Sequence[int], taken: Iterable[int]) -> list[int]:
    """The nearest free microsecond before each crowded one. Later versions choose first, so they keep their order."""
    blocked, free = set(taken), list(crowded)
    slot = max(crowded, default=0)
    for position in sorted(range(len(crowded)), key=lambda position: -crowded[position]):
        slot = min(slot, crowded[position]) - 1
        while slot in blocked:
            slot -= 1
        free[position] = slot
    return free
