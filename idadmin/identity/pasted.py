"""What an operator may have meant by text pasted from a log, a URL or a ticket."""

import json
import re
from contextlib import suppress
from urllib.parse import unquote

from idadmin.identity.memql.ids import WHITE_SPACE

_PADDING = WHITE_SPACE + "\u200b\u200e\u200f\u202a\u202c\u2060\ufeff"
_QUOTED = re.compile(r"""(?:`+([^`]*)`+|["'“”„‘’‚«»<](.*)["'“”‘’«»>])[,;.]?""", re.DOTALL)
_JSON_ESCAPES = re.compile(r"""(?:\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4}))+""")
UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_MOST_LAYERS = 16


def readings(text: str) -> list[str]:
    """Return the forms to try: verbatim first, then with one more layer of wrapping removed each time."""
    forms = [text]
    for _ in range(_MOST_LAYERS):
        unwrapped = [form for form in _unwrap(text) if form and form != text and not UNSTORABLE.search(form)]
        if not unwrapped:
            break
        forms += unwrapped
        text = unwrapped[0]
    return list(dict.fromkeys(forms))


def unquoted(text: str) -> str:
    """Strip the padding, quotes and list brackets around one id."""
    for _ in range(_MOST_LAYERS):
        text = text.strip(_PADDING)
        if quoted := _QUOTED.fullmatch(text):
            text = quoted[1] or quoted[2] or ""
        elif text.startswith("[") and text.endswith("]"):
            text = text[1:-1]
    return text


def _unwrap(text: str) -> list[str]:
    """Return the text without each kind of wrapping, the outermost kind first."""
    quoted = _QUOTED.fullmatch(text)
    forms = [
        text.strip(_PADDING),
        (quoted[1] or quoted[2] or "") if quoted else text,
        _JSON_ESCAPES.sub(lambda escapes: json.loads(f'"{escapes[0]}"'), text),
        text.lstrip("/"),
        text.rstrip("/"),
    ]
    with suppress(UnicodeDecodeError):
        if (decoded := unquote(text, errors="strict")) != text:
            # In a query string a plus is a space; without other encoding it is just a plus.
            forms += [decoded, unquote(text.replace("+", " "))]
    return forms
