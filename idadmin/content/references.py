"""The strings of a content that can name a node: whole values, of which no part is masked."""

from collections.abc import Iterator

from idadmin.content.masking import Masker
from idadmin.content.partial import parse_start
from idadmin.content.values import Content, Masked, Value, parse


def refers_to(content: Content, address: str) -> bool:
    """Tell whether the content names this address as a whole string. A masked value is no match."""
    return any(text == address for _, text in strings_in(Masker(content).mask(parse(content.text))))


def shown_strings(content: Content) -> Iterator[tuple[str, str]]:
    """Yield the field and text of each unmasked string, in as much of the content as a page reads."""
    return strings_in(Masker(content).mask(parse_start(content.text)))


def strings_in(value: Value, field: str = "") -> Iterator[tuple[str, str]]:
    """Yield the field, such as `team[0].lead`, and text of each string that masking has left as it is."""
    if isinstance(value, str):
        yield field, value
    elif isinstance(value, list):
        for number, item in enumerate(value):
            yield from strings_in(item, f"{field}[{number}]")
    elif isinstance(value, dict):
        for name, member in value.items():
            label = name if isinstance(name, str) else name.shown if isinstance(name, Masked) else "…"
            yield from strings_in(member, f"{field}.{label}" if field else label)
