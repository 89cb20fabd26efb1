"""`idadmin worker`"""

import signal
import threading

import typer

from idadmin.config.env import stop
from idadmin.config.stores import configs
from idadmin.worker import work


def worker() -> None:
    """Run audits, batches and rechecks, without the dashboard."""
    if not configs():
        stop("There is no store to work on. Set IDADMIN_STORE_<NAME>_URL as for the server.")
    ending = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: ending.set())
    typer.echo(f"Working on {', '.join(configs())}. Ctrl-C stops it.", err=True)
    work(ending)
