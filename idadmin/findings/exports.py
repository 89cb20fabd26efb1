"""Findings as jsonl and CSV, for the command and the inbox alike."""

import json
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any

import orjson
from django.db.models import JSONField, QuerySet, TextField
from django.db.models.functions import Cast

from idadmin.findings.models import Finding
from idadmin.findings.writes import in_chunks
from idadmin.text.escape import csv_line

FIELDS = ("id", "store", "rule", "severity", "status", "place", "address", "keys", "target", "safe", "needs")
PER_QUERY = 2000


def records(findings: QuerySet[Finding], fields: Sequence[str] = FIELDS) -> Iterator[dict[str, Any]]:
    """Decoding the JSON columns here takes a tenth of the ORM's time."""
    encoded = [name for name in fields if isinstance(Finding._meta.get_field(name), JSONField)]
    columns = [Cast(name, TextField()) if name in encoded else name for name in fields]
    for chunk in in_chunks(findings.values_list(*columns, "position"), PER_QUERY, itemgetter(-1)):
        for row in chunk:
            record = dict(zip(fields, row, strict=False))
            for name in encoded:
                record[name] = record[name] and orjson.loads(record[name])
            yield record


def as_jsonl(findings: QuerySet[Finding]) -> Iterator[str]:
    encode = json.JSONEncoder(check_circular=False).encode
    return (encode(record) + "\n" for record in records(findings))


def as_csv(findings: QuerySet[Finding]) -> Iterator[str]:
    yield csv_line(FIELDS)
    for record in records(findings):
        yield csv_line(record.values())
