"""`idadmin demo`. It sets Django up itself, because its settings exist only once its PostgreSQL runs."""

import os
import shlex
from functools import partial
from pathlib import Path
from typing import Annotated

import django
import typer

from idadmin.accounts.address import DEFAULT_HOST, DEFAULT_PORT, dashboard_address
from idadmin.cli.hosting import Port, find_listener, host_dashboard
from idadmin.config.env import PREFIX, Variables, stop
from idadmin.config.home import make_home, read_home
from idadmin.demo import DemoError
from idadmin.demo.stores import WITH_APPROVAL, sample_stores
from idadmin.stores.registry import close_stores

SHELL_FILE = "demo.env"
COLLEAGUE = "colleague"
FORGET_SETTINGS = f"unset $(env | grep -io '^{PREFIX}[a-z0-9_]*') {PREFIX}HOME"


def demo(
    port: Port = DEFAULT_PORT,
    reset: Annotated[bool, typer.Option("--reset", help="Renew the sample data, and forget all findings.")] = False,
) -> None:
    """Serve sample stores with planted faults, on an embedded PostgreSQL."""
    listener = find_listener(DEFAULT_HOST, port)
    folder = _leave_real_settings()
    typer.echo(f"Starting the demo in {folder}…", err=True)
    try:
        with sample_stores(folder / "postgres", reset) as urls:
            for file in folder.glob("state.sqlite3*") if reset else ():
                file.unlink()
            _configure(folder, urls)
            _prepare_stores()
            host_dashboard(listener, partial(_announce, folder))
            close_stores()
    except DemoError as error:
        stop(str(error))


def _leave_real_settings() -> Path:
    """Drop the caller's settings, and return the demo's own state folder."""
    theirs = {name: os.environ.pop(name) for name in list(os.environ) if name.strip().upper().startswith(PREFIX)}
    home = read_home(Variables({name: value for name, value in theirs.items() if name.upper() == f"{PREFIX}HOME"}))
    if (home / SHELL_FILE).exists():  # This shell is pointed at the demo already.
        return home
    make_home(home)
    make_home(home / "demo")
    return home / "demo"


def _configure(folder: Path, urls: dict[str, str]) -> None:
    variables = {f"{PREFIX}HOME": str(folder), f"{PREFIX}STORE_{WITH_APPROVAL.upper()}_APPROVAL": "true"}
    for store, url in urls.items():
        variables |= {f"{PREFIX}STORE_{store.upper()}_{part}": url for part in ("URL", "REPAIR_URL")}
    os.environ.update(variables)
    exports = [f"export {name}={shlex.quote(value)}" for name, value in variables.items()]
    (folder / SHELL_FILE).touch(0o600)
    (folder / SHELL_FILE).write_text("\n".join([FORGET_SETTINGS, *exports, ""]))
    django.setup()


def _prepare_stores() -> None:
    from idadmin.cli import options
    from idadmin.config.migrate import prepare
    from idadmin.config.stores import configs, get_store
    from idadmin.findings import audits
    from idadmin.repairs import service

    prepare()
    for name in configs():
        service.enable(options.actor(), get_store(name))
        if not audits.last_full(name):
            audits.start(name, "demo")


def _announce(folder: Path) -> None:
    from django.contrib.auth.models import User

    from idadmin.accounts.links import first_admin, make_link
    from idadmin.accounts.roles import Role, assign

    script = shlex.quote(str(folder / SHELL_FILE))
    typer.echo(f"For commands, run in another shell:  . {script} && idadmin audit", err=True)
    typer.echo("The demo is up, and Ctrl-C stops it. This link signs you in, once:", err=True)
    typer.echo(make_link(first_admin(), dashboard_address()))
    colleague, is_new = User.objects.get_or_create({"password": "!"}, username=COLLEAGUE)
    if is_new:
        assign(colleague, Role.OPERATOR)
    if colleague.is_active and colleague != first_admin():
        typer.echo(f"Repairs in {WITH_APPROVAL} need approval. To be the second person, in a private window:", err=True)
        typer.echo(make_link(colleague, dashboard_address()), err=True)
