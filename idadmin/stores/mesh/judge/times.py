"""Whether the times at a path can be trusted to tell what was written last. Each function yields its evidence."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from idadmin.stores.mesh.judge.stored import Chain, Live, Sighting
from idadmin.stores.postgres.connection import FIRST_INSTANT, LAST_INSTANT
from idadmin.text.phrases import instant, write_key

EARLIEST = datetime(2000, 1, 1, tzinfo=UTC)  # Unset dates are in the year 1, 1753, 1900 or 1970.
CLOCK_SKEW = timedelta(minutes=10)


def doubts(seen: Sighting) -> list[str]:
    """Times that are impossible, or contradict the order of versions."""
    if len(seen.keys) > 1:
        return list(dict.fromkeys([*_impossible(seen, oldest=True), *_out_of_order(seen)]))
    # With one key, times only tell a rollback from a node that was created again.
    return list(_impossible(seen, oldest=False)) if any(_behind(seen)) else []


def rollbacks(seen: Sighting) -> Iterator[str]:
    """Live rows that are below the top of their history, and were not written after it."""
    for live, chain in _behind(seen):
        if live.written and chain.written:
            is_old = _is_possible(live.written) and _is_possible(chain.written) and live.written <= chain.written
        else:
            is_old = live.recorded
        if is_old:
            yield (
                f"The live row under {write_key(live.key)} is back at {_dated(live.version, live.written)}, "
                f"although its history has {_dated(chain.version, chain.written)}."
            )


def newer_in_history(seen: Sighting) -> Iterator[str]:
    """Keys without a live row that were written after every live row."""
    last = seen.latest.written
    for key, chain in sorted(seen.chains.items()):
        if key not in seen.live and last and chain.written and last < chain.written:
            yield f"The last write is in history only: {_dated(chain.version, chain.written)} of {write_key(key)}."


def _behind(seen: Sighting) -> Iterator[tuple[Live, Chain]]:
    for key, live in sorted(seen.live.items()):
        if key in seen.chains and live.version < seen.chains[key].version:
            yield live, seen.chains[key]


def _impossible(seen: Sighting, oldest: bool) -> Iterator[str]:
    times = [(state.key, state.version, state.written) for state in seen.states]
    if oldest:
        times += [(chain.key, chain.low, chain.first) for chain in seen.chains.values()]
    for key, version, time in sorted({(key, version, time) for key, version, time in times if time}):
        if not _is_possible(time):
            yield f"{write_key(key)} has {_dated(version, time)}, which cannot be when it was written."


def _out_of_order(seen: Sighting) -> Iterator[str]:
    for key, chain in sorted(seen.chains.items()):
        live = seen.live.get(key)
        if chain.falls is not None:
            yield f"Version {chain.falls} of {write_key(key)} is dated before a lower version."
        elif _is_before(chain.written, chain.first):
            yield f"Version {chain.version} of {write_key(key)} is dated before a lower version."
        elif live and live.version >= chain.version and _is_before(live.written, chain.written):
            yield f"The live row under {write_key(key)} is dated before the top of its history."
    latest = seen.live.get(seen.latest.key)
    for key, live in sorted(seen.live.items()):
        # A key that starts above the other's last version has counted on from it.
        low = min(seen.chains[key].low, live.version) if key in seen.chains else live.version
        if latest and low > latest.version and live.digest != latest.digest:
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
