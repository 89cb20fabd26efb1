"""Masks a stored text that is not content, such as a name, an author or a description."""

from functools import lru_cache

from idadmin.content.masking import Masker
from idadmin.content.values import Content, Masked

_LONGEST_CACHED = 200  # Types and authors repeat in every list.


def masked(text: str, name: str = "") -> str:
    """Return the text as content would show it, in a field of this name."""
    return _cached(text, name) if len(text) <= _LONGEST_CACHED else _masked(text, name)


def _masked(text: str, name: str) -> str:
    field = Masker(Content(None)).mask({name: text})
    assert isinstance(field, dict)
    [value] = field.values()
    return value.shown if isinstance(value, Masked) else text


_cached = lru_cache(maxsize=4096)(_masked)
