"""`idadmin serve`"""

from typing import Annotated

import typer
from django.conf import settings

from idadmin.accounts import links
from idadmin.accounts.address import DEFAULT_HOST, DEFAULT_PORT, dashboard_address
from idadmin.cli.hosting import LOOPBACK_FOR, Port, find_listener, host_dashboard
from idadmin.config.env import stop
from idadmin.config.parsers import store_url
from idadmin.config.stores import configs
from idadmin.findings.adhoc_stores import adopt


def serve(
    urls: Annotated[list[str] | None, typer.Argument(metavar="[URL]...", help="Databases to open read-only.")] = None,
    port: Port = DEFAULT_PORT,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = DEFAULT_HOST,
) -> None:
    """Run the dashboard and a worker."""
    listener = find_listener(host, port)
    try:
        checked = [store_url(url.strip()) for url in urls or ()]
    except ValueError as error:
        stop(f"Each argument must be {error}.")
    for url in checked:
        adopt(url)
    if listener.ip in LOOPBACK_FOR and not settings.PUBLIC_URL:
        typer.echo("Set IDADMIN_URL to the address that people open: other host names are refused.", err=True)
    host_dashboard(listener, _announce)


def _announce() -> None:
    typer.echo(f"Serving {', '.join(configs()) or 'no stores'} at {dashboard_address()}. Ctrl-C stops it.", err=True)
    if not links.an_admin_can_sign_in():
        admin = links.first_admin()
        typer.echo(f"No admin has a password yet. This link signs you in as {admin}, once, within an hour:", err=True)
        typer.echo(links.make_link(admin, dashboard_address()))
