"""The `idadmin` program. It loads only the command that was asked for, because start-up time counts."""

import atexit
import gc
import logging
import os
import sys
import traceback
from importlib import import_module

import django
import typer
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands

from idadmin.cli.output import COULD_NOT_RUN, HINTS, REFUSED, say
from idadmin.config import state_errors
from idadmin.config.env import stop
from idadmin.stores import BadInput, NotFound, NothingToDo, Refused, StoreError

COMMANDS = (
    *("demo", "serve", "worker", "login-link", "doctor", "audit", "findings", "query"),
    *("enable-repairs", "repair", "revert", "undo", "journal", "report", "backup"),
)
ABOUT = """Find, understand and repair broken node identities.

`idadmin --version` prints the version. Django's own commands, such as `check`, work too.
"""


def main() -> None:
    try:
        _dispatch(sys.argv[1] if len(sys.argv) > 1 else "")
    except (StoreError, ImproperlyConfigured) as error:
        say(f"{error} {HINTS.get(type(error), '')}".strip())
        sys.exit(_exit_status(error))
    except Exception as error:
        if state_errors.is_state_error(error):
            stop(state_errors.describe(error))
        if isinstance(error, OSError) and error.errno in state_errors.NO_SPACE:
            stop(f"Cannot write {error.filename or 'a file'}: {error.strerror}.")
        # Python's own status for a crash is 1, which a cron job would take for "errors found".
        traceback.print_exc()
        sys.exit(COULD_NOT_RUN)


def _dispatch(name: str) -> None:
    if name == "--version":  # It needs neither valid settings nor a state.
        print(f"idadmin {import_module('importlib.metadata').version('idadmin')}")
        return
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "idadmin.settings")
    gc.disable()  # What is being imported stays, so looking for garbage in it only takes time.
    atexit.register(gc.freeze)  # Nor is it worth looking for any at the exit.
    if name != "demo":  # The demo has a state of its own, and sets it up itself.
        django.setup()
    if name not in ("demo", "backup"):  # A backup must neither create the state nor migrate it.
        import_module("idadmin.config.migrate").prepare()
    if name in ("serve", "worker"):
        import_module("idadmin.config.state").check_writable()
    program = _program(name) if name in COMMANDS else None
    gc.freeze()
    gc.enable()
    if program:
        if name not in ("demo", "serve", "worker"):
            logging.disable(logging.INFO)  # A command's output is its log.
            gc.set_threshold(50_000)  # An audit makes millions of objects and hardly a cycle.
        program(sys.argv[2:], prog_name=f"idadmin {name}")
    elif name in get_commands():
        execute_from_command_line(sys.argv)
    else:
        _program(*COMMANDS)(sys.argv[1:] or ["--help"], prog_name="idadmin")


def _program(*names: str) -> typer.Typer:
    about = ABOUT if len(names) > 1 else None
    program = typer.Typer(help=about, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    for name in names:
        function = name.replace("-", "_")
        program.command(name)(getattr(import_module(f"idadmin.cli.{function}"), function))
    return program


def _exit_status(error: Exception) -> int:
    if isinstance(error, NothingToDo):
        return 0
    return REFUSED if isinstance(error, Refused) and not isinstance(error, BadInput | NotFound) else COULD_NOT_RUN
