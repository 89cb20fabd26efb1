"""Secrets that follow their name in a text: assignments, YAML, Markdown, XML and command lines."""

import re
from collections.abc import Callable, Iterator

from idadmin.content.secrets.by_shape import Span

IsSecret = Callable[[str], bool]

_QUOTED = r""""(?:\\.|""|[^"])*+"?|'(?:\\.|''|[^'])*+'?"""
_NAME = r"(?<![\w.-])(?P<name>(?:(?i:api|access|secret|private|licen[sc]e) (?=[Kk]))?[\w.-]++)"
_ASSIGNMENT = re.compile(
    rf"""{_NAME}(?P<closing>\\*+["']\]?|[*`]{{0,3}})[ \t]*+(?P<sign>[=:])(?:[*_]{{1,3}}(?=\s))?(?P<space>[ \t]*)"""
)
_PAIR = re.compile(
    r"""(?i)(?:name|key)["']? ?[:=] ?["']?(?P<name>[\w.:-]{1,100}+)["']?[\s,]{1,80}+["']?value["']? ?[:=] ?"""
)
_ELEMENT = re.compile(
    r"""<(?P<tag>[\w.:-]{1,100}+)(?:\s(?:name|key)=["'](?P<name>[\w.:-]{1,100})["'])?(?:\s[^<>]{0,200})?(?<!/)>"""
)
_FLAG = r"--?(?!no-)(?P<name>[A-Za-z][\w.-]*+)(?<!-stdin)(?<!-file)"
_OPTION = re.compile(rf"""(?<![\w-]){_FLAG}(?:["'], ?|[ \t]+(?:\\\r?\n[ \t]*)?)(?!--)""")
_USER_FLAG = r"(?:-[uU]|--(?:proxy-)?user)"
_USER_OPTION = re.compile(
    rf"""(?<![\w-]){_USER_FLAG}(?:["'], ?|[ \t=]{{0,20}})(?!\d+:\d+\b)(["'])?[^\s:"']{{0,200}}+:(?!//)"""
    r"""(?P<value>(?(1)(?:(?!\1).)+|\S+))"""
)
_SHORT_OPTION = re.compile(
    r"(?:(?:mysql|mariadb)[^\n|;]{0,200}? -p(?=\S)|(?:sshpass|docker login|az login|mongo)[^\n|;]{0,200}? -p ?"
    r"|redis-cli[^\n|;]{0,200}? -a |sqlcmd[^\n|;]{0,200}? -P ?)"
)

_QUERY_NAME = re.compile(r"(?i:key|.*signature)=|code=[^&#\s]{16}")
_QUERY_VALUE = re.compile(r"""[^&#\s"]+""")
_WORD = re.compile(rf"{_QUOTED}|\S+", re.DOTALL)
_VALUE = re.compile(
    rf"{_QUOTED}|\{{(?:\}}\}}|[^}}])*+\}}?"
    r"|(?:(?!; ?(?i:user |data |initial )?\w{1,40}=|;$|[ \t]\w{1,40}=[^=\s])[^\r\n])++",
    re.DOTALL,
)
_BLOCK_START = re.compile(r"(?:[|>][+\d-]{0,2})?[ \t]*+(?:#[^\n]*+)?\r?\n")
_LINE = re.compile(r"(?P<indent>[ \t]*+)(?P<text>[^\r\n]*+)(?:\r?\n)?")
_MEMQL_ID = re.compile(r"\bv\d+:")
_NEAR = 200


def named_values(text: str, is_secret: IsSecret) -> Iterator[Span]:
    if "=" in text or ":" in text:
        yield from _after(_ASSIGNMENT, text, lambda found: _assigned(text, found, is_secret))
        if "alue" in text:
            yield from _after(_PAIR, text, lambda pair: _value(_VALUE, pair) if is_secret(pair["name"]) else None)
    if "<" in text:
        yield from _after(_ELEMENT, text, lambda tag: _inside(tag) if is_secret(tag["name"] or tag["tag"]) else None)
    if "-" in text and " " in text:
        yield from _after(_OPTION, text, lambda flag: _value(_WORD, flag) if is_secret(flag["name"]) else None)
        yield from _after(_SHORT_OPTION, text, lambda flag: _value(_WORD, flag))
    if "-" in text and ":" in text:
        yield from (found.span("value") for found in _USER_OPTION.finditer(text))


def is_secret_flag(argument: str, is_secret: IsSecret) -> bool:
    """Whether the next argument in a list is a secret, as after `--password`."""
    flag = re.fullmatch(_FLAG, argument)
    return flag is not None and is_secret(flag["name"])


def is_user_flag(argument: str) -> bool:
    """Whether the next argument in a list may be user:password."""
    return bool(re.fullmatch(_USER_FLAG, argument))


def _after(names: re.Pattern[str], text: str, value: Callable[[re.Match[str]], Span | None]) -> Iterator[Span]:
    """Go on behind each value, so that no part of the text is read twice."""
    at = 0
    while found := names.search(text, at):
        span = value(found)
        at = span[1] if span else found.end()
        if span and span[0] < span[1]:
            yield span


def _value(pattern: re.Pattern[str], name: re.Match[str]) -> Span | None:
    found = pattern.match(name.string, name.end())
    return found.span() if found else None


def _assigned(text: str, found: re.Match[str], is_secret: IsSecret) -> Span | None:
    start, name = found.start(), found["name"]
    if text[start - 1 : start] in ("?", "&") and found["sign"] == "=":
        is_wanted = is_secret(name) or _QUERY_NAME.match(text[start : found.end() + 16])
        return _value(_QUERY_VALUE, found) if is_wanted else None
    if not is_secret(name):
        return None
    if found["sign"] == "=":
        return _value(_VALUE, found)
    if block := _BLOCK_START.match(text, found.end()):
        return _block(text, block.end(), indent=len(text[max(0, start - _NEAR) : start].rpartition("\n")[2]))
    if found["space"] or found["closing"] or text.startswith(("'", '"'), found.end()):
        return _value(_VALUE, found)
    return None if _is_in_address(text, found) else _value(_WORD, found)


def _is_in_address(text: str, found: re.Match[str]) -> bool:
    """Tell v1:identity:token:t1, Acme/token:1 and secret://x from password:X."""
    before = re.split(r"[\s,;]", text[max(0, found.start() - _NEAR) : found.start()])[-1]
    if _MEMQL_ID.search(before) or _MEMQL_ID.match(text, found.end()) or text.startswith((":", "//"), found.end()):
        return True
    return before.endswith("/") or (before.endswith(":") and "pass" not in found["name"].lower())


def _block(text: str, start: int, indent: int) -> Span:
    """Return the lines that belong to a name which ends its line: a YAML block or list, or one word below it."""
    first = end = None
    for line in _LINE.finditer(text, start):
        words = line["text"]
        if not words:
            continue
        depth = len(line["indent"])
        is_lone_word = first is None and " " not in words[:_NEAR].rstrip() and not words[:_NEAR].endswith(":")
        if not (depth > indent or (depth == indent and words.startswith("- ")) or is_lone_word):
            break
        first, end = first or line.start("text"), line.end("text")
    return first or start, end or start


def _inside(tag: re.Match[str]) -> Span:
    """Return an element's content. A placeholder, such as <password> in a usage line, has none."""
    text, start = tag.string, tag.end()
    if text[start : start + 1].isspace() and text.find(f"</{tag['tag']}", start, start + 8000) < 0:
        return start, start
    if (
        text.startswith(("@", ":", "/", '"', "'", "`", ",", ".", ";", ")"), start)
        and "</" not in text[start : start + _NEAR]
    ):
        return start, start
    end = text.find(f"</{tag['tag']}", start)
    return start, end if end >= 0 else len(text)
