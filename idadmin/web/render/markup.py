"""Stored text as escaped HTML. Invisible characters get a label, and no id can reorder its neighbours."""

import json
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from html import escape

from django.utils.safestring import SafeString

from idadmin.text.escape import TextPiece, pieces, visible

Span = tuple[int, int]

_EMPTY = '<span class="unseen">empty</span>'
_SPLIT = '<span class="split"><span class="sr-only">, </span></span>'
_STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"'
_QUOTED_KEY = re.compile(rf"(\[{_STRING}(?:, {_STRING})*+\])")
_UNITS = ((365 * 86400, "y"), (365 * 86400 // 12, "mo"), (86400, "d"), (3600, "h"), (60, "min"))


def shown(text: object) -> SafeString:
    """Render a sentence or a name that may hold stored text."""
    return SafeString(f"<bdi>{_marked(str(text), None)}</bdi>")


def prose(sentence: str) -> SafeString:
    """Render a sentence of ours, in which each key that is written as a JSON list is drawn as a key."""
    parts = _QUOTED_KEY.split(sentence)
    # The dots keep a space beside a key from being labelled as padding.
    drawn = [key(json.loads(part)) if at % 2 else _labelled(pieces(f".{part}."))[1:-1] for at, part in enumerate(parts)]
    return SafeString(f'<bdi dir="ltr">{"".join(drawn)}</bdi>')


def address(text: str, flaw: Span | None = None) -> SafeString:
    """Render an address or a part of one, with the offending span marked."""
    return SafeString(f'<bdi class="id" dir="ltr">{_marked(text, flaw) or _EMPTY}</bdi>')


def key(parts: Sequence[str], flaw: Span | None = None) -> SafeString:
    """Render a key with a bar where it splits the address. The flaw lies in its last part."""
    shown_parts = [*map(address, parts[:-1]), *(address(last, flaw) for last in parts[-1:])]
    return SafeString(f'<span class="key">{_SPLIT.join(shown_parts)}</span>')


def icon(name: str) -> SafeString:
    return SafeString(f'<svg class="icon" aria-hidden="true"><use href="#icon-{escape(name)}"/></svg>')


def copy_button(text: str, label: str = "") -> SafeString:
    """The text travels as JSON, because HTML would change its line ends."""
    look = 'class="button small"' if label else 'class="copy" aria-label="Copy" title="Copy"'
    exact = escape(json.dumps(str(text)))
    return SafeString(f'<button type="button" {look} data-copy="{exact}">{icon("copy")}{escape(label)}</button>')


def when(moment: datetime | None) -> SafeString:
    """Render the time in UTC, with its age beside it."""
    if not moment:
        return SafeString("")
    exact = moment.astimezone(UTC).isoformat()
    return SafeString(
        f'<span class="when"><time datetime="{exact}" title="{exact}">{exact[:10]} {exact[11:19]} UTC</time> '
        f'<span class="age">{age(moment)}</span></span>'
    )


def minute(moment: datetime | None) -> str:
    return moment.astimezone(UTC).isoformat(" ")[:16] if moment else ""


def span(first: datetime, last: datetime) -> SafeString:
    """Render a period in UTC, to the minute, with the age of its end."""
    start, end = minute(first), minute(last)
    if start != end:
        end = f"{start} to {end.removeprefix(start[:11])}"
    return SafeString(
        f'<span class="when"><time datetime="{start}Z">{end} UTC</time> <span class="age">{age(last)}</span></span>'
    )


def age(moment: datetime | None) -> str:
    if not moment:
        return ""
    seconds = (datetime.now(UTC) - moment).total_seconds()
    for size, unit in _UNITS:
        if amount := int(abs(seconds) // size):
            return f"{amount} {unit} ago" if seconds > 0 else f"in {amount} {unit}"
    return "just now"


def _marked(text: str, flaw: Span | None) -> str:
    if not flaw and visible(text) == text:
        return escape(text)
    whole = pieces(text)
    if not flaw:
        return _labelled(whole)
    start, end = flaw
    before, inside, after = (_labelled(_cut(whole, *span)) for span in ((0, start), flaw, (end, len(text))))
    return f"{before}<mark>{inside or _EMPTY}</mark>{after}"


def _cut(whole: list[TextPiece], start: int, end: int) -> list[TextPiece]:
    """Cut after labelling, so that a space beside the mark is not taken for padding."""
    kept, at = [], 0
    for text, label in whole:
        if part := text[max(start - at, 0) : max(end - at, 0)]:
            kept.append(TextPiece(part, label))
        at += len(text)
    return kept


def _labelled(parts: list[TextPiece]) -> str:
    return "".join([f'<span class="unseen">{label}</span>' if label else escape(text) for text, label in parts])
