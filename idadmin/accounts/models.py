"""Account data beyond Django's User. An admin is a superuser."""

from django.conf import settings
from django.db import models


class Account(models.Model):
    """A user's rights and external identity. A user without an account is a local viewer."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="account")
    operates = models.BooleanField(default=False)
    reveals = models.BooleanField(default=False)
    identity = models.TextField(blank=True)  # The provider's issuer and subject; empty for a local account.

    class Meta:
        constraints = [models.UniqueConstraint("identity", condition=~models.Q(identity=""), name="one_identity")]

    def __str__(self) -> str:
        return str(self.user)


class SignInLink(models.Model):
    digest = models.CharField(max_length=64, primary_key=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    expires = models.DateTimeField()

    def __str__(self) -> str:
        return f"A link for {self.user}"


class Reveal(models.Model):
    """A log entry for revealed content, which names the content and never holds it."""

    at = models.DateTimeField(auto_now_add=True)
    by = models.TextField()
    store = models.TextField()
    place = models.TextField()
    what = models.TextField()

    def __str__(self) -> str:
        return f"{self.by} revealed {self.what}"


class SharedKey(models.Model):
    """The secret key of all servers that keep their state in one PostgreSQL database."""

    key = models.TextField()

    def __str__(self) -> str:
        return "The shared key"
