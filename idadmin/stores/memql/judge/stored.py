"""Reads of what is stored under the ids of one concept. None returns content."""

from collections.abc import Collection
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from psycopg import sql

from idadmin.identity.memql.hashes import daily_space_id
from idadmin.identity.memql.ids import IdFlaw, entity_of, find_flaw
from idadmin.stores.memql.schema import payloads
from idadmin.stores.memql.schema.id_lookup import some_rows
from idadmin.stores.memql.schema.prefetch import read_by_id
from idadmin.stores.memql.schema.tables import Layout, NodeTable, Place
from idadmin.stores.postgres import Queries, Transaction, compose, joined

query = Queries(__file__, "stored.sql")

CLOCK_SKEW = timedelta(minutes=5)  # A writer's clock may run this far ahead.
# These columns say where, when and by whom a version was written, so a difference in them is no conflict.
_BOOKKEEPING = frozenset({"id", "createdAt", "createdBy", "concept", "partition", "provenance"})


class CurrentRow(NamedTuple):
    concept: str
    id: str
    written: datetime  # Of the current row, which may be a heartbeat.
    last_version: datetime
    author: str
    type: str
    partition: str
    versions: int
    recent: bool
    kind: str | None  # `payload.kind`, if the id repeats it.
    daily: list[str | None] | None  # A daily space's owner and date.
    deleted: bool
    name: list[str] | None  # The field that holds its display name, and that name, not yet masked.
    schema: str | None  # As stored.

    @property
    def is_heartbeat(self) -> bool:
        return self.written > self.last_version

    @property
    def flaw(self) -> IdFlaw | None:
        flaw = find_flaw(self.concept, self.id, self.kind)
        if flaw and flaw.rule == "kind-prefix" and (daily_id := self.daily_id):
            return flaw._replace(target=daily_id)
        return flaw

    @property
    def daily_id(self) -> str | None:
        """The id under which memQL looks for this daily space."""
        owner, date = self.daily or (None, None)
        return f"{self.concept}:{daily_space_id(owner, date)}" if owner and date else None


class IdHistory(NamedTuple):
    """Summary of an id's whole history. Expensive, so loaded only for faulty ids. Empty for an unused id."""

    id: str
    first: datetime | None
    authors: list[str]
    others: list[str]  # Other concepts with rows under this id.
    partitions: list[str]
    compressed: bool
    ends_compressed: bool
    digest: str  # Of the current payload.
    retired: bool
    columns: list[str | None]  # Digests of the last version's `compared_columns`.
    impossible: datetime | None  # A version's timestamp that is in the future, or an unset date.
    beat: datetime | None  # The timestamp of its heartbeat, current or not.
    impossible_beat: datetime | None
    endless: bool  # Some timestamp is outside the range of Python's datetime.
    days: list[datetime]  # Those on which it has versions, if the table has chunks and the history was read whole.


@lru_cache(maxsize=16)
def compared_columns(nodes: NodeTable) -> list[str]:
    """List the columns beside the payload that hold a version's data."""
    ignored = {*_BOOKKEEPING, "payload"}
    return [name for name in nodes.table.written if name not in ignored and not nodes.table.columns[name].identity]


@lru_cache(maxsize=16)
def _column_digests(nodes: NodeTable) -> sql.SQL:
    """Compare a schema by its `$id`, which marks a tombstone. The rest may be inline or shared, and mean the same."""
    schema = sql.SQL("(t.schema::jsonb -> '$id')")
    values = (schema if name == "schema" else sql.Identifier("t", name) for name in compared_columns(nodes))
    return joined(compose("md5({}::text)", value) for value in values)


@lru_cache(maxsize=256)
def lookup_args(place: Place) -> dict[str, object]:
    """Return the placeholders for queries that read the newest row of each id."""
    newest = query("newest", **place.sql_args)
    described = {
        "is_deleted": payloads.is_deleted(sql.SQL("coalesce(h.payload, t.payload)")),
        "name_field": payloads.name_field(sql.SQL("whole")),
        "schema": place.nodes.column("schema", "jsonb"),
    }
    return {**place.sql_args, **described, "newest": newest, "clock_skew": CLOCK_SKEW}


def read_current_rows(tx: Transaction, place: Place, ids: Collection[str], cap: int | None) -> dict[str, CurrentRow]:
    found = _read_ids(
        tx, "current_rows", place, ids, type=place.nodes.column("type"), is_space=is_space(place), cap=cap
    )
    return {row.id: CurrentRow(place.concept, *row) for row in found}


def read_histories(
    tx: Transaction, layout: Layout, place: Place, ids: Collection[str], cap: int | None
) -> dict[str, IdHistory]:
    retired, columns = place.concept.startswith("v1:library:") and layout.is_retired(), _column_digests(place.nodes)
    with_days = place.nodes.chunked and cap is None
    found = _read_ids(tx, "histories", place, ids, retired=retired, columns=columns, with_days=with_days, cap=cap)
    return {row.id: IdHistory(*row) for row in found}


def _read_ids(tx: Transaction, name: str, place: Place, ids: Collection[str], **arguments: object) -> list[Any]:
    def build(nodes: NodeTable) -> sql.SQL:
        return query(name, **lookup_args(place._replace(nodes=nodes)), ids=list(ids), **arguments)

    return read_by_id(tx, place.nodes, ids, build)


def read_same_entities(tx: Transaction, place: Place, ids: list[str] | None, cap: int | None) -> list[list[str]]:
    """List the sets of ids for one entity: those with any of `ids`, or all. Skips a concept of `cap` rows or more."""
    label = entity_label(place)
    if label is None or ids == []:
        return []
    found = query("same_entities", **lookup_args(place), label=label, ids=ids, cap=cap, sample=some_rows(place, cap))
    return [row.ids for row in tx.rows(place.nodes.in_all_chunks(found))]


def is_space(place: Place) -> bool:
    return entity_of(place.concept) == "space"


def entity_label(place: Place) -> sql.SQL | None:
    """Return SQL for what tells an owner's entities apart, or None if `same-entity` does not cover this concept."""
    if is_space(place):
        return query("daily_label")
    is_agent = entity_of(place.concept) == "agent"
    return query("seed_label") if is_agent and "provenance" in place.nodes.table.columns else None
