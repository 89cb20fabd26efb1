"""New timestamps for versions that collide with another key's."""

from collections.abc import Iterable, Sequence


def free_before(colliding: Sequence[int], taken: Iterable[int]) -> list[int]:
    """Return the nearest free microsecond before each colliding one. Later versions go first, to keep the order."""
    blocked, free = set(taken), list(colliding)
    slot = max(colliding, default=0)
    for position in sorted(range(len(colliding)), key=lambda position: -colliding[position]):
        slot = min(slot, colliding[position]) - 1
        while slot in blocked:
            slot -= 1
        free[position] = slot
    return free
