"""Turns the identity provider's claims into a user with a role."""

from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction

from idadmin.accounts.models import Account
from idadmin.accounts.names import free_name
from idadmin.accounts.roles import Role, assign
from idadmin.config.oidc import Provider

Claims = dict[str, Any]


def admit(provider: Provider, claims: Claims) -> User:
    """Find or create the user by issuer and subject alone: a name or an e-mail address could be a local account's."""
    groups = _groups(claims, provider.groups_claim)
    role = _role(provider, groups)
    identity = f"{provider.issuer} {claims['sub']}"
    user = User.objects.filter(account__identity=identity).first()
    if role is None:
        if user:
            assign(user, Role.VIEWER)  # For the sessions that are still open.
        raise PermissionDenied("You are in none of the groups that may use idadmin.")
    user = user or _create(identity, str(claims.get("preferred_username") or claims.get("email") or claims["sub"]))
    assign(user, role, reveals=bool(groups & provider.revealers))
    if not user.is_active:
        raise PermissionDenied("An admin has deactivated your account.")
    return user


def _groups(claims: Claims, name: str) -> set[str]:
    """Read the claim of that name, or else at that dotted path, such as `realm_access.roles`."""
    found: Any = claims
    for step in [name] if name in claims else name.split("."):
        found = found.get(step) if isinstance(found, dict) else None
    return {group for group in (found if isinstance(found, list) else [found]) if isinstance(group, str)}


def _role(provider: Provider, groups: set[str]) -> Role | None:
    if groups & provider.admins:
        return Role.ADMIN
    if groups & provider.operators:
        return Role.OPERATOR
    return Role.VIEWER if groups & provider.viewers or not provider.viewers else None


@transaction.atomic
def _create(identity: str, name: str) -> User:
    user = User.objects.create_user(free_name(name))
    Account.objects.create(user=user, identity=identity)
    return user
