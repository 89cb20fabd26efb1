"""`idadmin findings`"""

from datetime import datetime
from typing import Annotated

import typer

from idadmin.cli import options, output
from idadmin.cli.audit import print_findings
from idadmin.cli.output import Format
from idadmin.config.stores import configs
from idadmin.findings import adhoc_stores
from idadmin.findings.coverage import Coverage, coverage_of
from idadmin.findings.inbox import NO_AUTHOR, SAFE, Selection
from idadmin.findings.models import ACTIVE, Origin, Status
from idadmin.findings.sorting import SORTS
from idadmin.stores import BadInput, check_text
from idadmin.text.parse import read_date
from idadmin.text.phrases import counted


def findings(
    stores: Annotated[list[str] | None, typer.Argument(metavar="[STORE|URL]", help="By default, every store.")] = None,
    status: Annotated[list[str] | None, typer.Option(metavar="S", help="By default new, open and regressed.")] = None,
    rule: options.Rules = None,
    severity: Annotated[list[str] | None, typer.Option(metavar="error|warning")] = None,
    safe: Annotated[list[str] | None, typer.Option(metavar="yes|no", help="Whether it is safe to repair.")] = None,
    prefix: Annotated[str, typer.Option(metavar="TEXT", help="Only addresses that start with this.")] = "",
    folder: Annotated[str | None, typer.Option(metavar="PATH", help="Only this folder or concept.")] = None,
    since: Annotated[str | None, typer.Option(metavar="TIME", help="Its status, rule or keys changed since.")] = None,
    author: Annotated[str | None, typer.Option(metavar="NAME", help=f"Who wrote the fault, or {NO_AUTHOR}.")] = None,
    after: Annotated[str | None, typer.Option(metavar="TIME", help="The fault was written then or later.")] = None,
    before: Annotated[str | None, typer.Option(metavar="TIME", help="The fault was written earlier.")] = None,
    sort: Annotated[str | None, typer.Option(metavar="|".join(SORTS), help="By default, by rule and address.")] = None,
    format: Annotated[Format, typer.Option(case_sensitive=False)] = Format.table,
) -> None:
    """List the findings that earlier audits have stored. No store is read."""
    if author is not None and not author.strip():
        raise BadInput(f"Give a name with --author, or {NO_AUTHOR} for findings that have no author.")
    selection = Selection(
        status=tuple(options.names(status, Status.values, "status")) or ACTIVE,
        rule=tuple(options.rule_names(rule)),
        severity=tuple(options.names(severity, ("error", "warning"), "severity")),
        safe=tuple(SAFE[word] for word in options.names(safe, SAFE, "value of --safe")),
        prefix=check_text(prefix, "prefix"),
        folder=folder and check_text(folder, "folder"),
        since=_time(since, "--since"),
        author=check_text(author or "", "author"),
        after=_time(after, "--after"),
        before=_time(before, "--before"),
        sort=next(iter(options.names(None if sort is None else [sort], SORTS, "order")), ""),
        store=_store_names(stores or []),
    )
    print_findings(selection.findings(), format, selection.sort)
    for name in selection.store:
        output.say(f"{name}: {_freshness(coverage_of(name))}")
    output.say(f"{counted(selection.count(), 'finding')}.")


def _store_names(given: list[str]) -> tuple[str, ...]:
    """A URL that was audited is known by its database's name too."""
    audited = list(Origin.objects.order_by("name").values_list("name", flat=True))
    names = [
        each.strip().lower() if each.strip().lower() in audited else adhoc_stores.store_name(each) for each in given
    ]
    if not (names := names or list(configs()) or audited):
        raise BadInput("There is no store. Audit a URL first, or set IDADMIN_STORE_<NAME>_URL.")
    return tuple(dict.fromkeys(names))


def _time(typed: str | None, flag: str) -> datetime | None:
    try:
        return None if typed is None else read_date(check_text(typed, "time"))
    except BadInput as error:
        raise BadInput(f"Cannot read the time in {flag}. {error}") from None


def _freshness(coverage: Coverage) -> str:
    if coverage.full is None:
        return "no audit of all rules has finished, so there may be more."
    audited = f"audited {coverage.full.finished:%F %T} UTC"
    return f"{audited}." if coverage.is_complete else f"{audited}, but not everything was checked."
