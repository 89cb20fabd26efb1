"""Reads a libpq URL or connection string without ever repeating it, because it may hold a password."""

import re

import psycopg
from psycopg.conninfo import conninfo_to_dict

from idadmin.stores import Unavailable

MALFORMED = (
    "The store's address is no PostgreSQL URL or connection string. It should read "
    "postgresql://user:password@host:5432/database, with any @ / ? # % or space in the password percent-encoded."
)


def parameters(url: str) -> dict[str, str]:
    try:
        given = {name: str(value) for name, value in conninfo_to_dict(url).items()}
    except (psycopg.ProgrammingError, UnicodeError):
        raise Unavailable(MALFORMED) from None
    # An unescaped @ or / in a password spills the rest of it into these, and libpq's errors quote them.
    spilled = "://" in url and "@" in given.get("host", "")[1:] + given.get("dbname", "")
    if spilled or not re.fullmatch(r"[\d,]*", given.get("port", "")):
        raise Unavailable(MALFORMED)
    return given


def locate(url: str) -> tuple[str, str]:
    given = parameters(url)
    server = f"{given.get('host') or given.get('service', 'localhost')}:{given.get('port', '5432')}"
    return server, given.get("dbname") or given.get("service") or given.get("user", "postgres")
