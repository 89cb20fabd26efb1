"""Connects the accounts' signal handlers."""

from django.apps import AppConfig
from django.conf import settings
from django.db.models.signals import pre_save


class AccountsConfig(AppConfig):
    name = "idadmin.accounts"

    def ready(self) -> None:
        from idadmin.accounts.revocation import revoke_on_change

        pre_save.connect(revoke_on_change, settings.AUTH_USER_MODEL)
