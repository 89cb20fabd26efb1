"""The identity provider that IDADMIN_OIDC_… describe."""

from dataclasses import dataclass, field

from idadmin.config import parsers
from idadmin.config.env import PREFIX, Variables, stop

REQUIRED = ("OIDC_ISSUER", "OIDC_CLIENT_ID", "OIDC_CLIENT_SECRET")


@dataclass(frozen=True)
class Provider:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    scopes: str = "openid profile email"
    groups_claim: str = "groups"
    viewers: frozenset[str] = frozenset()  # If empty, everyone whom the provider knows.
    operators: frozenset[str] = frozenset()
    admins: frozenset[str] = frozenset()
    revealers: frozenset[str] = frozenset()


def read_provider(variables: Variables) -> Provider | None:
    if not any(name.startswith("OIDC_") for name in variables.values):
        return None
    if missing := [PREFIX + name for name in REQUIRED if not variables.text(name)]:
        stop(f"Single sign-on also needs {' and '.join(missing)}.")

    def groups(role: str) -> frozenset[str]:
        return parsers.names(variables.text(f"OIDC_{role}_GROUPS"))

    scopes = variables.text("OIDC_SCOPES", Provider.scopes).replace(",", " ").split()
    return Provider(
        issuer=variables.read("OIDC_ISSUER", _issuer, ""),
        client_id=variables.text("OIDC_CLIENT_ID"),
        client_secret=variables.text("OIDC_CLIENT_SECRET"),
        scopes=" ".join(dict.fromkeys(["openid", *scopes])),
        groups_claim=variables.text("OIDC_GROUPS_CLAIM", Provider.groups_claim),
        viewers=groups("VIEWER"),
        operators=groups("OPERATOR"),
        admins=groups("ADMIN"),
        revealers=groups("REVEAL"),
    )


def _issuer(text: str) -> str:
    return parsers.web_address(text).geturl().removesuffix("/.well-known/openid-configuration")
