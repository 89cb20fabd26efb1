"""Cuts a page of history from the versions on both sides of a cursor."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from idadmin.stores.limits import PAGE_SIZE
from idadmin.stores.types import History, Version

WINDOW = PAGE_SIZE + 1  # Read for each key on each side. The extra version is the one before the page's last.


def cut_page(versions: Sequence[Version], at: int, backwards: bool, cursor: Callable[[int], str | None]) -> History:
    """Return the page that starts at `versions[at]` or, going backwards or past the oldest, ends just before it.

    `versions` is newest first. `cursor` names the place before a version, or gives None if no page can start there.
    """

    def boundary(candidates: Sequence[int]) -> int:
        return next(each for each in candidates if each in (0, len(versions)) or cursor(each) is not None)

    start = at
    if at and (backwards or at == len(versions)):
        top = max(at - PAGE_SIZE, 0)
        start = boundary([*range(top, at), *range(top, -1, -1)])
    bottom = min(start + PAGE_SIZE, len(versions))
    end = boundary([*range(bottom, start, -1), *range(bottom, len(versions) + 1)])
    page = tuple(replace(versions[each], earlier=_earlier(versions, each)) for each in range(start, end))
    return History(
        page,
        next=(cursor(end) or "") if end < len(versions) else "",
        previous=(cursor(start) or "") if start else "",
    )


def _earlier(versions: Sequence[Version], at: int) -> str:
    this = versions[at]
    return next((each.ref for each in versions[at + 1 :] if each.key == this.key and each.ref != this.ref), "")
