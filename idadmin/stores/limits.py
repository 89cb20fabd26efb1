"""The stated limits, and the refusals that name them."""

import re

from idadmin.stores.errors import BadInput, TooLarge

ADDRESS_LENGTH = 4096
PAGE_SECONDS = 5
AUDIT_SECONDS = 30
REPAIR_ROWS = 100_000
PAGE_SIZE = 50
MOST_LOCKED = 32  # Addresses of one repair: half of the locks that PostgreSQL by default has room for.
LINK_LOOKUPS = 100  # Of the addresses that one page's content names.

UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def check_text(text: str, what: str = "address") -> str:
    """Return text that a person or a link gave, if a store could hold it."""
    if len(text) > ADDRESS_LENGTH:
        raise BadInput(f"The {what} has {len(text):,} characters; the limit is {ADDRESS_LENGTH:,}.")
    if found := UNSTORABLE.search(text):
        raise BadInput(f"The {what} holds the character U+{ord(found[0]):04X}, which no store can hold.")
    return text


def check_size(rows: int, large: bool) -> None:
    if rows > REPAIR_ROWS and not large:
        raise TooLarge(
            f"This repair changes more than {REPAIR_ROWS:,} rows, and holds up the node's writers while it runs. "
            "Confirm it as large to go on."
        )
