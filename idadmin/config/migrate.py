"""Creates and migrates idadmin's own database."""

import atexit
import fcntl
import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import Error, connection, transaction
from django.db.migrations.recorder import MigrationRecorder

from idadmin.accounts.models import SharedKey
from idadmin.config import state_errors
from idadmin.config.env import stop
from idadmin.config.state import checkpoint

MIGRATION_LOCK = int.from_bytes(b"idadmin")


def prepare() -> None:
    """Bring the state up to date, or end the process with the cause. Any number of processes may start at once."""
    try:
        with _migration_lock():
            _migrate()
            if connection.vendor == "postgresql":
                _share_secret_key()
    except (Error, OSError) as error:
        stop(state_errors.describe(error))
    atexit.register(checkpoint)


@contextmanager
def _migration_lock() -> Iterator[None]:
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


def _migrate() -> None:
    shipped, applied = set(_shipped()), set(MigrationRecorder(connection).applied_migrations())
    ours = {app.label for app in apps.get_app_configs() if app.name.startswith("idadmin.")}
    if unknown := sorted(f"{app}.{name}" for app, name in applied - shipped if app in ours):
        stop(f"The state was written by a newer release of idadmin (it has {unknown[-1]}). Upgrade idadmin.")
    if shipped - applied:  # The command is slow even when it has nothing to do.
        call_command("migrate", interactive=False, verbosity=0)


def _shipped() -> Iterator[tuple[str, str]]:
    """List the migrations by their files. Django's loader would import each, at every start."""
    for app in apps.get_app_configs():
        for module in pkgutil.iter_modules([str(Path(app.path, "migrations"))]):
            if not (module.ispkg or module.name.startswith(("_", "~"))):
                yield app.label, module.name


def _share_secret_key() -> None:
    """Use the first server's key on every server, so that a session from one is valid on all."""
    settings.SECRET_KEY = SharedKey.objects.get_or_create(pk=1, defaults={"key": settings.SECRET_KEY})[0].key
