"""Reads a PostgreSQL URL or connection string without ever repeating it, because it may hold a password."""

import re

import psycopg
from psycopg.conninfo import conninfo_to_dict

from idadmin.stores import Unavailable
from idadmin.stores.postgres.foreign_strings import from_dotnet, from_jdbc, is_dotnet

MALFORMED = (
    "The store's address is no PostgreSQL URL or connection string. It should read "
    "postgresql://user:password@host:5432/database, with any @ / ? # % or space in the password percent-encoded."
)
SCHEME = re.compile(r"(?P<jdbc>jdbc:)?postgres(?:ql)?(?P<driver>\+\w+)?:(?P<slashes>//)?", re.IGNORECASE)
SECRETS = ("password", "sslpassword", "oauth_client_secret", "scram_client_key", "scram_server_key")
PASSWORD = re.compile(r"\b(password|pwd|psw)\s*[=:]", re.IGNORECASE)


def parameters(url: str) -> dict[str, str]:
    """Return libpq's parameters for an address in libpq's, Npgsql's, JDBC's or SQLAlchemy's form."""
    try:
        given = _read(url.strip())
    except (psycopg.ProgrammingError, UnicodeError):
        raise Unavailable(MALFORMED) from None
    if any(_is_spill(name, value, url) for name, value in given.items()):
        raise Unavailable(MALFORMED)
    return given


def locate(url: str) -> tuple[str, str]:
    given = parameters(url)
    server = f"{given.get('host') or given.get('service', 'localhost')}:{given.get('port', '5432')}"
    return server, given.get("dbname") or given.get("service") or given.get("user", "postgres")


def _read(url: str) -> dict[str, str]:
    if not (scheme := SCHEME.match(url)):
        return from_dotnet(url) if is_dotnet(url) else _libpq(url)
    place, mark, query = url[scheme.end() :].partition("?")
    if scheme["jdbc"]:  # Without slashes, it names only a database.
        return _libpq(f"postgresql://{'' if scheme['slashes'] else 'localhost/'}{place}") | from_jdbc(query)
    if not scheme["slashes"]:
        raise Unavailable(MALFORMED)
    if scheme["driver"] and "@" not in query:  # SQLAlchemy writes a space in a query as a plus.
        query = query.replace("+", "%20")
    return _libpq(f"postgresql://{place}{mark}{query}")


def _libpq(url: str) -> dict[str, str]:
    return {name: str(value) for name, value in conninfo_to_dict(url).items()}


def _is_spill(name: str, value: str, url: str) -> bool:
    """Whether a wrong or unescaped separator has left other text in a value that errors and store names quote."""
    if name in SECRETS:
        return False
    if name == "port":
        return not re.fullmatch(r"[0-9,]*", value)
    if PASSWORD.search(value) or "://" in value:
        return True
    if (name == "host" and "@" in value[1:]) or (name == "dbname" and "@" in value and SCHEME.match(url.strip())):
        return True
    is_bare = value in url and f"'{value}'" not in url and f'"{value}"' not in url
    return is_bare and (";" in value or ("=" in value and name != "options"))
