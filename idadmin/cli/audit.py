"""`idadmin audit`"""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Annotated, Any

import typer
from django.db.models import QuerySet

from idadmin.cli import options, output
from idadmin.cli.jobs import finished, run_here
from idadmin.cli.output import Format
from idadmin.config.stores import configs, get_store
from idadmin.findings import adhoc_stores, audits, exports
from idadmin.findings.inbox import Selection
from idadmin.findings.models import Finding
from idadmin.stores import BadInput, StoreError
from idadmin.text.phrases import counted

LISTED_CAUSES = 20
NAMED_RULES = 3


def audit(
    stores: Annotated[list[str] | None, typer.Argument(metavar="[STORE|URL]", help="By default, every store.")] = None,
    rule: options.Rules = None,
    format: Annotated[Format, typer.Option(case_sensitive=False)] = Format.table,
    throttle: Annotated[int, typer.Option(min=1, max=100, help="Keep the store busy this percent of the time.")] = 100,
) -> None:
    """Audit stores, and print the new, open and regressed findings.

    Exits with 0 if there is no error, 1 if there are errors, and 2 if something could not be checked.
    """
    rules = options.rule_names(rule)
    names = list(dict.fromkeys(map(adhoc_stores.store_name, stores or configs())))
    if not names:
        raise BadInput("There is no store to audit. Give a URL, or set IDADMIN_STORE_<NAME>_URL.")
    audited, complete = [], True
    for name in names:
        try:
            if rules and not {known.name for known in get_store(name).rules} & set(rules):
                continue
            complete &= audit_here(name, rules, throttle, reported=True)
            audited.append(name)
        except StoreError as error:
            output.say(f"{name}: {error}")
            complete = False
    if not audited and complete:
        raise BadInput(f"None of these rules applies to {', '.join(names)}.")
    selection = Selection(store=tuple(audited), rule=tuple(rules))
    print_findings(selection.findings() if audited else Finding.objects.none(), format)
    severities = selection.facets()["severity"] if audited else {}
    if audited:
        if severities and sys.stderr.isatty():  # The table has probably scrolled away.
            counts = selection.facets()["rule"]
            by_rule = (f"{counts[name]:,} {name}" for name in counts if name in (rules or counts))
            output.say(f"By rule: {', '.join(by_rule)}.")
        found = f"{counted(severities.get('error', 0), 'error')} and {counted(severities.get('warning', 0), 'warning')}"
        found += f" (checked only for {', '.join(rules)})" if rules else ""
        output.say(f"{', '.join(audited)}: {found}{'' if complete else ', but not everything could be checked'}.")
    raise typer.Exit(output.exit_status(complete=complete, clean="error" not in severities))


def audit_here(store: str, rules: Sequence[str], throttle: int = 100, reported: bool = False) -> bool:
    """Audit one store, name what could not be checked, and return whether everything was."""
    started = audits.start(store, options.actor().name, rules, throttle, here=True, reported=reported)
    job = finished(run_here(started, audits.run_audit))
    problems = job.result["problems"]
    for line in _unchecked(problems):
        output.say(f"{store}: {line}")
    if job.result["lag"] is not None:
        output.say(f"{store}: read from a replica that was {job.result['lag']:.0f} s behind.")
    return not problems


def _unchecked(problems: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """One line for each cause, which names every table that it concerns."""
    scopes: dict[tuple[str, str], list[str]] = defaultdict(list)
    for problem in problems:
        rules = problem["rules"]
        named = ", ".join(rules) if len(rules) <= NAMED_RULES else counted(len(rules), "rule")
        scopes[named, problem["message"]].append(problem["scope"])
    causes = list(scopes.items())
    for (named, message), tables in causes[:LISTED_CAUSES]:
        yield f"{', '.join(tables)} could not be checked for {named}. {message}"
    if unlisted := dict.fromkeys(table for _, tables in causes[LISTED_CAUSES:] for table in tables):
        yield f"also not checked: {', '.join(unlisted)}."


def print_findings(findings: QuerySet[Finding], format: Format, sort: str = "") -> None:
    if format != Format.table:
        sys.stdout.writelines((exports.as_csv if format == Format.csv else exports.as_jsonl)(findings, sort))
        return
    columns = ("severity", "status", "rule", "store", "place", "address")
    records = exports.records(findings, (*columns, "repairable", "refusal", "needs", "authors", "last_written"), sort)
    rows = ([*(record[name] for name in columns), _repair(record), *_write(record)] for record in records)
    output.table([*columns, "repair", "author", "written (UTC)"], rows)


def _write(record: Mapping[str, Any]) -> tuple[str, str]:
    return ", ".join(record["authors"]) or "-", (record["last_written"] or "-")[:19]


def _repair(record: Mapping[str, Any]) -> str:
    if not record["repairable"]:
        return "refused" if record["refusal"] else "none"
    return f"needs {', '.join(record['needs'])}" if record["needs"] else "safe"
