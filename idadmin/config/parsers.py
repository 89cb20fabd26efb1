"""Parsers for the values of settings. Each raises a ValueError that completes "… must be"."""

import re
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

YES, NO = ("true", "yes", "y", "on", "1"), ("false", "no", "n", "off", "0")
UNITS = {
    1: ("s", "sec", "secs", "second", "seconds"),
    60: ("m", "min", "mins", "minute", "minutes"),
    3600: ("h", "hr", "hrs", "hour", "hours"),
    86400: ("d", "day", "days"),
}
SECONDS = {word: seconds for seconds, words in UNITS.items() for word in words}
AMOUNT = r"([0-9]{1,9}(?:\.[0-9]+)?)\s*([a-z]+)\s*"
LONGEST_INTERVAL = timedelta(days=366)
DEFAULT_PORTS = {"http": 80, "https": 443}
STORE_SCHEME = re.compile(r"(postgres(ql)?(\+\w+)?|(bolt|neo4j)(\+s|\+ssc)?)://|jdbc:postgres(ql)?:", re.IGNORECASE)


def flag(text: str) -> bool:
    if text.lower() not in YES + NO:
        raise ValueError("true or false")
    return text.lower() in YES


def interval(text: str) -> timedelta | None:
    text = text.lower()
    if text in (*NO, "never"):
        return None
    amounts = re.findall(AMOUNT, text) if re.fullmatch(f"({AMOUNT})+", text) else []
    seconds = sum(float(number) * SECONDS.get(unit, float("nan")) for number, unit in amounts)
    if not 1 <= seconds <= LONGEST_INTERVAL.total_seconds():
        raise ValueError("a time between a second and a year, such as 90s, 30m, 6h or 1d")
    return timedelta(seconds=seconds)


def percent(text: str) -> int:
    number = re.fullmatch(r"([0-9]{1,3})\s*%?", text)
    if not number or not 1 <= int(number[1]) <= 100:
        raise ValueError("a whole percentage from 1 to 100")
    return int(number[1])


def names(text: str) -> frozenset[str]:
    """Parse a comma-separated list. Case counts: someone else may own a group whose name differs only in that."""
    return frozenset(name.strip(" '\"") for name in text.split(",")) - {""}


def path(text: str) -> Path:
    try:
        return Path(text).expanduser().absolute()
    except RuntimeError:
        raise ValueError("a path whose ~ names a home folder") from None


def store_url(text: str) -> str:
    """Check only the outline: the driver, which is slow to import, reads the rest when the store is opened."""
    if scheme := STORE_SCHEME.match(text):
        return scheme[0].lower() + text[scheme.end() :]
    if re.match(r"\w[\w\s]*=", text):
        return text
    raise ValueError(
        "a postgresql://, jdbc:postgresql://, bolt:// or neo4j:// URL, or a libpq or .NET connection string"
    )


def web_address(text: str) -> SplitResult:
    with suppress(ValueError):
        parts = urlsplit(text)
        has_host = parts.hostname and re.fullmatch(r"[A-Za-z0-9.:\[\]-]+", parts.netloc)
        if parts.scheme in DEFAULT_PORTS and has_host and not parts.query and not parts.fragment:
            is_default_port = parts.port == DEFAULT_PORTS[parts.scheme]
            host = parts.netloc.removesuffix(f":{parts.port}") if is_default_port else parts.netloc
            return parts._replace(netloc=host.lower(), path=parts.path.rstrip("/"))
    raise ValueError("an address such as https://host.example.com")


def public_address(text: str) -> SplitResult:
    address = web_address(text)
    if address.path:
        raise ValueError("an address without a path: idadmin needs a host name of its own")
    return address


def state_database(text: str) -> dict[str, Any]:
    from idadmin.stores.errors import StoreError
    from idadmin.stores.postgres.urls import parameters

    try:
        given = parameters(store_url(text))
        name = given.pop("dbname")
    except (ValueError, KeyError, StoreError):
        raise ValueError(
            "a URL such as postgresql://user:password@host:5432/database, with the password percent-encoded, "
            "or a libpq or .NET connection string that names a database and has only known keywords"
        ) from None
    return {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": name,
        **{part.upper(): given.pop(part, "") for part in ("user", "password", "host", "port")},
        "OPTIONS": {"application_name": "idadmin", "connect_timeout": "4", **given},
        "DISABLE_SERVER_SIDE_CURSORS": True,  # PgBouncer cannot carry them.
    }
