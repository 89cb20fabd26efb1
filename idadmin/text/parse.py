"""What people type, on a page or in a shell: keys, dates and reasons."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from functools import partial

from idadmin.stores import BadInput, check_text
from idadmin.stores.types import Key, Parameter, Value


def read_key(text: str) -> Key:
    try:
        key = json.loads(check_text(text, "key"))
    except (ValueError, RecursionError):
        key = None
    if not (isinstance(key, list) and key and all(isinstance(part, str) for part in key)):
        raise BadInput(
            'A key is a JSON list of strings in straight double quotes, such as ["namespace", "id"] or ["id"]. '
            "In a shell, put single quotes around it."
        )
    return tuple(check_text(part, "key") for part in key)


def read_choices(parameters: Iterable[Parameter], typed: Mapping[str, object]) -> dict[str, Value]:
    """Return the value of each parameter that was given, on a page or in a shell."""
    readers: dict[str, Callable[[str], Value]] = {
        "key": read_key,
        "text": partial(check_text, what="value"),
        "time": lambda text: read_date(text).isoformat(),
        "flag": lambda _: True,
    }
    given = (each for each in parameters if typed.get(each.name) not in (None, False))
    return {each.name: readers[each.type](str(typed[each.name])) for each in given}


def read_date(text: str) -> datetime:
    """In UTC, unless it names another offset. Only the ISO order is read: 01/02 means two different days."""
    try:
        text = text.strip().upper().removesuffix("UTC").strip()
        if re.match(r"\d{4}(-\d\d-|\d\d)\d\d[+-]", text):  # Python would take this offset for the time of day.
            raise ValueError(text)
        date = datetime.fromisoformat(text)
        return date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise BadInput("Write the date as year-month-day, such as 2026-03-31 or 2026-03-31T12:00.") from None


def required(text: str, what: str) -> str:
    if not (text := check_text(text, what).replace("\r\n", "\n").strip()):
        raise BadInput(f"Give a {what}.")
    return text
