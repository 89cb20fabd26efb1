"""Tells a failure of idadmin's own database or its disk from a bug, and describes it in one line."""

import errno
import shutil
from contextlib import suppress

from django.conf import settings
from django.db import DataError, Error, IntegrityError, NotSupportedError, ProgrammingError, connection

BUGS = (DataError, IntegrityError, NotSupportedError, ProgrammingError)
LEAST_FREE_BYTES = 1024 * 1024
NO_SPACE = (errno.ENOSPC, errno.EDQUOT)
POSTGRES_DISK_FULL = "53100"


def is_state_error(error: BaseException | None) -> bool:
    """No store is reached through Django, so its database errors are all the state's."""
    return isinstance(error, Error) and not isinstance(error, BUGS)


def is_disk_low() -> bool:
    with suppress(OSError):
        return connection.vendor == "sqlite" and shutil.disk_usage(settings.HOME).free < LEAST_FREE_BYTES
    return False


def is_disk_full(error: BaseException) -> bool:
    """When its shared memory file cannot grow, SQLite reports only an I/O error, so the disk is asked too."""
    driver = error.__cause__ or error
    return (
        getattr(driver, "sqlite_errorname", "") == "SQLITE_FULL"
        or getattr(driver, "sqlstate", "") == POSTGRES_DISK_FULL
        or getattr(driver, "errno", 0) in NO_SPACE
        or is_disk_low()
    )


def describe(error: BaseException) -> str:
    """For the terminal and the log. The cause may name a host or a login, so no page shows it."""
    where = connection.settings_dict["NAME"] if connection.vendor == "sqlite" else "IDADMIN_DATABASE_URL"
    cause = " ".join(str(error).strip().partition("\n")[0].split())
    advice = " Free some space on its disk." if is_disk_full(error) else ""
    return f"Cannot use the state in {where}: {cause}.{advice}"
