"""Finds PostgreSQL's server programs: the installed ones, or else conda-forge's."""

import fcntl
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from glob import glob
from pathlib import Path

from platformdirs import user_cache_path

from idadmin.demo import DemoError
from idadmin.demo.account import as_server_user, is_root

OLDEST_VERSION = 15  # The first whose databases can have an ICU collation.
USUAL_FOLDERS = (
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/opt/homebrew/opt/postgresql*/bin",
    "/usr/local/opt/postgresql*/bin",
)
CONDA_VERSION = 18
CONDA_PACKAGES = (f"postgresql {CONDA_VERSION}.*", "pgvector")
LONGEST_CACHE_PATH = 200  # Conda patches the path into the programs, where there is room for 255 bytes.


def find_binaries(version: int | None = None) -> Path:
    """Return the programs' folder. Existing data needs the major `version` that made it, and no newer one."""
    for folder in _candidates():
        if (found := _version(folder)) >= OLDEST_VERSION and version in (None, found):
            return folder
    if version not in (None, CONDA_VERSION):
        raise DemoError(
            f"The demo's data was made by PostgreSQL {version}, which is no longer installed. "
            "Install it again, or renew the data with `idadmin demo --reset`."
        )
    return conda_binaries()


def _candidates() -> Iterator[Path]:
    if initdb := shutil.which("initdb"):
        yield Path(initdb).resolve().parent
    if pg_config := shutil.which("pg_config"):
        answer = subprocess.run([pg_config, "--bindir"], capture_output=True, text=True)
        if answer.returncode == 0:
            yield Path(answer.stdout.strip())
    for pattern in USUAL_FOLDERS:
        yield from map(Path, sorted(glob(pattern), reverse=True))  # noqa: PTH207


def _version(folder: Path) -> int:
    """Return 0 if `postgres` cannot run: client packages lack it, and the server's user cannot enter root's home."""
    try:
        answer = subprocess.run([folder / "postgres", "--version"], capture_output=True, text=True, **as_server_user())
    except OSError:
        return 0
    version = re.search(r"\d+", answer.stdout)
    return int(version[0]) if version else 0


def conda_binaries() -> Path:
    """Return the folder of conda-forge's PostgreSQL with pgvector, which is downloaded on first use."""
    umask = os.umask(0o022)  # The server's user must be able to read what root installs.
    try:
        cache = _cache_folder()
        prefix = cache / "postgresql"
        with (cache / "postgresql.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (prefix / "complete").exists():
                _download(prefix)
                (prefix / "complete").touch()
    finally:
        os.umask(umask)
    return prefix / "bin"


def _cache_folder() -> Path:
    usual = Path("/var/cache/idadmin") if is_root() else user_cache_path("idadmin")
    nearest = next(folder for folder in (usual, *usual.parents) if os.path.exists(folder))  # noqa: PTH110
    if len(bytes(usual)) <= LONGEST_CACHE_PATH and os.access(nearest, os.W_OK):
        usual.mkdir(parents=True, exist_ok=True)
        return usual
    fallback = Path(tempfile.gettempdir(), f"idadmin-{os.geteuid()}")
    fallback.mkdir(exist_ok=True)
    if fallback.lstat().st_uid != os.geteuid():
        raise DemoError(f"{fallback} belongs to another user. Set XDG_CACHE_HOME to a folder of your own.")
    return fallback


def _download(prefix: Path) -> None:
    import asyncio

    from rattler import Gateway, VirtualPackage, install, solve

    async def fetch(downloads: Path) -> None:
        gateway = Gateway(cache_dir=downloads / "index")
        packages = await solve(["conda-forge"], CONDA_PACKAGES, gateway, virtual_packages=VirtualPackage.detect())
        await install(packages, prefix, cache_dir=downloads / "packages", show_progress=False)

    print("Downloading PostgreSQL from conda-forge (about 40 MB, once)…", file=sys.stderr)
    shutil.rmtree(prefix, ignore_errors=True)
    try:
        with tempfile.TemporaryDirectory(dir=prefix.parent) as downloads:
            asyncio.run(fetch(Path(downloads)))
    except Exception as error:  # rattler's errors have no common base class.
        raise DemoError(
            f"Could not download PostgreSQL from conda-forge: {error}\n"
            f"Check the network, or install the PostgreSQL server, version {OLDEST_VERSION} or later."
        ) from error
