"""The server's user and folder. PostgreSQL refuses to run as root, and no other user can enter root's home."""

import os
import pwd
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from idadmin.demo import DemoError

# Only root can create anything here, so no local user can plant a symlink in advance, as in /tmp.
ROOT_WORKSPACES = Path("/var/lib/idadmin-postgres")


def is_root() -> bool:
    return os.geteuid() == 0


def _unprivileged_user() -> pwd.struct_passwd:
    for name in ("postgres", "nobody"):
        with suppress(KeyError):
            return pwd.getpwnam(name)
    raise DemoError("PostgreSQL refuses to run as root, and there is no user postgres or nobody. Run as another user.")


def as_server_user() -> dict[str, Any]:
    """Return `subprocess` options that drop root's rights, and keep our environment and Ctrl-C from the child."""
    options: dict[str, Any] = {"env": {"PATH": os.defpath, "LC_ALL": "C"}, "cwd": "/", "start_new_session": True}
    if is_root():
        user = _unprivileged_user()
        options |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
    return options


def chown_to_server(path: Path) -> None:
    if is_root():
        user = _unprivileged_user()
        os.chown(path, user.pw_uid, user.pw_gid)


def write_private(path: Path, text: str) -> None:
    """Write a file that only the server's user can read."""
    path.touch(0o600)
    path.write_text(text, encoding="utf-8")
    chown_to_server(path)


def open_workspace(folder: Path) -> Path:
    """Return the server's folder: `folder/server`, which for root is a symlink to a place outside its home."""
    link = folder / "server"
    if not is_root():
        link.mkdir(0o700, exist_ok=True)
        return link
    if not link.exists():
        link.unlink(missing_ok=True)
        _link_to_new_workspace(link)
    workspace = link.resolve()
    if workspace.parent != ROOT_WORKSPACES.resolve():
        raise DemoError(f"{folder} was set up by another user. Run as that user, or choose another folder.")
    return workspace


def erase_workspace(folder: Path) -> None:
    """Remove the files of a server that is not running."""
    shutil.rmtree(open_workspace(folder))
    (folder / "server").unlink(missing_ok=True)


def _link_to_new_workspace(link: Path) -> None:
    ROOT_WORKSPACES.mkdir(exist_ok=True)
    ROOT_WORKSPACES.chmod(0o711)
    _remove_abandoned_workspaces()
    workspace = Path(tempfile.mkdtemp(prefix="", dir=ROOT_WORKSPACES))
    workspace.chmod(0o711)
    link.symlink_to(workspace)
    (workspace / "origin").symlink_to(link)


def _remove_abandoned_workspaces() -> None:
    """Delete workspaces whose symlink is gone: whoever deletes a demo folder expects its data to go too."""
    for workspace in ROOT_WORKSPACES.iterdir():
        origin = workspace / "origin"
        if origin.is_symlink() and origin.resolve() != workspace.resolve():
            shutil.rmtree(workspace, ignore_errors=True)
