"""Viewers look, operators also triage and repair, admins also manage users."""

from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.models import AnonymousUser, User
from django.db import models, transaction

from idadmin.accounts.models import Account

Visitor = AbstractBaseUser | AnonymousUser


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
    user.save()
    rights = {"operates": role == Role.OPERATOR, "reveals": reveals}
    user.account = Account.objects.update_or_create(user=user, defaults=rights)[0]
