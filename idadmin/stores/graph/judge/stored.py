"""One node of an event label, as much of it as the rules need."""

import re
from typing import NamedTuple

from idadmin.identity.graph import Reading
from idadmin.stores.limits import ADDRESS_LENGTH, UNSTORABLE

ELEMENT = "element:"
_INTEGER = re.compile(r"-?[0-9]{1,19}")


class Event(NamedTuple):
    """It holds no content, so a census can keep one for every node."""

    id: str | None  # None: it has none, or one that is no text.
    element: str
    address: str
    volk: str
    connected: bool
    reading: Reading
    odd_type: str = ""  # The type of an id that is no text.

    @property
    def target(self) -> str | None:
        """The id that it should have, if that can be an address."""
        right_id = self.reading.right_id
        return right_id if right_id and can_be_address(right_id) else None


def can_be_address(text: str) -> bool:
    return 0 < len(text) <= ADDRESS_LENGTH and not UNSTORABLE.search(text)


def address_of(stored_id: object, element: str) -> str:
    """The id as text. A node whose id cannot be typed or linked to goes by its element id."""
    if type(stored_id) is int or (isinstance(stored_id, str) and can_be_address(stored_id)):
        return str(stored_id)
    return ELEMENT + element


def ids_at(address: str) -> list[str | int]:
    """The stored ids that an address may stand for."""
    is_integer = _INTEGER.fullmatch(address) and -(2**63) <= int(address) < 2**63
    return [address, int(address)] if is_integer else [address]
