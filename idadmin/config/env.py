"""The IDADMIN_ variables, read as people type them. No message repeats a value: it may hold a password."""

import re
import sys
from collections.abc import Callable, Mapping
from difflib import get_close_matches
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
            if name not in NAMES and not STORE_VARIABLE.fullmatch(name):
                stop(f"{typed} is not a setting. {_suggestion(name)}")
            if value and self.values.setdefault(name, value) != value:
                stop(f"{full} is set twice, in different spellings and with different values.")

    def text(self, name: str, default: str = "") -> str:
        return self.values.get(name, default)

    def read(self, name: str, parse: Callable[[str], T], default: T) -> T:
        """Parse a value, or exit. `parse` raises a ValueError that says what the value should be."""
        try:
            return parse(self.values[name]) if name in self.values else default
        except ValueError as error:
            stop(f"{PREFIX}{name} must be {error}.")


def _unquoted(value: str) -> str:
    value = value.strip()
    quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    return value[1:-1].strip() if quoted else value


def _suggestion(name: str) -> str:
    words = name.split("_")
    stores = ["_".join(words[1:end]) for end in range(2, len(words))]
    known = [*NAMES, *(f"STORE_{store}_{part}" for store in stores for part in STORE_PARTS)]
    if close := get_close_matches(name, known, n=1, cutoff=0.8):
        return f"Did you mean {PREFIX}{close[0]}?"
    return f"A store is set with {PREFIX}STORE_<NAME>_URL; docs/deployment.md lists the other settings."
