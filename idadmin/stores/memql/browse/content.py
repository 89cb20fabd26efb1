"""A row's payload with what is known of its secrets, and the ids that a viewer can see in it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

from psycopg import sql

from idadmin.content import Columns, Content
from idadmin.content.references import refers_to
from idadmin.content.texts import masked
from idadmin.stores import ForeignVersion, NotFound, unpack
from idadmin.stores.memql.judge.judge import Judge
from idadmin.stores.memql.schema.id_lookup import SMALL_CONCEPT, some_rows
from idadmin.stores.memql.schema.tables import SCHEMAS, SECRETS, Place
from idadmin.stores.postgres import Queries, Query, Table, compose, joined
from idadmin.stores.types import Fact, Node, Row, Snapshot, Version

query = Queries(__file__, "content.sql")

# The schemas' own marks miss these.
SECRET_FIELDS = frozenset({"tokenHash", "codeHash", "encryptedValue", "email"})
SECRET_FIELDS_OF = {"v1:identity:authCode": SECRET_FIELDS | {"code"}}
FULL_ID = re.compile(r"(?:[\w.-]{1,100}[:-])?v[0-9]+:[\w-]+:[\w-]+:\S{1,500}")
PAYLOAD = sql.SQL("t.payload")
MOST_VERSIONS = 100  # Of one id, when looking for its schemas or for a reference that is not masked.
FEW_ROWS = 200  # The schemas of a concept with fewer rows are read every time.
GONE = "That version is no longer stored. It was repaired or pruned, or a later heartbeat replaced it."
# A version's heading shows these.
_IN_HEADING = frozenset({"id", "createdAt", "createdBy", "concept"})
_NO_SCHEMAS = sql.SQL("(SELECT NULL AS document, NULL AS fingerprint)")


def read_content(judge: Judge, ref: str, payload: sql.Composable = PAYLOAD) -> Content:
    return _versions(judge, [ref], payload)[0][1]


def describe(node: Node, ref: str, author: str | None = "") -> Version:
    """Return the version that a ref names, if it is one of this node's."""
    id, written, _ = unpack(ref, str, datetime, str)
    if not (rows := [row for row in node.rows if row.address == id]):
        raise ForeignVersion
    return Version((id,), ref, "", written, author or "", is_current=any(row.ref == ref for row in rows))


def read_snapshots(judge: Judge, node: Node, refs: Sequence[str]) -> list[Snapshot]:
    return _snapshots(judge, [describe(node, ref) for ref in refs])


def read_versions(judge: Judge, refs: Sequence[str]) -> list[Snapshot]:
    """Read versions for a plan. The first is the current one."""
    keys = {ref: unpack(ref, str, datetime, str) for ref in refs}
    return _snapshots(
        judge, [Version((id,), ref, "", at, is_current=ref == refs[0]) for ref, (id, at, _) in keys.items()]
    )


def _snapshots(judge: Judge, versions: Sequence[Version]) -> list[Snapshot]:
    found = _versions(judge, [version.ref for version in versions], PAYLOAD)
    return [
        Snapshot(replace(version, author=stored.author or ""), content, _columns(judge.place, stored))
        for version, (stored, content) in zip(versions, found, strict=True)
    ]


def with_contents(judge: Judge, rows: Sequence[Row]) -> tuple[Row, ...]:
    found = _versions(judge, [row.ref for row in rows], PAYLOAD)
    return tuple(
        replace(row, content=content, columns=_columns(judge.place, stored), facts=(*row.facts, *_provenance(stored)))
        for row, (stored, content) in zip(rows, found, strict=True)
    )


def visibly_naming(judge: Judge, ids: Sequence[str], address: str, condition: sql.Composable) -> set[str]:
    """Return those of the ids that have a version which meets the condition, and shows the address unmasked."""
    confirmed: set[str] = set()
    for versions in (1, MOST_VERSIONS):  # The newest usually settles it.
        if rest := [id for id in ids if id not in confirmed]:
            naming = query("naming", **_sql_args(judge), ids=rest, condition=condition, versions=versions)
            schemas, [rows] = _with_schemas(judge, rest, [judge.place.nodes.in_all_chunks(naming)])
            for row in rows:
                is_author = row.author == address == masked(address)
                if is_author or refers_to(_content(judge.place, row, schemas), address):
                    confirmed.add(row.id)
    return confirmed


def own_schema(judge: Judge) -> object:
    """Return the columns that `contents_of` needs beside `id` and `payload`, for a row `found` with a `schema`."""
    return _sql_args(judge)["own_schema"]


def contents_of(judge: Judge, rows: Sequence[Any]) -> dict[str, Content]:
    """Give payloads that were read already the same marks as their nodes' pages do."""
    schemas = _with_schemas(judge, [row.id for row in rows], [])[0] if rows else set()
    return {row.id: _content(judge.place, row, schemas) for row in rows}


def _versions(judge: Judge, refs: Sequence[str], payload: sql.Composable) -> list[tuple[Any, Content]]:
    keys = [unpack(ref, str, datetime, str) for ref in refs]
    shared = {**_sql_args(judge), "payload": payload, "provenance": judge.place.nodes.column("provenance", "jsonb")}
    nodes = judge.place.nodes
    shared |= {"columns": _other_columns(nodes.table), "heartbeat_columns": _other_columns(nodes.heartbeats)}
    queries = [query("content", **shared, id=id, at=at, in_partition=partition) for id, at, partition in keys]
    schemas, found = _with_schemas(judge, [id for id, _, _ in keys], queries)
    if not all(found):
        raise NotFound(GONE)
    return [(rows[0], _content(judge.place, rows[0], schemas)) for rows in found]


def _other_columns(table: Table | None) -> sql.SQL:
    """Return SQL for the name and JSON text of each column that neither the heading nor the content shows."""
    names = [name for name in (table.columns if table else ()) if name not in {*_IN_HEADING, "payload"}]
    pairs = (compose("[{}, coalesce(to_json({})::text, 'null')]", name, sql.Identifier("t", name)) for name in names)
    return compose("ARRAY[{}]::text[]", joined(pairs))


def _columns(place: Place, row: Any) -> Columns:
    return Columns(dict(row.columns), place.nodes.name == SECRETS, SECRET_FIELDS_OF.get(place.concept, SECRET_FIELDS))


def _with_schemas(judge: Judge, ids: list[str], queries: Sequence[Query]) -> tuple[set[str], list[list[Any]]]:
    """Run the queries, and in the same round trip find the concept's schemas that mark a field."""
    cache, place = judge.lookup.marking_schemas, judge.place
    cached = cache.get(str(place))
    marking = partial(query, "marking_schemas", **_sql_args(judge), versions=MOST_VERSIONS)
    # The statement for the ids is the same whether or not the cache is filled, so a repair's rehearsal prepares it.
    reads = [marking(ids=ids, whole=False, sample=place.nodes.sql_args["no_rows"])]
    if cached is None:
        reads.append(marking(ids=ids, whole=True, sample=some_rows(place, SMALL_CONCEPT)))
    answers = judge.tx.each(*map(place.nodes.in_all_chunks, reads), *queries)
    [found], results = answers[len(reads) - 1], answers[len(reads) :]
    if found.sampled >= FEW_ROWS:
        cache.put(str(place), found.schemas)
    return {*found.schemas, *(cached or ())}, results


def _sql_args(judge: Judge) -> dict[str, object]:
    schemas = judge.layout.tables[SCHEMAS].sql if SCHEMAS in judge.layout.readable else _NO_SCHEMAS
    return {
        **judge.place.sql_args,
        "schema": judge.place.nodes.column("schema", "jsonb"),
        "schemas": schemas,
        "own_schema": query("own_schema", schemas=schemas),
    }


def _content(place: Place, row: Any, marking_schemas: set[str]) -> Content:
    marks_unknown = row.is_shared and row.schema is None
    return marked_content(place, row.payload, {row.schema, *marking_schemas}, marks_unknown)


def marked_content(place: Place, payload: str | None, schemas: set[str | None], secret: bool = False) -> Content:
    schema = _all_of(sorted(filter(None, schemas)))
    fields = SECRET_FIELDS_OF.get(place.concept, SECRET_FIELDS)
    return Content(payload, schema, secret or place.nodes.name == SECRETS, fields)


def _all_of(schemas: list[str]) -> str | None:
    """Join schemas, as jsonb prints them, into one. A `$ref` goes on pointing into its own schema."""
    if len(schemas) < 2:
        return next(iter(schemas), None)
    parts = (schema.replace('"$ref": "#', f'"$ref": "#/allOf/{at}') for at, schema in enumerate(schemas))
    return f'{{"allOf": [{", ".join(parts)}]}}'


def _provenance(row: Any) -> list[Fact]:
    parts = [masked(part) for part in (row.kind, row.name) if part]
    return [Fact("Provenance", ": ".join(parts))] if parts else []
