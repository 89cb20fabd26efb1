"""Reads what someone looks for in a journal, on the page or in a shell."""

from typing import cast

from idadmin.identity.pasted import readings, unquoted
from idadmin.stores import BadInput, check_text
from idadmin.stores.types import EntryFilter

FIELDS = ("reason", "person", "address")
MOST_WORDS = 50


def read(reason: str, person: str, address: str) -> EntryFilter:
    """Leave out what is empty, and what pasting may have put around a text."""
    typed = [check_text(text, name) for name, text in zip(FIELDS, (reason, person, address), strict=True)]
    if sum(len(text.split()) for text in typed) > MOST_WORDS:
        raise BadInput(f"A search of the journal takes at most {MOST_WORDS} words.")
    bare = unquoted(reason), unquoted(person), min(readings(address) or [""], key=len)
    return cast(EntryFilter, {name: words for name, words in zip(FIELDS, bare, strict=True) if words.strip()})
