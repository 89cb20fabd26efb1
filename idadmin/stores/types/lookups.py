"""What a store has at the addresses that a content names."""

from dataclasses import dataclass, field
from typing import Literal

# "unchecked": the address is past a limit, or may be in a table that could not be read.
Presence = Literal["node", "deleted", "folder", "missing", "unchecked"]


@dataclass(frozen=True)
class Lookup:
    """The presence of each text that reads as an address. Other texts are left out."""

    found: dict[str, Presence] = field(default_factory=dict)
    unread: tuple[str, ...] = ()
