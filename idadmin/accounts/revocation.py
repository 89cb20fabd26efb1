"""Ends a user's links and sessions. It hangs on saving a user, so that Django's own commands do it too."""

from collections.abc import Collection
from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.utils import timezone

from idadmin.accounts.models import SignInLink


def revoke_on_change(instance: User, update_fields: Collection[str] | None, **details: Any) -> None:
    """Django itself ends the other sessions when a password changes."""
    saved = [name for name in ("password", "is_active") if update_fields is None or name in update_fields]
    stored = User.objects.filter(pk=instance.pk).values(*saved).first() if saved and instance.pk else None
    changed = {name for name, value in (stored or {}).items() if value != getattr(instance, name)}
    if changed:
        SignInLink.objects.filter(user=instance).delete()
    # On activation too, for a session that began while the user was being deactivated.
    if "is_active" in changed:
        for session in Session.objects.filter(expire_date__gt=timezone.now()):
            if session.get_decoded().get(SESSION_KEY) == str(instance.pk):
                session.delete()
