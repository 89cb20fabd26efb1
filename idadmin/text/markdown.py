"""Puts stored text into Markdown, where it makes no link, image, heading, formula or mention."""

import re

from idadmin.text.escape import visible

_MARKUP = re.compile(r"[\\`*_\[\]<>#|~&!$]|^[-+=]|:(?=//)|(?<=www)\.", re.IGNORECASE)
_NUMBERED = re.compile(r"^(\d+)([.)])(?= |$)")
# No backslash keeps a mail address or a mention from becoming a link.
_WITH_AT = re.compile(r"(\S*@\S*)")


def text(words: str) -> str:
    parts = _WITH_AT.split(visible(words))
    escaped = "".join(code(part) if "@" in part else _MARKUP.sub(r"\\\g<0>", part) for part in parts)
    return _NUMBERED.sub(r"\1\\\2", escaped)


def code(words: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", words)), default=0) + 1)
    padding = " " if "`" in words else ""
    return f"{fence}{padding}{visible(words) or ' '}{padding}{fence}"
