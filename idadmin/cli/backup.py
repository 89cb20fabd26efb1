"""`idadmin backup`"""

import os
import sqlite3
from pathlib import Path
from typing import Annotated

import typer
from django.db import connection

from idadmin.cli.output import say
from idadmin.config.backup import copy_state
from idadmin.stores import BadInput


def backup(file: Annotated[Path, typer.Argument(metavar="FILE", help="The file to create.")]) -> None:
    """Copy idadmin's own state to a new file, also while it is serving.

    To restore it, stop idadmin, and copy the file into an empty IDADMIN_HOME as state.sqlite3.
    """
    if connection.vendor != "sqlite":
        raise BadInput("The state is in PostgreSQL (IDADMIN_DATABASE_URL). Use pg_dump, as docs/state.md shows.")
    state = Path(connection.settings_dict["NAME"])
    if not state.is_file():
        raise BadInput(f"There is no state to back up: {state} does not exist. Is IDADMIN_HOME set as for the server?")
    file = Path(os.path.expanduser(file)).absolute()  # noqa: PTH111 - Path's own method raises for an unknown user.
    if os.path.lexists(file):
        raise BadInput(f"{file} exists already, and a backup replaces nothing. Name a new file.")
    if file.parent.resolve() == state.parent.resolve() and file.name.startswith(f"{state.name}-"):
        raise BadInput(f"SQLite would take {file} for a working file of its own. Choose another name.")
    try:
        copy_state(state, file)
    except (OSError, sqlite3.Error) as error:
        raise BadInput(f"Cannot back up {state} to {file}: {getattr(error, 'strerror', error)}.") from None
    say(f"Backed up {state} to {file}.")
