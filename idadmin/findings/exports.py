"""Findings as jsonl and CSV, for the command and the inbox alike."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.db.models import QuerySet

from idadmin.findings.models import Finding
from idadmin.findings.writes import in_chunks
from idadmin.text.escape import spreadsheet_cell, spreadsheet_json

FIELDS = ("id", "store", "rule", "severity", "status", "place", "address", "keys", "target", "safe", "needs")


def records(findings: QuerySet[Finding], fields: Sequence[str] = FIELDS) -> Iterator[dict[str, Any]]:
    for chunk in in_chunks(findings.values_list(*fields, "position", named=True)):
        yield from (dict(zip(fields, row, strict=False)) for row in chunk)


def as_jsonl(findings: QuerySet[Finding]) -> Iterator[str]:
    return (json.dumps(record) + "\n" for record in records(findings))


def as_csv(findings: QuerySet[Finding]) -> Iterator[str]:
    """Lists and booleans are written as JSON, and no target as an empty cell."""
    yield _line(FIELDS)
    for record in records(findings):
        yield _line(map(_cell, record.values()))


def _cell(value: Any) -> str:
    if value is None:
        return ""
    return spreadsheet_cell(value) if isinstance(value, str) else spreadsheet_json(value)


def _line(cells: Iterable[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue()
