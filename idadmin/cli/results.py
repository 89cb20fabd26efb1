"""`--format json` and `--sql`, for the commands that preview and apply. The fields are listed in docs/commands.md."""

import inspect
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar
from datetime import datetime
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from idadmin.cli.options import Command
from idadmin.jobs.models import Job
from idadmin.repairs.batch.changes import Changes
from idadmin.repairs.models import Batch
from idadmin.repairs.references import Leftovers
from idadmin.stores import BadInput, NothingToDo, Refused, StoreError
from idadmin.stores.types import CONTENT_FROM, Entry, Plan, Row

Fields = dict[str, Any]
ENTRY_FIELDS = ["id", "batch", "action", "address", "by", "at", "reason"]
ENTRY_FIELDS += ["undone", "place", "undoes", "approved_by", "override"]
STATUSES = (NothingToDo, "unchanged"), (Refused, "refused"), (StoreError, "failed")
EMPTY = dict.fromkeys(["status", "message", "plan", "entry", "check", "batch", "changes", "undo", "references"])

_document: ContextVar[Fields | None] = ContextVar("document", default=None)
_with_sql = ContextVar("with_sql", default=False)


class Format(StrEnum):
    text = "text"
    json = "json"


OPTIONS = {
    "format": (Annotated[Format, typer.Option(case_sensitive=False, help="json prints one object.")], Format.text),
    "sql": (Annotated[bool, typer.Option("--sql", help="Show the plan's SQL too.")], False),
}


def formatted(command: Command) -> Command:
    """Give a command `--format` and `--sql`. In JSON, what it has passed to `record` takes the place of its text."""

    @wraps(command)
    def run(*, format: Format, sql: bool, **others: object) -> None:
        _with_sql.set(sql)
        if format == Format.text:
            return command(**others)
        with _as_json():
            return command(**others)

    added = (
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
        for name, (annotation, default) in OPTIONS.items()
    )
    run.__signature__ = inspect.Signature([*inspect.signature(command).parameters.values(), *added])  # type: ignore[attr-defined]
    return run


def with_sql() -> bool:
    return _with_sql.get()


def refuse_sql() -> None:
    if with_sql():
        raise BadInput("--sql is for one node. A batch plans each of its items when their turn comes.")


def record(**fields: object) -> None:
    """Set fields of the command's JSON. A function is called for its value, and only if JSON was asked for."""
    if (document := _document.get()) is not None:
        document |= {name: value() if callable(value) else value for name, value in fields.items()}


def record_job(job: Job, **fields: object) -> None:
    """Record how a batch or its undo has ended. One that was cut short may have changed the store all the same."""
    record(**({"status": "applied"} if job.status == Job.Status.DONE else {"status": "failed", "message": job.note}))
    record(**fields)


@contextmanager
def _as_json() -> Iterator[None]:
    """Print one object however the command ends. Messages and the exit status stay as they are."""
    document: Fields = EMPTY | {"status": "failed"}
    _document.set(document)
    try:
        with Path(os.devnull).open("w", encoding="utf-8") as nowhere, redirect_stdout(nowhere):
            yield
    except StoreError as error:
        status = next(status for kind, status in STATUSES if isinstance(error, kind))
        record(status="applied" if document["status"] == "applied" else status, message=str(error))
        raise
    finally:
        json.dump(document, sys.stdout, default=datetime.isoformat)
        print()


def of_plan(plan: Plan) -> Fields:
    summary, references = plan.summary, plan.references
    steps = [{"title": step.title, "sql": step.sql, "rows": step.rows} for step in plan.steps]
    return {
        **{name: getattr(plan, name) for name in ("id", "action", "place", "address", "rows", "needs")},
        **{name: getattr(summary, name) for name in ("sentence", "warnings", "follow_up")},
        "key": plan.key(),
        "content_from": plan.key(CONTENT_FROM),
        "before": [_of_row(row) for row in summary.before],
        "after": [_of_row(row) for row in summary.after],
        "rewritten": [each._asdict() for each in references.rewritten],
        "dangling": [each._asdict() for each in references.dangling],
        "sql": steps if with_sql() else None,
    }


def _of_row(row: Row) -> Fields:
    return {name: getattr(row, name) for name in ("key", "version", "written", "author", "deleted")}


def of_entry(entry: Entry) -> Fields:
    return {name: getattr(entry, name) for name in ENTRY_FIELDS} | {"at": entry.at.isoformat()}


def of_batch(batch: Batch) -> Fields:
    items = batch.items.order_by("id").values("place", "address", "target", "outcome", "message", "entry")
    return {
        **{name: getattr(batch, name) for name in ("id", "sentence", "selection")},
        "counts": batch.tally(),
        "left_out": batch.exceptions,
        "left_out_items": list(batch.left_out.order_by("id").values("place", "address", "why", "detail")),
        "items": [{name: value or None for name, value in item.items()} for item in items],
        "regressed": [item.address for item in batch.regressed()],
    }


def of_changes(changes: Changes) -> Fields:
    return {
        **{name: getattr(changes, name) for name in ("total", "compared", "more_fields")},
        "fields": [each._asdict() | {"example": each.example.address} for each in changes.fields],
        "notes": [each._asdict() | {"example": each.example.address} for each in changes.notes],
        "problem": changes.problem or None,
    }


def of_leftovers(left: Leftovers) -> Fields:
    dangling = [each._asdict() for each in left.dangling]
    return {"followed": left.followed, "dangling": dangling, "harmless": left.harmless_count}
