"""The arguments that several commands share."""

import inspect
import os
import pwd
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import Annotated

import typer

from idadmin.accounts.roles import Actor, Role
from idadmin.stores import BadInput, check_text
from idadmin.stores.registry import RULES
from idadmin.stores.types import Parameter
from idadmin.text.parse import required

Command = Callable[..., None]
StoreName = Annotated[str, typer.Argument(metavar="STORE", help="The store's name.")]
Apply = Annotated[bool, typer.Option("--apply", help="Do it. Without this, it is only a preview.")]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why. It goes into the journal.")]
PlanId = Annotated[str | None, typer.Option("--plan", metavar="ID", help="Apply only this previewed plan.")]
Rules = Annotated[list[str] | None, typer.Option("--rule", metavar="RULE", help="Only this rule. May be repeated.")]


def actor() -> Actor:
    """By the process's user id, which unlike $USER is not the caller's to choose."""
    try:
        name = pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        name = str(os.getuid())
    return Actor(f"cli:{name}", Role.OPERATOR)


def taking(parameters: Iterable[Parameter]) -> Callable[[Command], Command]:
    """Give a command one option for each parameter, in place of its `**typed`."""

    def option(each: Parameter) -> inspect.Parameter:
        described = typer.Option(flag_of(each), metavar=each.type.upper(), help=each.help)
        annotation, default = (bool, False) if each.type == "flag" else (str | None, None)
        return inspect.Parameter(
            each.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[annotation, described]
        )

    def decorate(command: Command) -> Command:
        *own, _ = inspect.signature(command).parameters.values()
        command.__signature__ = inspect.Signature([*own, *map(option, parameters)])  # type: ignore[attr-defined]
        return command

    return decorate


def flag_of(parameter: Parameter) -> str:
    return f"--{parameter.name.replace('_', '-')}"


def check_reason(apply: bool, reason: str) -> None:
    if apply:
        required(reason, "reason with --reason TEXT")


def typed_id(text: str) -> str:
    return check_text(text, "id").strip().lower()


def rule_names(typed: Iterable[str] | None) -> list[str]:
    return names(typed, RULES, "rule")


def names(typed: Iterable[str] | None, known: Iterable[str], what: str) -> list[str]:
    """In any case, with dashes or underscores, one to an option or joined by commas."""
    given = {name.strip().lower().replace("_", "-") for text in typed or () for name in text.split(",")}
    for name in sorted(given - set(known)):
        hint = ", ".join(get_close_matches(name, known) or known)
        raise BadInput(f"“{name}” is no {what} that can be given here. Try: {hint}.")
    return sorted(given)
