"""The private folder for idadmin's own state."""

import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_data_path

from idadmin.config import parsers
from idadmin.config.env import Variables, stop


def read_home(variables: Variables) -> Path:
    return variables.read("HOME", parsers.path, None) or user_data_path("idadmin")


def make_home(home: Path) -> None:
    with _stop_on_os_error(home):
        home.mkdir(0o700, parents=True, exist_ok=True)


def secret_key(home: Path) -> str:
    """Return the secret key. The folder and the key are created on first use."""
    file = home / "secret-key"
    make_home(home)
    with _stop_on_os_error(home):
        if not file.exists():
            _create(file)
        return file.read_text().strip() or stop(f"{file} is empty. Delete it, and idadmin makes a new key.")


@contextmanager
def _stop_on_os_error(home: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        stop(f"Cannot keep state in {home}: {error.strerror}. Set IDADMIN_HOME to a folder of your own.")


def _create(file: Path) -> None:
    """Create the file by a hard link, which is atomic and replaces nothing, so racing processes agree on one key."""
    with tempfile.NamedTemporaryFile("w", dir=file.parent) as draft, suppress(FileExistsError):
        print(secrets.token_urlsafe(48), file=draft, flush=True)
        file.hardlink_to(draft.name)
