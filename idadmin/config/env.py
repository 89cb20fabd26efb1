"""The IDADMIN_ variables, read as people type them. No message repeats a value: it may hold a password."""

import re
import sys
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import NoReturn, TypeVar

T = TypeVar("T")

PREFIX = "IDADMIN_"
NAMES = (
    "HOME",
    "DATABASE_URL",
    "URL",
    "AUDIT_EVERY",
    "AUDIT_THROTTLE",
    "METRICS_TOKEN",
    "OIDC_ISSUER",
    "OIDC_CLIENT_ID",
    "OIDC_CLIENT_SECRET",
    "OIDC_SCOPES",
    "OIDC_GROUPS_CLAIM",
    "OIDC_VIEWER_GROUPS",
    "OIDC_OPERATOR_GROUPS",
    "OIDC_ADMIN_GROUPS",
    "OIDC_REVEAL_GROUPS",
)
STORE_PARTS = ("REPAIR_URL", "URL", "APPROVAL", "RECIPES")
STORE_VARIABLE = re.compile(rf"STORE_([A-Z0-9][A-Z0-9_-]*?)_({'|'.join(STORE_PARTS)})")
FILE = "_FILE"
SECRET_NAMES = ("DATABASE_URL", "METRICS_TOKEN", "OIDC_CLIENT_SECRET")  # And each store's URLs.
LARGEST_FILE = 65536
# Kubernetes sets these in every pod beside a service named idadmin.
SERVICE_LINK = re.compile(r"(?!STORE_)(\w+_)?(SERVICE_(HOST|PORT\w*)=.*|PORT_\d+_\w+=.*|PORT=tcp://.*)")


def stop(message: str) -> NoReturn:
    """Print the message and exit with status 2, as a command that could not run."""
    print(message, file=sys.stderr)
    raise SystemExit(2)


class Variables:
    """The IDADMIN_ variables, by name without the prefix. An empty value counts as unset."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self.values: dict[str, str] = {}
        for typed, raw in environ.items():
            full, value = typed.strip().upper(), _unquoted(raw)
            name = full.removeprefix(PREFIX)
            if name == full or SERVICE_LINK.fullmatch(f"{name}={value}"):
                continue
            if name not in NAMES and not STORE_VARIABLE.fullmatch(name) and not _holds_secret(name.removesuffix(FILE)):
                stop(f"{typed} is not a setting. {_suggestion(name)}")
            if value and self.values.setdefault(name, value) != value:
                stop(f"{full} is set twice, in different spellings and with different values.")
        self._from_files = [name.removesuffix(FILE) for name in self.values if name.endswith(FILE)]
        for name in self._from_files:
            if name in self.values:
                stop(f"{PREFIX}{name} and {PREFIX}{name}{FILE} are both set. Keep one.")
            self.values[name] = _read_file(PREFIX + name + FILE, self.values.pop(name + FILE))

    def text(self, name: str, default: str = "") -> str:
        return self.values.get(name, default)

    def read(self, name: str, parse: Callable[[str], T], default: T) -> T:
        """Parse a value, or exit. `parse` raises a ValueError that says what the value should be."""
        try:
            return parse(self.values[name]) if name in self.values else default
        except ValueError as error:
            source = f"The text in {PREFIX}{name}{FILE}" if name in self._from_files else PREFIX + name
            stop(f"{source} must be {error}.")


def _holds_secret(name: str) -> bool:
    return name in SECRET_NAMES or bool(STORE_VARIABLE.fullmatch(name) and name.endswith("_URL"))


def _read_file(variable: str, path: str) -> str:
    """No message has the path, which may be the secret itself, put there by mistake."""
    try:
        file = Path(path).expanduser()
        size = file.stat().st_size
        # Not a pipe: each process of a server reads it again.
        if not file.is_file() or size > LARGEST_FILE:
            stop(f"{variable} must name a regular file of at most {LARGEST_FILE // 1024} KB.")
        value = _unquoted(file.read_text("utf-8-sig"))
    except OSError as error:
        stop(f"Cannot read the file that {variable} names: {error.strerror}.")
    except RuntimeError:
        stop(f"{variable} must be a path whose ~ names a home folder.")
    except UnicodeError:
        value = ""
    # An empty file does not count as unset: a secret that failed to mount must not switch the state to SQLite.
    if not value or "\n" in value or "\0" in value:
        stop(f"The file that {variable} names must hold one line of UTF-8 text.")
    return value


def _unquoted(value: str) -> str:
    value = value.strip()
    quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    return value[1:-1].strip() if quoted else value


def _suggestion(name: str) -> str:
    words = name.split("_")
    stores = ["_".join(words[1:end]) for end in range(2, len(words))]
    known = [*NAMES, *(f"STORE_{store}_{part}" for store in stores for part in STORE_PARTS)]
    if name.endswith(FILE) and name.removesuffix(FILE) in known:
        return f"Only a setting that holds a secret has a {FILE} form."
    known += [each + FILE for each in known if _holds_secret(each)]
    if close := get_close_matches(name, known, n=1, cutoff=0.8):
        return f"Did you mean {PREFIX}{close[0]}?"
    return f"A store is set with {PREFIX}STORE_<NAME>_URL; docs/deployment.md lists the other settings."
