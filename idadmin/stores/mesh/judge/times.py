"""Check whether the timestamps at a path can tell what was written last. Each function gives its evidence."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from idadmin.stores.mesh.judge.stored import KeyHistory, LiveRow, StoredNode
from idadmin.stores.postgres import FIRST_INSTANT, LAST_INSTANT
from idadmin.text.phrases import instant, write_key

EARLIEST = datetime(2000, 1, 1, tzinfo=UTC)  # Unset dates are in the year 1, 1753, 1900 or 1970.
CLOCK_SKEW = timedelta(minutes=10)


def implausible_times(node: StoredNode) -> list[str]:
    """Report timestamps that are impossible, or contradict the order of versions."""
    if len(node.keys) > 1:
        return list(dict.fromkeys([*_impossible(node, oldest=True), *_out_of_order(node)]))
    # With one key, times only tell a rollback from a node that was created again.
    return list(_impossible(node, oldest=False)) if any(_behind(node)) else []


def rollbacks(node: StoredNode) -> Iterator[str]:
    """Report live rows whose version is below the highest in history, and that were not written after it."""
    for live, history in _behind(node):
        if live.written and history.written:
            is_old = _is_possible(live.written) and _is_possible(history.written) and live.written <= history.written
        else:
            is_old = live.in_history
        if is_old:
            yield (
                f"The live row under {write_key(live.key)} is back at {_dated(live.version, live.written)}, "
                f"although its history has {_dated(history.version, history.written)}."
            )


def newer_in_history(node: StoredNode) -> Iterator[str]:
    """Report keys without a live row that were written after every live row."""
    last = node.latest.written
    for key, history in sorted(node.history.items()):
        if key not in node.live and last and history.written and last < history.written:
            yield f"The last write is in history only: {_dated(history.version, history.written)} of {write_key(key)}."


def _behind(node: StoredNode) -> Iterator[tuple[LiveRow, KeyHistory]]:
    for key, live in sorted(node.live.items()):
        if key in node.history and live.version < node.history[key].version:
            yield live, node.history[key]


def _impossible(node: StoredNode, oldest: bool) -> Iterator[str]:
    times = [(state.key, state.version, state.written) for state in node.states]
    if oldest:
        times += [(history.key, history.first_version, history.first_written) for history in node.history.values()]
    for key, version, time in sorted({(key, version, time) for key, version, time in times if time}):
        if not _is_possible(time):
            yield f"{write_key(key)} has {_dated(version, time)}, which cannot be when it was written."


def _out_of_order(node: StoredNode) -> Iterator[str]:
    for key, history in sorted(node.history.items()):
        live = node.live.get(key)
        if history.backdated is not None:
            yield f"Version {history.backdated} of {write_key(key)} is dated before a lower version."
        elif _is_before(history.written, history.first_written):
            yield f"Version {history.version} of {write_key(key)} is dated before a lower version."
        elif live and live.version >= history.version and _is_before(live.written, history.written):
            yield f"The live row under {write_key(key)} is dated before the top of its history."
    latest = node.live.get(node.latest.key)
    for key, live in sorted(node.live.items()):
        # A key that starts above the other's last version has counted on from it.
        lowest = min(node.history[key].first_version, live.version) if key in node.history else live.version
        if latest and lowest > latest.version and live.digest != latest.digest:
            yield f"Every version of {write_key(key)} is above that of {write_key(latest.key)}, but is dated earlier."


def _is_possible(time: datetime) -> bool:
    return EARLIEST <= time <= datetime.now(UTC) + CLOCK_SKEW


def _is_before(one: datetime | None, other: datetime | None) -> bool:
    return bool(one and other and one < other)


def _dated(version: int, time: datetime | None) -> str:
    if time is None:
        return f"version {version}"
    ends = {FIRST_INSTANT: "0001-01-01 or earlier", LAST_INSTANT: "after the year 9999"}
    return f"version {version}, dated {ends.get(time) or instant(time)}"
