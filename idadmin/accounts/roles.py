"""Viewers look, operators also triage and repair, admins also manage users."""

from typing import NamedTuple

from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.models import AnonymousUser, User
from django.core.exceptions import PermissionDenied
from django.db import models, transaction

from idadmin.accounts.models import Account

Visitor = AbstractBaseUser | AnonymousUser
OPERATORS_ONLY = "Only an operator can do this. An admin can give you that role."


class Role(models.TextChoices):
    VIEWER = "viewer"
    OPERATOR = "operator"
    ADMIN = "admin"


def is_admin(user: Visitor) -> bool:
    return user.is_active and getattr(user, "is_superuser", False)


def is_operator(user: Visitor) -> bool:
    return is_admin(user) or (user.is_active and account_of(user).operates)


def may_reveal(user: Visitor) -> bool:
    return is_admin(user) or (user.is_active and account_of(user).reveals)


def account_of(user: Visitor) -> Account:
    return getattr(user, "account", None) or Account()


def role_of(user: User) -> Role:
    """The role that the user has, or would have if active."""
    if user.is_superuser:
        return Role.ADMIN
    return Role.OPERATOR if account_of(user).operates else Role.VIEWER


@transaction.atomic
def assign(user: User, role: str, reveals: bool = False) -> None:
    user.is_superuser = role == Role.ADMIN
    user.save(update_fields=["is_superuser"])  # A sign-in must not write back what an admin has just changed.
    rights = {"operates": role == Role.OPERATOR, "reveals": reveals}
    user.account = Account.objects.update_or_create(user=user, defaults=rights)[0]


class Actor(NamedTuple):
    """Who asks for something: a signed-in user, or whoever runs a command."""

    name: str
    role: Role

    @classmethod
    def of(cls, user: Visitor) -> "Actor":
        role = Role.ADMIN if is_admin(user) else Role.OPERATOR if is_operator(user) else Role.VIEWER
        return cls(user.get_username(), role)

    def require_operator(self) -> None:
        if self.role == Role.VIEWER:
            raise PermissionDenied(OPERATORS_ONLY)
