"""Formats keys, counts, timestamps and long lists for sentences, on pages and in terminals alike."""

from collections.abc import Sequence
from datetime import datetime

from idadmin.text.escape import quoted


def write_key(key: Sequence[str]) -> str:
    """Format a key as the operator types it."""
    return f"[{', '.join(map(quoted, key))}]"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def instant(time: datetime | None) -> str:
    return f"{time:%F %T} UTC" if time else ""


def exact_instant(time: datetime) -> str:
    """Format a time in UTC with its microseconds, if it has any, so that it reads back as the same time."""
    return f"{time.replace(tzinfo=None).isoformat(' ')} UTC"


def first_few(names: Sequence[object], most: int) -> str:
    """List the first `most` names, and say how many more there are."""
    more = f", and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + more
