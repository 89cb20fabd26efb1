"""Findings as jsonl and CSV, for the command and the inbox alike."""

import json
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any

import orjson
from django.db.models import JSONField, QuerySet, TextField
from django.db.models.functions import Cast

from idadmin.findings import sorting
from idadmin.findings.models import Finding
from idadmin.findings.writes import in_chunks
from idadmin.text.escape import csv_line

TIMES = ("first_written", "last_written")
FIELDS = (
    *("id", "store", "rule", "severity", "status", "place", "address", "keys", "target", "safe", "needs"),
    *("authors", *TIMES),
)
PER_QUERY = 2000


def records(findings: QuerySet[Finding], fields: Sequence[str] = FIELDS, sort: str = "") -> Iterator[dict[str, Any]]:
    """Decoding the JSON and the times here takes a tenth of the ORM's time."""
    encoded = [name for name in fields if isinstance(Finding._meta.get_field(name), JSONField)]
    columns = [Cast(name, TextField()) if name in (*encoded, *TIMES) else name for name in fields]
    times = [name for name in fields if name in TIMES]
    if sort:
        chunks = sorting.rows_in_chunks(findings, sort, columns, PER_QUERY)
    else:
        chunks = in_chunks(findings.values_list(*columns, "position"), PER_QUERY, itemgetter(-1))
    for chunk in chunks:
        for row in chunk:
            record = dict(zip(fields, row, strict=False))
            for name in encoded:
                record[name] = record[name] and orjson.loads(record[name])
            for name in times:
                record[name] = record[name] and _iso(record[name])
            yield record


def _iso(stored: str) -> str:
    """Both databases give the time in UTC, and only PostgreSQL says so."""
    return f"{stored.removesuffix('+00').replace(' ', 'T')}+00:00"


def as_jsonl(findings: QuerySet[Finding], sort: str = "") -> Iterator[str]:
    encode = json.JSONEncoder(check_circular=False).encode
    return (encode(record) + "\n" for record in records(findings, sort=sort))


def as_csv(findings: QuerySet[Finding], sort: str = "") -> Iterator[str]:
    yield csv_line(FIELDS)
    for record in records(findings, sort=sort):
        yield csv_line(record.values())
