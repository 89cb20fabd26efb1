"""Signs local accounts in, and loads the user of every session."""

from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.models import User

SESSION_BACKEND = f"{__name__}.LocalBackend"


class LocalBackend(ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        return User.objects.select_related("account").filter(pk=user_id, is_active=True).first()
