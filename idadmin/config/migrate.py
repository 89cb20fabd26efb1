"""Creates and migrates idadmin's own database."""

import fcntl
import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.db import Error, connection, transaction

from idadmin.accounts.models import SharedKey
from idadmin.config.env import stop

MIGRATION_LOCK = int.from_bytes(b"idadmin")
Migrations = set[tuple[str, str]]


def prepare() -> None:
    """Bring the state up to date, or end the process with the cause. Any number of processes may start at once."""
    try:
        with _alone():
            if _is_behind():
                _migrate()
            if connection.vendor == "postgresql":
                _share_secret_key()
    except (Error, OSError) as error:
        where = settings.DATABASES["default"]["NAME"] if connection.vendor == "sqlite" else "IDADMIN_DATABASE_URL"
        cause = " ".join(str(error).strip().partition("\n")[0].split())
        stop(f"Cannot use the state in {where}: {cause}.")


@contextmanager
def _alone() -> Iterator[None]:
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [MIGRATION_LOCK])
            yield
        return
    (settings.HOME / "state.lock").touch(0o600)
    with (settings.HOME / "state.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        Path(connection.settings_dict["NAME"]).touch(0o600)
        yield


def _is_behind() -> bool:
    """Compares names only, because loading the migrations would slow down every command."""
    shipped, applied = _shipped(), _applied()
    ours = {app.label for app in apps.get_app_configs() if app.name.startswith("idadmin.")}
    if unknown := sorted(f"{app}.{name}" for app, name in applied - shipped if app in ours):
        stop(f"The state was written by a newer release of idadmin (it has {unknown[-1]}). Upgrade idadmin.")
    return bool(shipped - applied)


def _shipped() -> Migrations:
    return {
        (app.label, module.name)
        for app in apps.get_app_configs()
        for module in pkgutil.iter_modules([f"{app.path}/migrations"])
    }


def _applied() -> Migrations:
    if "django_migrations" not in connection.introspection.table_names():
        return set()
    with connection.cursor() as cursor:
        cursor.execute("SELECT app, name FROM django_migrations")
        return set(cursor.fetchall())


def _migrate() -> None:
    from django.core.management import call_command

    call_command("migrate", interactive=False, verbosity=0)


def _share_secret_key() -> None:
    """Every server takes the first one's key, so that a session from one is good on all."""
    settings.SECRET_KEY = SharedKey.objects.get_or_create(pk=1, defaults={"key": settings.SECRET_KEY})[0].key
