"""What people type, on a page or in a shell: keys, dates and reasons."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime, timedelta
from functools import partial

from idadmin.stores import BadInput, check_text
from idadmin.stores.types import Key, Parameter, Value

_AGE = re.compile(
    r"(?:just )?now|(?P<ahead>in )?(?P<amount>[0-9]{1,9}(?:\.[0-9]+)?) ?(?P<unit>[a-z]+)(?P<ago> ago)?", re.IGNORECASE
)
_UNITS = {
    "s sec secs second seconds": 1,
    "m min mins minute minutes": 60,
    "h hr hrs hour hours": 3600,
    "d day days": 86400,
    "w week weeks": 7 * 86400,
    "mo month months": 365 * 86400 // 12,
    "y year years": 365 * 86400,
}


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


def read_date(text: str, now: datetime | None = None) -> datetime:
    """Read a time: in ISO order, as idadmin prints it, or as an age, which counts back from `now`.

    It is in UTC unless it names another offset. What is ambiguous is refused: 01/02 means two different days.
    """
    text = " ".join(text.split())
    try:
        if age := _AGE.fullmatch(text):
            return (now or datetime.now(UTC)) + _span(age)
        # A page prints a time's age beside it.
        text = re.sub(rf"(?<=UTC) (?:{_AGE.pattern})$", "", text.upper(), flags=re.IGNORECASE)
        is_utc, text = text.endswith("UTC"), text.removesuffix("UTC").strip()
        # Python would take an offset after the day for the time of day.
        if not re.fullmatch(r"\d{4}(-\d\d-|\d\d)\d\d([T ]\d.*)?", text):
            raise ValueError(text)
        date = datetime.fromisoformat(re.sub(r"(?<=\d[T ])(?=\d:)", "0", text))
        if is_utc and date.utcoffset():
            raise ValueError(text)
        return date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise BadInput(
            "Write the date as year-month-day, such as 2026-03-31, 2026-03-31 14:00 or 2026-03-31T14:00+02:00, "
            "or an age such as 30min, 2h or 7d."
        ) from None


def _span(age: re.Match[str]) -> timedelta:
    """A capital M alone could mean minutes or months."""
    if not age["unit"]:
        return timedelta()
    seconds = next((size for names, size in _UNITS.items() if age["unit"].lower() in names.split()), None)
    if seconds is None or age["unit"] == "M" or (age["ahead"] and age["ago"]):
        raise ValueError(age[0])
    return timedelta(seconds=seconds * float(age["amount"]) * (1 if age["ahead"] else -1))


def required(text: str, what: str) -> str:
    if not (text := check_text(text, what).replace("\r\n", "\n").strip()):
        raise BadInput(f"Give a {what}.")
    return text
