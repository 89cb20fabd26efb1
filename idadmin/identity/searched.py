"""The addresses that a searched text may hold. These go further than `readings`, so no repair relies on them."""

import json
import re
from contextlib import suppress
from urllib.parse import parse_qsl, unquote, urlsplit

from idadmin.identity.mesh import path_of
from idadmin.identity.pasted import UNSTORABLE, readings, unquoted

MOST_READINGS = 12
MOST_GUESSES = 12
_OWN_PARAMETERS = ("path", "q", "next")
_URL = re.compile(r"(?:https?://|[\w.-]+:\d+/|[\w./-]*/\?(?:\S*&)?(?:path|q|next)=).*", re.IGNORECASE)
_HOST = re.compile(r"[a-z0-9.-]+\.[a-z]+/")  # Only a guess, since a partition's name may look like a host's.
_MARKED_UP_LINK = re.compile(r"\[[^\]]*\]\((\S+)\)|(https?://[^|\s]+)\|.*")  # Markdown's, and Slack's.
_LABEL = re.compile(r"<U\+(10[0-9A-F]{4}|[0-9A-F]{4,5})>")  # As a terminal shows an invisible character.
_PAIRS = {"(": ")", "[": "]", "{": "}", "<": ">", "（": "）", "「": "」", "*": "*", '"': '"', "'": "'", "`": "`"}
_STOPS = ".,;:!?…。"
_STARTS = ".…@"
_QUOTED_KEY = re.compile(r"""[\[(]?\s*["'“‘]([^"“”]*?)["'”’]\s*,\s*["'“‘]([^"“”]*?)["'”’]\s*[\])]?""")
_PLAIN_KEY = re.compile(r"(?:.*=\()?([^,|\t]*)[,|\t]([^,|\t]*?)(?:\).*)?")
_WORD_BREAK = re.compile(r"[\s|,]+(?:\w+=)?|^\w+=")
_QUOTE = re.compile(r"""(["'`])([^"'`/:]*[/:][^"'`]*)\1""")


def search_readings(text: str) -> list[str]:
    """Return the forms to search for: verbatim first, and last the one that is most likely the bare address."""
    forms: list[str] = []
    for _ in range(MOST_READINGS):
        # A URL or a key is taken apart before its escapes are decoded, since they may stand for its separators.
        for layer in readings(text):
            forms.append(layer)
            if text := _from_key(layer) or _inner(layer):
                break
        if not text or UNSTORABLE.search(text):
            break
    forms = list(dict.fromkeys(forms))
    return forms if len(forms) <= MOST_READINGS else [*forms[: MOST_READINGS // 2], *forms[-MOST_READINGS // 2 :]]


def guesses(forms: list[str]) -> list[str]:
    """Return the parts of a URL, a key or a sentence that may be an address. Only an exact match of one counts."""
    words = [word for word in _WORD_BREAK.split(forms[0]) if re.search(r"\w:?[/:]+\w", word)]
    quotes = [quote[2] for quote in _QUOTE.finditer(forms[0])]
    inner = [search_readings(word) for word in (*quotes, *words)[:MOST_GUESSES]]
    found = [each[-1] for each in inner]
    if pair := _PLAIN_KEY.fullmatch(forms[-1]):
        found.append(path_of([unquoted(part) for part in pair.groups()]))
    if urls := [form for each in (forms, *inner) for form in each if _URL.fullmatch(form) or _HOST.match(form)]:
        found += _parts_of_url(urls[-1])
    usable = (each for each in dict.fromkeys(found) if each and each not in forms and not UNSTORABLE.search(each))
    return list(usable)[:MOST_GUESSES]


def _inner(text: str) -> str:
    """Return the text without its outermost wrapping, or the empty text if it has none."""
    if link := _MARKED_UP_LINK.fullmatch(text):
        return link[1] or link[2]
    if bare := _unpunctuated(text):
        return bare
    if _URL.fullmatch(text):
        return _from_url(text)
    return _LABEL.sub(lambda label: chr(int(label[1], 16)), text) if _LABEL.search(text) else ""


def _unpunctuated(text: str) -> str:
    """A bracket that has its partner within the text is part of the address, as in `Report (final)`."""
    if not text or (bare := text.rstrip(_STOPS)) != text:
        return text and bare
    first, last = text[0], text[-1]
    if _PAIRS.get(first) == last:
        return text[1:-1].strip("*") if first == "*" else text[1:-1]
    if first in _STARTS or (first in _PAIRS and _PAIRS[first] not in text[1:]):
        return text[1:].lstrip(_STARTS)
    return text[:-1] if any(last == end and start not in text[:-1] for start, end in _PAIRS.items()) else ""


def _from_key(text: str) -> str:
    """Return the address of a key that is written as a list of quoted parts."""
    with suppress(ValueError, RecursionError):
        parts = json.loads(text)
        if isinstance(parts, list) and len(parts) in (1, 2) and all(isinstance(part, str) for part in parts):
            return path_of(parts) if len(parts) == 2 else str(parts[0])
    return path_of(key.groups()) if (key := _QUOTED_KEY.fullmatch(text)) else ""


def _split(url: str) -> tuple[str, dict[str, str]]:
    """Return a URL's path and parameters. A fragment that is a path replaces the path."""
    try:
        parts = urlsplit(url if "//" in url[:8] or url.startswith("/") else f"//{url}")
    except ValueError:
        return "", {}
    path = parts.fragment.partition("?")[0] if parts.fragment.startswith("/") else parts.path
    return unquote(path).strip("/"), dict(parse_qsl(parts.query))


def _from_url(url: str) -> str:
    path, parameters = _split(url)
    return next((parameters[name] for name in _OWN_PARAMETERS if name in parameters), path)


def _parts_of_url(url: str) -> list[str]:
    """A portal may put segments before a node's path, such as a tenant, and after it, such as the name of a view."""
    path, parameters = _split(url)
    segments = path.split("/")
    spans = [(0, 0), (1, 0), (2, 0), (3, 0), (0, 1), (0, 2), (1, 1), (2, 1)]
    parts = ["/".join(segments[start : len(segments) - cut]) for start, cut in spans if len(segments) - cut - start > 1]
    return [*parts, *(segment for segment in segments if ":" in segment), *parameters.values(), segments[-1]]
