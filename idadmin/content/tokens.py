"""The tokens that a template or terminal styles. None holds a control or invisible character."""

from typing import Literal, NamedTuple

from idadmin.content.values import Long, Masked, Number, SqlNull, Unparsed, Unread, Value
from idadmin.text.escape import quoted, visible


class Token(NamedTuple):
    kind: Literal["key", "string", "number", "literal", "masked", "punctuation", "note"]  # a note is not content
    text: str


def token_of(value: Value) -> Token:
    """Return the token for a scalar or an empty container."""
    if isinstance(value, str):
        return Token("string", quoted(value))
    if isinstance(value, Number):
        return Token("number", value.text)
    if isinstance(value, Masked):
        return Token("masked", quoted(value.shown))
    if isinstance(value, (dict, list)):
        return Token("punctuation", "{}" if isinstance(value, dict) else "[]")
    if isinstance(value, Long):
        kind, text = token_of(value.start)
        return Token(kind, text[:-1] + "…")
    if isinstance(value, Unread):
        return Token("note", "…")
    if isinstance(value, Unparsed):
        return Token("string", visible(value.text))
    if isinstance(value, SqlNull):
        return Token("note", "SQL NULL")
    return Token("literal", {None: "null", True: "true", False: "false"}[value])


def one_line(value: Value) -> str:
    """Serialize a value, with its masks."""
    if isinstance(value, dict):
        return "{" + ", ".join([f"{one_line(name)}: {one_line(member)}" for name, member in value.items()]) + "}"
    if isinstance(value, list):
        return "[" + ", ".join([one_line(item) for item in value]) + "]"
    return token_of(value).text
