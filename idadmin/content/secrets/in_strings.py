"""Secrets inside a longer string: URLs, connection strings, headers, and keys of a well-known shape."""

import re
from collections.abc import Callable

from idadmin.content.values import MASK

# Up to the last @, since passwords are not always percent-encoded. Digits and a slash are a port.
_URL_PASSWORD = re.compile(r"""(://[^\s:/\[]*:)(?!\d+/)(?:(?!://)[^\s"])*@""")
_DRIVER_PASSWORD = re.compile(r"(?<![\w.-])([\w.-]+:)\S{1,256}(?=@(?:tcp|unix)\()")
_SHAPE_HINT = re.compile("sk-|gh[pousr]_|github_pat_|xox|AKIA|AIza|eyJ|Bearer |PRIVATE KEY")
_KNOWN_SHAPE = re.compile(
    r"(?<![\w-])(?:(?:sk-|gh[pousr]_|github_pat_|xox[abprs]-|AIza)[\w-]{20,}|AKIA[0-9A-Z]{16}"
    r"|eyJ[\w-]{8,}\.[\w-]+\.[\w-]*|Bearer [\w.~+/=-]{16,})"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?s:.*?)(?:-----END [A-Z ]{0,40}-----|\Z)"
)
# A colon counts only beside a quote or space, so that ids such as v1:identity:token:t1 stay readable.
_SIGN = re.compile(r"""[=:](?:(?<==)|(?<=["']:)|(?=[ \t"']))[ \t]*""")
_NAME_BEFORE = re.compile(r"""[ \t]*(?:["']\\*)?([\w.-]+)([?&]?)""")  # read backwards from the sign
_QUERY_VALUE = re.compile(r"""[^&#\s"]+""")
_VALUE = re.compile(
    r""""(?:\\.|""|[^"])*"?|'(?:\\.|''|[^'])*'?|\{(?:\}\}|[^}])*\}?"""
    r"|(?:(?!; ?(?i:user |data |initial )?\w{1,40}=|;$|[ \t]\w{1,40}=[^=\s])[^\r\n])+",
    re.DOTALL,
)
_LONGEST_NAME = 100


def scrub(text: str, is_secret: Callable[[str], bool]) -> str:
    """Replace each secret in the text by the mask."""
    if "@" in text:
        text = _URL_PASSWORD.sub(rf"\1{MASK}@", text)
    if "@tcp(" in text or "@unix(" in text:
        text = _DRIVER_PASSWORD.sub(rf"\1{MASK}", text)
    if len(text) >= 20 and _SHAPE_HINT.search(text):
        text = _KNOWN_SHAPE.sub(MASK, text)
    return _scrub_assignments(text, is_secret) if _SIGN.search(text) else text


def _scrub_assignments(text: str, is_secret: Callable[[str], bool]) -> str:
    kept, done = [], 0
    for sign in _SIGN.finditer(text):
        name = _NAME_BEFORE.match(text[max(done, sign.start() - _LONGEST_NAME) : sign.start()][::-1])
        if name is None or not is_secret(name[1][::-1]):
            continue
        if value := (_QUERY_VALUE if name[2] else _VALUE).match(text, sign.end()):
            kept += [text[done : sign.end()], MASK]
            done = value.end()
    return "".join([*kept, text[done:]])
