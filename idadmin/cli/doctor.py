"""`idadmin doctor`"""

from typing import Annotated

import typer

from idadmin.cli.output import COULD_NOT_RUN, REFUSED
from idadmin.config.env import stop
from idadmin.config.stores import configs, get_store
from idadmin.findings import adhoc_stores
from idadmin.stores import Store, StoreError
from idadmin.stores.types import Diagnosis
from idadmin.text.escape import visible
from idadmin.text.phrases import counted


def doctor(
    store: Annotated[str | None, typer.Argument(metavar="[STORE|URL]", help="One store; by default all.")] = None,
    sql: Annotated[bool, typer.Option("--sql", help="Print only the SQL for least-privilege logins.")] = False,
) -> None:
    """Report what each store holds, which rights and indexes are missing, and the SQL that grants the rights."""
    names = [adhoc_stores.store_name(store)] if store else list(configs())
    if not names:
        stop("No store is configured. Give a URL, or set IDADMIN_STORE_<NAME>_URL.")
    if sql and len(names) > 1:
        stop(f"The SQL is for one database. Name a store: {', '.join(names)}.")
    if sql:
        _print_script(get_store(names[0]).diagnose().grants)
        return
    verdicts = [_examine(name) for name in names]
    typer.secho("Summary", bold=True)
    for name, (status, words) in zip(names, verdicts, strict=True):
        _say(name, words, "red" if status else "green")
    raise typer.Exit(max(status for status, _ in verdicts))


def _examine(name: str) -> tuple[int, str]:
    """Report on one store, and return its exit status and its line of the summary."""
    try:
        store = get_store(name)
        diagnosis = store.diagnose()
    except StoreError as error:
        typer.secho(f"{name}: not checked", bold=True)
        _say("Problem", str(error), "red")
        typer.echo()
        return COULD_NOT_RUN, f"Not checked. {error}"
    _report(store, diagnosis)
    advice = f" {counted(len(diagnosis.advice), 'piece')} of advice above." * bool(diagnosis.advice)
    if diagnosis.problems:
        return REFUSED, f"{counted(len(diagnosis.problems), 'problem')}: {' '.join(diagnosis.problems)}{advice}"
    return 0, f"No problems.{advice}"


def _report(store: Store, diagnosis: Diagnosis) -> None:
    access = "writable" if store.config.writable else "read-only"
    typer.secho(f"{store.name}: a {store.kind} store, {access}", bold=True)
    for fact in diagnosis.facts:
        _say(fact.name, fact.value)
    for advice in diagnosis.advice:
        _say("Advice", advice, "yellow")
    for problem in diagnosis.problems:
        _say("Problem", problem, "red")
    if diagnosis.grants:
        typer.echo(f"\n-- Least-privilege logins for {store.name}. Run this as its owner, then give each a password.")
        _print_script(diagnosis.grants)
    typer.echo()


def _print_script(script: str) -> None:
    """Without the first line, psql exits with 0 whatever fails."""
    typer.echo(f"\\set ON_ERROR_STOP on\n{script}" if script else "")


def _say(label: str, text: str, colour: str | None = None) -> None:
    typer.secho(f"  {visible(label):<17} {visible(text)}", fg=colour)
