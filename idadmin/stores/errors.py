"""What can go wrong with a store. Every message names the cause and is safe to show."""

from collections.abc import Collection, Iterable


class StoreError(Exception):
    """The store did not do what was asked."""


class Unavailable(StoreError):
    """The store cannot be reached or opened."""


class Unreachable(Unavailable):
    """The store takes no connection, or has stopped answering. It may be back in a moment."""


class Unsupported(StoreError):
    """This server lacks a feature of PostgreSQL."""


class Forbidden(StoreError):
    """The store's login lacks a right."""


class TimedOut(StoreError):
    """A query ran past its time limit."""


class Interrupted(StoreError):
    """A lock, a writer, a replica or the network got in the way. Nothing changed, so trying again is safe."""


class ConnectionLost(Interrupted):
    """The connection ended in mid-transaction."""


class PoolTimeout(Interrupted, TimedOut):
    """No connection became free in time. That concerns the whole store, not the table that was to be read."""


class Refused(StoreError):
    """idadmin will not do this, and has changed nothing."""


class Rejected(Refused):
    """A constraint or a trigger of the store forbids the write, and would do so again."""


class BadInput(Refused):
    """What was typed cannot be read, or is past a limit."""


class NotFound(Refused):
    """Nothing is stored at that address or under that id."""


class NothingStored(NotFound):
    def __init__(self, address: str, place: str | None = None) -> None:
        super().__init__(f"Nothing is stored at {address}{f' in {place}' if place else ''}.")


class PartlyRead(StoreError):
    """There is no answer, because of the tables that `unread` describes."""

    def __init__(self, summary: str, unread: Iterable[str]) -> None:
        self.summary, self.unread = summary, tuple(dict.fromkeys(unread))
        super().__init__(" ".join([summary, *self.unread]))


def not_found(address: str, place: str | None, unread: Collection[str]) -> StoreError:
    """Return the error for a node that was not found. It is missing only if nothing was left unread."""
    if unread:
        return PartlyRead(f"{address} was not found, but may be in a table that could not be read.", unread)
    return NothingStored(address, place)


class NothingToDo(Refused):
    """The node is healthy, or the repair is undone already."""


class NeedsKey(Refused):
    """No key follows from the node, so the operator has to give one."""


class NeedsJudgement(Refused):
    """The repair is not safe, and the operator has not confirmed it."""


class NeedsPlace(Refused):
    """The address occurs in several places, so the operator has to choose one."""

    def __init__(self, address: str, places: list[str]) -> None:
        super().__init__(f"{address} occurs in several places. Choose one: {', '.join(places)}.")
        self.places = places


class TooLarge(Refused):
    """The repair passes the row limit and was not confirmed as large."""


class LaterWrites(Refused):
    """An exact undo would lose later writes. An undo that keeps them is possible."""
