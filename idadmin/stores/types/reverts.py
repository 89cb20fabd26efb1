"""What an operator can choose for a revert, and the reasons why a node is not reverted."""

from datetime import UTC, datetime, timedelta

from idadmin.stores.errors import BadInput, NothingToDo, Refused
from idadmin.stores.types.plans import Parameter
from idadmin.text.phrases import instant

REVERT = "revert"  # The action's name.
REVIVE = "revive"  # Its need.
AS_OF = Parameter(
    "as_of", "time", "Back to the state of", "A time such as 2026-03-31 14:00 (UTC), or an age such as 2h."
)
REF = Parameter("ref", "text", "Back to the version", "In place of a time: the ref in the URL of a version's page.")
ONLY_AUTHOR = Parameter("only_author", "text", "Only the writes of", "Refuse it if anyone else has written since.")


def check_past(time: datetime) -> datetime:
    if time > datetime.now(UTC) + timedelta(minutes=1):
        raise BadInput(f"{instant(time)} is in the future. A time without an offset is read as UTC.")
    return time


class Unchanged(NothingToDo):
    """The node is as it was at that time."""


class CreatedSince(Refused):
    """The node did not exist at that time, or was deleted then. A revert never deletes."""


class NoHistory(Refused):
    """The store does not have the state of that time."""


class WrittenByOthers(Refused):
    """Someone beside the named author has written the node since that time."""


class SeveralKeys(Refused):
    """The node has to be merged or restored first."""
