"""Parses a Bolt URL. No error quotes it, because it may hold a password."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from idadmin.stores import Unavailable

SCHEME = re.compile(r"\s*(bolt|neo4j)(\+s|\+ssc)?://", re.IGNORECASE)
DEFAULT_PORT = 7687
SEPARATOR = re.compile(r"[;=&,\s]")
ROUTING_CONTEXT = re.compile(r"((?!password|pwd)[\w.-]+=[\w.%+-]+(&|$))*", re.IGNORECASE)
MALFORMED = (
    "The store's address is no Bolt URL. It should read neo4j://user:password@host:7687/database, "
    "with any @ / ? # [ ] or % in the password percent-encoded."
)


@dataclass(frozen=True)
class Location:
    server: str
    uri: str  # As the driver takes it: no login and no database.
    database: str | None  # None: the user's home database.
    user: str
    password: str = field(repr=False)


def read_url(url: str) -> Location:
    try:
        parts = urlsplit(url.strip())
        port = parts.port or DEFAULT_PORT
        user, password, database = (
            unquote(part or "", errors="strict") for part in (parts.username, parts.password, parts.path.strip("/"))
        )
    except ValueError:
        raise Unavailable(MALFORMED) from None
    # An unescaped / ? or # in a password spills the rest of it into the parts that messages show.
    if not parts.hostname or "@" in parts.path + parts.query or parts.fragment or (password and not user):
        raise Unavailable(MALFORMED)
    # So does a login that is appended as in other drivers' strings.
    if SEPARATOR.search(parts.hostname + parts.path) or not ROUTING_CONTEXT.fullmatch(parts.query):
        raise Unavailable(MALFORMED)
    server = f"[{parts.hostname}]:{port}" if ":" in parts.hostname else f"{parts.hostname}:{port}"
    routing_context = f"?{parts.query}" if parts.query else ""
    return Location(server, f"{parts.scheme}://{server}{routing_context}", database or None, user, password)
