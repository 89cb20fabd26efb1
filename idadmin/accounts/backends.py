"""Signs local accounts in, and loads the user of every session."""

from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.models import User
from django.http import HttpRequest

from idadmin.accounts.names import find_user, tidy
from idadmin.accounts.roles import account_of

SESSION_BACKEND = f"{__name__}.LocalBackend"


class LocalBackend(ModelBackend):
    def authenticate(
        self, request: HttpRequest | None, username: str | None = None, password: str | None = None, **kwargs: Any
    ) -> User | None:
        named = find_user(username or "")
        user = super().authenticate(request, named.username if named else username, password)
        return user if user and not account_of(user).identity else None

    def get_user(self, user_id: int) -> User | None:
        return User.objects.select_related("account").filter(pk=user_id, is_active=True).first()


def attempted_name(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """Return the rate limit's key. Unlike an IP address, no proxy hides a user name and no header forges it."""
    return tidy((credentials or request.POST).get("username") or "").casefold()
