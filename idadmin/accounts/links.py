"""One-time sign-in links. Only their digests are kept."""

import hashlib
import secrets
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from idadmin.accounts.models import SignInLink
from idadmin.accounts.names import free_name
from idadmin.accounts.roles import account_of

LIFE = timedelta(hours=1)
PREFIX = "login/link/"


@transaction.atomic
def make_link(user: User, address: str) -> str:
    """Make the user's only link: any earlier one stops working."""
    user = User.objects.select_for_update().get(pk=user.pk)
    if account_of(user).identity:
        raise ValidationError(f"{user} signs in through the identity provider, which a link would bypass.")
    if not user.is_active:
        raise ValidationError(f"{user} is deactivated. An admin can activate the account on the Users page.")
    token = secrets.token_hex(24)
    SignInLink.objects.filter(Q(user=user) | Q(expires__lt=timezone.now())).delete()
    SignInLink.objects.create(digest=_digest(token), user=user, expires=timezone.now() + LIFE)
    return f"{address}/{PREFIX}{token}"


def redeem(token: str) -> User | None:
    """Return the link's user to exactly one caller: the one whose DELETE finds the row."""
    links = SignInLink.objects.filter(digest=_digest(token), expires__gt=timezone.now(), user__is_active=True)
    link = links.select_related("user").first()
    return link.user if link and links.delete()[0] else None


def an_admin_can_sign_in() -> bool:
    with_password = _local_admins().exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX)
    return bool(settings.PROVIDER and settings.PROVIDER.admins) or with_password.exists()


def first_admin() -> User:
    """Return the oldest local admin, or else a new one. Nobody is promoted for having the name."""
    if admin := _local_admins().order_by("id").first():
        return admin
    defaults = {"is_superuser": True, "password": UNUSABLE_PASSWORD_PREFIX}
    return User.objects.get_or_create(username=free_name("admin"), defaults=defaults)[0]


def _local_admins() -> QuerySet[User]:
    return User.objects.filter(is_superuser=True, is_active=True).exclude(account__identity__gt="")


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
