"""What is stored under the ids of one concept. None of it is content."""

from collections.abc import Collection
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from psycopg import sql

from idadmin.identity.memql.ids import entity_of
from idadmin.stores.memql.schema.id_lookup import count_rows
from idadmin.stores.memql.schema.tables import Layout, NodeTable, Place
from idadmin.stores.postgres.connection import Transaction
from idadmin.stores.postgres.queries import Queries, compose, joined

query = Queries(__file__, "stored.sql")

_LATEST_POSSIBLE = query("latest_possible")
_IS_IMPOSSIBLE = query("is_impossible", latest_possible=_LATEST_POSSIBLE)
_IS_ENDLESS = query("is_endless")
# They say where, when and by whom a version was written, so it is no conflict that they differ.
_BOOKKEEPING = frozenset({"id", "createdAt", "createdBy", "concept", "partition", "provenance"})


class State(NamedTuple):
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

    @property
    def is_heartbeat(self) -> bool:
        return self.written > self.last_version


class Trail(NamedTuple):
    """It reads an id's whole history, so it is read only where something is wrong. An unused id has one too."""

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
    impossible: datetime | None  # The time of a version that cannot have been written then.
    beat: datetime | None  # The time of its heartbeat, current or not.
    beat_is_impossible: bool
    endless: bool  # Some time is one that Python cannot hold.


@lru_cache(maxsize=16)
def compared_columns(nodes: NodeTable) -> list[str]:
    """What a version holds beside its payload."""
    table = nodes.table
    return [
        name for name in table.written if name not in {*_BOOKKEEPING, "payload"} and not table.columns[name].identity
    ]


@lru_cache(maxsize=16)
def _column_digests(nodes: NodeTable) -> sql.SQL:
    """A schema counts by its `$id`, which marks a tombstone. The rest may be inline or shared, and mean the same."""
    values = {name: compose("{}", sql.Identifier("v", name)) for name in compared_columns(nodes)}
    if "schema" in values:
        values["schema"] = sql.SQL("(v.schema::jsonb -> '$id')")
    return joined(query("column_digest", value=value) for value in values.values())


@lru_cache(maxsize=256)
def newest(place: Place) -> sql.SQL:
    nodes = place.nodes
    sources = {"rows": nodes.rows, "heartbeats": nodes.heartbeat_rows}
    return query("newest", **sources, is_wanted=nodes.is_wanted, concept=place.beside_id)


def read_states(tx: Transaction, place: Place, ids: Collection[str], cap: int | None) -> dict[str, State]:
    if not ids:
        return {}
    nodes = place.nodes
    states = query(
        "states",
        ids=list(ids),
        rows=nodes.rows,
        is_wanted=nodes.is_wanted,
        concept=place.beside_id,
        newest=newest(place),
        type=nodes.column("v", "type"),
        partition=nodes.column("v", "partition"),
        is_space=is_space(place),
        latest_possible=_LATEST_POSSIBLE,
        cap=cap,
    )
    return {row.id: State(*row) for row in tx.rows(states)}


def read_trails(
    tx: Transaction, layout: Layout, place: Place, ids: Collection[str], cap: int | None
) -> dict[str, Trail]:
    if not ids:
        return {}
    nodes = place.nodes
    trails = query(
        "trails",
        ids=list(ids),
        rows=nodes.rows,
        is_wanted=nodes.is_wanted,
        concept=place.concept,
        newest=newest(place),
        partition=nodes.column("r", "partition"),
        compressed=nodes.is_compressed("r"),
        retired=is_library(place) and layout.is_fenced("own", "wanted", "latest.payload"),
        columns=_column_digests(nodes),
        heartbeats=nodes.heartbeat_rows,
        is_impossible=_IS_IMPOSSIBLE,
        is_endless=_IS_ENDLESS,
        cap=cap,
    )
    return {row.id: Trail(*row) for row in tx.rows(trails)}


def read_twins(tx: Transaction, place: Place, ids: Collection[str] | None, cap: int | None = None) -> list[list[str]]:
    """Groups of ids for one thing: those that hold any of `ids`, or all. None in a concept of `cap` rows or more."""
    label = _label(place)
    if label is None or (ids is not None and not ids):
        return []
    shared = {
        "rows": place.nodes.rows,
        "is_wanted": place.nodes.is_wanted,
        "beside_id": place.beside_id,
        "label": label,
        "ids": list(ids) if ids else None,
    }
    gates: list[sql.Composable] = [query("any_labelled", **shared) if ids else sql.SQL("true")]
    if cap:
        gates.insert(0, compose("({}) < {}", count_rows(place, cap), cap))
    worth = joined(gates, " AND ")
    table, concept = place.nodes.table.sql, place.concept
    twins = query("twins", table=table, concept=concept, newest=newest(place), worth_reading=worth, **shared)
    return [row.ids for row in tx.rows(twins)]


def can_have_twins(place: Place) -> bool:
    return _label(place) is not None


def is_space(place: Place) -> bool:
    return entity_of(place.concept) == "space"


def is_library(place: Place) -> bool:
    return place.concept.startswith("v1:library:")


def _label(place: Place) -> sql.SQL | None:
    if is_space(place):
        return query("daily_label")
    is_agent = entity_of(place.concept) == "agent"
    return query("seed_label") if is_agent and "provenance" in place.nodes.table.columns else None
