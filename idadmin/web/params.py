"""Reads a page's query string, within the stated limits."""

from datetime import datetime

from django import forms
from django.http import HttpRequest

from idadmin.stores import ADDRESS_LENGTH, UNSTORABLE, BadInput, Refused, check_text
from idadmin.text.parse import read_date

# A cursor or a ref can hold several addresses, encoded.
_TOKEN_LENGTH = 16 * ADDRESS_LENGTH


def text(request: HttpRequest, name: str, what: str = "") -> str:
    return check_text(request.GET.get(name, ""), what or name)


def address(request: HttpRequest) -> str:
    """The empty address is one too, so only a missing one is refused."""
    if "path" not in request.GET:
        raise Refused("This link names no node: it lacks ?path=…")
    return text(request, "path", "address")


def token(request: HttpRequest, name: str) -> str:
    """Return a cursor or a ref, which only its store can read."""
    given = request.GET.get(name, "")
    if len(given) > _TOKEN_LENGTH or UNSTORABLE.search(given):
        raise Refused(f"This link is damaged: idadmin did not write its “{name}”.")
    return given


def date(typed: str, name: str) -> datetime | None:
    typed = check_text(typed, name).strip()
    try:
        return read_date(typed) if typed else None
    except BadInput as error:
        raise BadInput(f"Cannot read the time in “{name}”. {error}") from None


def number(request: HttpRequest, name: str) -> int:
    try:
        return forms.IntegerField(min_value=0, max_value=10**17).clean(request.GET.get(name, "0")) or 0
    except forms.ValidationError:
        raise Refused(f"This link is damaged: its “{name}” is no number.") from None
