"""Translates Npgsql's (.NET) connection strings and JDBC's properties into libpq's parameters."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import parse_qsl

from idadmin.stores import Unavailable

# Keywords are compared in lower case, without spaces, hyphens and underscores.
SPELLINGS = {
    "host": "host server datasource",
    "port": "port",
    "dbname": "database db dbname initialcatalog",
    "user": "username user userid uid",
    "password": "password pwd psw",
    "passfile": "passfile",
    "options": "options",
    "sslmode": "sslmode",
    "sslcert": "sslcertificate clientcertificate sslcert",
    "sslkey": "sslkey clientcertificatekey",
    "sslpassword": "sslpassword",
    "sslrootcert": "rootcertificate sslrootcert",
    "sslnegotiation": "sslnegotiation",
    "channel_binding": "channelbinding",
    "gssencmode": "gssencryptionmode gssencmode",
    "krbsrvname": "kerberosservicename kerberosservername krbsrvname",
    "target_session_attrs": "targetsessionattributes targetsessionattrs targetservertype",
    # These have no parameter of their own.
    "search_path": "searchpath currentschema",
    "ssl": "ssl",
    "sslfactory": "sslfactory",
    # These tune the application that the string was copied from. idadmin has its own pool, time limits and name.
    "": """
        applicationname arraynullabilitymode assumeminserverversion autoprepareminusages autosave binarytransfer
        cancellationtimeout cancelsignaltimeout checkcertificaterevocation clientencoding commandtimeout
        connectionidlelifetime connectionlifetime connectionpruninginterval connecttimeout convertinfinitydatetime
        defaultrowfetchsize encoding enlist hostrecheckseconds includeerrordetail includeerrordetails
        includefailedbatchedcommand includerealm integratedsecurity internalcommandtimeout keepalive loadbalancehosts
        loadbalancetimeout loadtablecomposites loggerlevel logintimeout logparameters logservererrordetail
        maxautoprepare maximumpoolsize maxpoolsize minimumpoolsize minpoolsize multiplexing noresetonclose
        persistsecurityinfo pooling preferquerymode preparedstatementcachequeries preparedstatementcachesizemib
        preparethreshold readbuffersize rewritebatchedinserts servercompatibilitymode socketreceivebuffersize
        socketsendbuffersize sockettimeout stringtype tcpkeepalive tcpkeepaliveinterval tcpkeepalivetime timeout
        timezone trustservercertificate writebuffersize writecoalescingbufferthresholdbytes
    """,
}
KEYWORDS = {spelling: name for name, spellings in SPELLINGS.items() for spelling in spellings.split()}
MODES = ("sslmode", "sslnegotiation", "channel_binding", "gssencmode", "target_session_attrs")
MODE_VALUES = {
    "verifyca": "verify-ca",
    "verifyfull": "verify-full",
    "readwrite": "read-write",
    "readonly": "read-only",
    "master": "primary",
    "secondary": "standby",
    "preferstandby": "prefer-standby",
    "prefersecondary": "prefer-standby",
    "preferprimary": "any",  # libpq has no such preference, and tries the hosts in their order.
}
PAIR = re.compile(r"""([^=;]+)=\s*+("(?:[^"]|"")*+"|'(?:[^']|'')*+'|(?!["'])[^;]*+)\s*+(?:;[;\s]*+|\Z)""")
LIBPQ_QUOTED = re.compile(r"=\s*'(?:[^'\\]|\\.)*+'")
HOST_AND_PORT = re.compile(r"\[(.*)\](?::(.*))?|([^/:]*):([^:]*)")


def is_dotnet(text: str) -> bool:
    """Whether semicolons separate the keywords. In libpq's form spaces do, and a password may hold a semicolon."""
    first, *others = LIBPQ_QUOTED.sub("=", text).split(";")
    if any(equals and _plain(word) in KEYWORDS for word, equals, _ in (part.partition("=") for part in others)):
        return True
    word, _, value = first.partition("=")
    return KEYWORDS.get(_plain(word)) == "host" and "=" not in value


def from_dotnet(text: str) -> dict[str, str]:
    given = _translate(_pairs(text), "part", sslmode="require")
    if "host" not in given:
        raise Unavailable("The .NET connection string names no Host.")
    hosts, ports = zip(*(_host_and_port(host.strip()) for host in given["host"].split(",")), strict=True)
    if any(ports):
        given["port"] = ",".join(port or given.get("port", "5432") for port in ports)
    return given | {"host": ",".join(hosts)}


def from_jdbc(query: str) -> dict[str, str]:
    pairs = parse_qsl(query, keep_blank_values=True, errors="strict")
    # A bare `ssl` turns it on, and the driver then checks the server's certificate unless it is told not to.
    pairs = [(word, value or "true" * (word == "ssl")) for word, value in pairs]
    return _translate(pairs, "property", sslmode="require" if "NonValidatingFactory" in query else "verify-full")


def _pairs(text: str) -> Iterator[tuple[str, str]]:
    at = 0
    while at < len(text):
        if not (pair := PAIR.match(text, at)):
            raise Unavailable(
                "The .NET connection string should read Host=host;Database=database;Username=user;Password=password, "
                "with a value in quotes if it holds a semicolon or begins with a quote."
            )
        at, value = pair.end(), pair[2].strip()
        yield pair[1], value[1:-1].replace(value[0] * 2, value[0]) if value.startswith(("'", '"')) else value


def _translate(pairs: Iterable[tuple[str, str]], part: str, sslmode: str) -> dict[str, str]:
    """`sslmode` is what `ssl=true` means to the driver."""
    found = {}
    for number, (word, value) in enumerate(pairs, 1):
        if (name := KEYWORDS.get(_plain(word))) is None:  # It may be the rest of a password, so only its place is told.
            raise Unavailable(
                f"idadmin does not know the keyword of {part} {number} of the store's address. Leave it out, or, "
                "if it is the rest of a password, quote that in a .NET string and percent-encode it in a URL."
            )
        found[name] = MODE_VALUES.get(_plain(value), value.lower()) if name in MODES else value
    given = {name: value for name, value in found.items() if value and name not in ("", "sslfactory")}
    if given.pop("ssl", "false").lower() not in ("false", "no", "0"):
        given.setdefault("sslmode", sslmode)
    if path := given.pop("search_path", ""):
        escaped = re.sub(r"[\\\s]", r"\\\g<0>", path)
        given["options"] = f"{given.get('options', '')} -c search_path={escaped}".lstrip()
    return given


def _host_and_port(host: str) -> tuple[str, str]:
    found = HOST_AND_PORT.fullmatch(host)
    return (found[1] or found[3] or "", found[2] or found[4] or "") if found else (host, "")


def _plain(word: str) -> str:
    return re.sub(r"[\s_-]", "", word).lower()
