"""Masks the secrets inside a string, and keeps the rest of it."""

import re

from idadmin.content.secrets.after_names import IsSecret, named_values
from idadmin.content.secrets.by_shape import SHORTEST, known_tokens, random_tokens
from idadmin.content.secrets.in_urls import url_credentials
from idadmin.content.values import MASK

# No pattern needs more than this much of the text behind the start of a secret to recognise it.
_LOOKAHEAD = 20_000
_PUNCTUATION = re.compile("[=:<@-]")


def scrub(text: str, is_secret: IsSecret, *, length: int | None = None, is_id: bool = False) -> str:
    """Replace each secret in the text, or in its first `length` characters, by the mask. An id may look random."""
    if length is not None:
        text = text[: length + _LOOKAHEAD]
    if len(text) < SHORTEST and not _PUNCTUATION.search(text):
        return text[:length]
    spans = [*named_values(text, is_secret)]
    if "@" in text:
        spans += url_credentials(text)
    if len(text) >= SHORTEST:
        spans += known_tokens(text)
        spans += () if is_id else random_tokens(text)
    kept: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if length is not None and start >= length:
            break
        if start > done or not kept:
            kept += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*kept, text[done:length]])
