"""Findings as jsonl and CSV, for the command and the inbox alike."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import QuerySet

from idadmin.findings.models import Finding
from idadmin.findings.writes import in_chunks
from idadmin.text.escape import csv_line

FIELDS = ("id", "store", "rule", "severity", "status", "place", "address", "keys", "target", "safe", "needs")


def records(findings: QuerySet[Finding], fields: Sequence[str] = FIELDS) -> Iterator[dict[str, Any]]:
    for chunk in in_chunks(findings.values_list(*fields, "position", named=True)):
        yield from (dict(zip(fields, row, strict=False)) for row in chunk)


def as_jsonl(findings: QuerySet[Finding]) -> Iterator[str]:
    return (json.dumps(record) + "\n" for record in records(findings))


def as_csv(findings: QuerySet[Finding]) -> Iterator[str]:
    yield csv_line(FIELDS)
    for record in records(findings):
        yield csv_line(record.values())
