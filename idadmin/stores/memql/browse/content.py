"""A row's payload with what is known of its secrets, and the links that may be shown from it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from psycopg import sql

from idadmin.content import Content
from idadmin.content.masking import Masker
from idadmin.content.values import Value, parse
from idadmin.stores import NotFound, unpack
from idadmin.stores.memql.schema.tables import SCHEMAS, SECRETS, Layout, Place
from idadmin.stores.postgres import Queries, Transaction
from idadmin.stores.types import Fact, Link, Row

query = Queries(__file__, "content.sql")

# The schemas' own marks miss these.
SECRET_FIELDS = frozenset({"tokenHash", "codeHash", "encryptedValue", "email"})
SECRET_FIELDS_OF = {"v1:identity:authCode": SECRET_FIELDS | {"code"}}
FULL_ID = re.compile(r"(?:[\w.-]{1,100}[:-])?v[0-9]+:[\w-]+:[\w-]+:\S{1,500}")
PAYLOAD = sql.SQL("t.payload")
_NO_SCHEMAS = sql.SQL("(SELECT NULL AS document, NULL AS fingerprint)")


def read_content(tx: Transaction, layout: Layout, place: Place, ref: str, payload: sql.Composable = PAYLOAD) -> Content:
    return _content(place, tx.rows(_query(layout, place, ref, payload)))


def with_contents(tx: Transaction, layout: Layout, place: Place, rows: Sequence[Row]) -> tuple[Row, ...]:
    found = tx.each(*(_query(layout, place, row.ref, PAYLOAD) for row in rows))
    return tuple(
        replace(row, content=_content(place, stored), facts=(*row.facts, *_provenance(stored[0])))
        for row, stored in zip(rows, found, strict=True)
    )


def links_in(content: Content) -> Iterator[Link]:
    """Yield a link for each full id that a viewer can see in the content, labelled with its path."""
    return _links(Masker(content).mask(parse(content.text)), "")


def _links(value: Value, path: str) -> Iterator[Link]:
    if isinstance(value, str) and FULL_ID.fullmatch(value):
        yield Link(path or "payload", value)
    elif isinstance(value, list):
        for number, item in enumerate(value):
            yield from _links(item, f"{path}[{number}]")
    elif isinstance(value, dict):
        for name, member in value.items():
            if isinstance(name, str):
                yield from _links(member, f"{path}.{name}" if path else name)


def _query(layout: Layout, place: Place, ref: str, payload: sql.Composable) -> sql.SQL:
    id, at, partition = unpack(ref, str, datetime, str)
    schemas = layout.tables[SCHEMAS].sql if SCHEMAS in layout.readable else _NO_SCHEMAS
    return query(
        "content",
        **place.sql_args,
        id=id,
        at=at,
        in_partition=partition,
        payload=payload,
        provenance=place.nodes.column("provenance", "jsonb"),
        schema=place.nodes.column("schema", "jsonb"),
        schemas=schemas,
    )


def _content(place: Place, found: list[Any]) -> Content:
    if not found:
        raise NotFound("That version is no longer stored. It was repaired or pruned, or a later heartbeat replaced it.")
    row = found[0]
    marks_unknown = row.is_shared and row.schema is None
    secret = place.nodes.name == SECRETS or marks_unknown
    return Content(row.payload, row.schema, secret, SECRET_FIELDS_OF.get(place.concept, SECRET_FIELDS))


def _provenance(row: Any) -> list[Fact]:
    return [Fact("Provenance", ": ".join(filter(None, (row.kind, row.name))))] if row.kind or row.name else []
