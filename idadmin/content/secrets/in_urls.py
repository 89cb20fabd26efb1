"""The credentials in a URL or a driver's address."""

import re
from collections.abc import Iterator

from idadmin.content.secrets.by_shape import Span

_USER = re.compile(r"""://([^\s:/\[?#"]{0,8000}+)(:?)""")
_REST_OF_LINE = re.compile(r'(?:(?!://)[^\r\n"]){0,8000}')
_WORD = re.compile(r"\S*")
_PORT = re.compile(r"\d{2,5}(?=[/?#\s]|[,;.)>\]']+[\s\w])")
_USUAL_PORT = re.compile(r"80|443|[3589][04][048]\d|1433|3306|4222|5432|5672|6379|7474|7687|9200|11434|27017")
_WEB = ("http", "https", "ws", "wss")
_TOKEN_AS_USER = (*_WEB, "redis", "rediss", "nats")
_DRIVER_PASSWORD = re.compile(r"(?<![\w.-])[\w.-]++:(\S{1,256})(?=@(?:tcp|unix)\()")
_LONGEST_WITH_SPACES = 100


def url_credentials(text: str) -> Iterator[Span]:
    if "@tcp(" in text or "@unix(" in text:
        yield from (found.span(1) for found in _DRIVER_PASSWORD.finditer(text))
    for user in _USER.finditer(text):
        scheme, start = text[max(0, user.start() - 6) : user.start()].lower(), user.start(1)
        name, at_sign, _ = user[1].rpartition("@")
        if user[2] and (password := _password(text, user, scheme)) is not None:
            if password:
                yield user.end(), user.end() + len(password)
            if user[1] and (password in ("", "x-oauth-basic") or _is_token(user[1])):
                yield user.span(1)
        elif at_sign and name and (scheme.endswith(_TOKEN_AS_USER) or _is_token(name)):
            yield start, start + len(name)


def _is_token(user: str) -> bool:
    return len(user) >= 20 and "@" not in user and any(map(str.isdigit, user))


def _password(text: str, user: re.Match[str], scheme: str) -> str | None:
    """Read up to the last @, since passwords are not always percent-encoded."""
    line = _matched(_REST_OF_LINE, text, user.end())
    word = _matched(_WORD, line, 0)
    end = word.rfind("@")
    has_host = end >= 0 and any(mark in word[end:] for mark in "./:")
    if not has_host and (later := line.find("@", len(word), _LONGEST_WITH_SPACES)) >= 0:
        end = later + _matched(_WORD, line, later).rfind("@")
    return None if end < 0 or _is_port(user[1], line[:end], scheme) else line[:end]


def _is_port(host: str, rest: str, scheme: str) -> bool:
    """Whether this is host:port, and the @ belongs to a path, a query or the sentence around the URL."""
    port = _PORT.match(rest)
    if not port or not ("." in host or host == "localhost" or _USUAL_PORT.fullmatch(port[0])):
        return False
    return scheme.endswith(_WEB) or " " in rest or "=" in rest


def _matched(pattern: re.Pattern[str], text: str, at: int) -> str:
    found = pattern.match(text, at)
    return found[0] if found else ""
