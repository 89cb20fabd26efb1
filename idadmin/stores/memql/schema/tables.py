"""The tables of a memQL store, as read from the catalog."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from psycopg import sql

from idadmin.stores import NotFound, Unavailable
from idadmin.stores.engine import journal
from idadmin.stores.postgres import Queries, Query, Table, Transaction, catalog, compose, joined, prepared

query = Queries(__file__, "tables.sql")

NODES, SECRETS = "MemoryNodes", "SecretMemoryNodes"
HEARTBEATS = "memory_liveness"
SCHEMAS = "memory_node_schemas"
UPLOADS = "pipeline_artifact_uploads"
QUEUE = "work_run_head_events"
# These refer to nodes in the given column, but only memQL knows what a change would mean.
REPORTED = {"account_assignment_conflict": "row_id", "account_row_moves": "row_id", "account_follow_tasks": "parent_id"}
# These are known to hold bare short ids, in some columns behind a prefix.
_KNOWN_ID_TABLES = "^(pipeline_artifact_uploads$|pipeline_legacy_log_enrollment$|storage_capacity_|file_backup_)"
ID_PREFIXES = {"storage_capacity_totals.scope": "user:"}
_DERIVED = (QUEUE, "work_run_heads")  # memQL updates these by itself.
_NAMES = [NODES, SECRETS, HEARTBEATS, SCHEMAS, UPLOADS, QUEUE, *REPORTED]
_NEEDED = ("id", "createdAt", "createdBy", "concept", "payload")
_TIMESCALE = "timescaledb_information"
_SCHEMAS = [_TIMESCALE, journal.SCHEMA]
_CATALOG_VERSION = query("catalog_version", names=_NAMES, schemas=_SCHEMAS)
FALSE = sql.SQL("false")


@dataclass(frozen=True, eq=False)
class NodeTable:
    table: Table
    index_prefixes: frozenset[str]  # The first two columns of each index, as in `concept,id`.
    heartbeats: Table | None
    is_hypertable: bool
    chunked: bool  # By time, as a hypertable or in PostgreSQL's own range partitions.
    prunes_writes: bool  # A write with time bounds locks only the chunks between them.
    compressed: str | None  # The timestamps that compressed chunks cover, as a multirange.
    period: tuple[str, str] | None = None  # Narrows `rows` and `partition_filter` to the rows between two times.
    is_prefetched: bool = False  # `rows` stands for those that prefetch.sql has read.

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def partitioned(self) -> bool:
        return "partition" in self.table.columns

    @property
    def has_concept_index(self) -> bool:
        return "concept,id" in self.index_prefixes

    def is_indexed_by(self, column: str) -> bool:
        return any(prefix.startswith(f"{column},") for prefix in self.index_prefixes)

    @cached_property
    def sql_args(self) -> dict[str, sql.SQL]:
        """The placeholders that queries on this table share. The table's alias is `t`."""
        table = compose("{}", self.table.sql)
        no_rows = compose("(SELECT * FROM {} WHERE false)", table)
        filters = [compose('t."createdAt" BETWEEN {} AND {}', *self.period)] if self.period else []
        if self.table.key[:1] == ("partition",) and not self.is_indexed_by("id"):
            filters.append(query("any_partition", table=table))
        partition_filter = joined((compose("{} AND ", each) for each in filters), "")
        rows = compose("(SELECT * FROM {} t WHERE {})", table, joined(filters, " AND ")) if filters else table
        return {
            "table": table,
            "rows": sql.SQL("near") if self.is_prefetched else rows,  # For lookups by id.
            "partition_filter": partition_filter,  # Goes before a condition on `t.id` in `table`.
            "no_rows": no_rows,
            "heartbeats": compose("{}", self.heartbeats.sql) if self.heartbeats else no_rows,
            "partition": self.column("partition"),
            "compressed": compose('t."createdAt" <@ {}::tstzmultirange', self.compressed) if self.compressed else FALSE,
            "is_wanted": query("in_chunks" if self.chunked and not self.is_prefetched else "is_wanted"),
        }

    @cached_property
    def prefetched(self) -> "NodeTable":
        return replace(self, is_prefetched=True)

    def in_all_chunks(self, read: sql.Composable, scans: bool = False) -> Query:
        """Wrap a read that has no time bounds. Planning it opens and locks every index of every chunk."""
        return prepared(read, scans) if self.chunked else read

    def column(self, name: str, type: str = "text") -> sql.SQL:
        """Return SQL for a column of `t` that not every layout has, or NULL without it."""
        return sql.SQL(f't."{name}"::{type}' if name in self.table.columns else f"NULL::{type}")


class Place(NamedTuple):
    nodes: NodeTable
    concept: str

    def __str__(self) -> str:
        return f"{self.nodes.name}/{self.concept}"

    @property
    def sql_args(self) -> dict[str, object]:
        """Lookups by id use `unindexed_concept`. Its collation rules out the concept index, with which each would read
        a whole concept that the statistics take for small. Compressed chunks do need that index."""
        unindexed = compose("{}" if self.nodes.compressed else '{} COLLATE "C"', self.concept)
        return {**self.nodes.sql_args, "concept": self.concept, "unindexed_concept": unindexed}


@dataclass(frozen=True)
class Layout:
    schema: str
    nodes: dict[str, NodeTable]
    tables: dict[str, Table]
    readable: frozenset[str]
    journaled: bool
    has_timescale: bool

    @property
    def open(self) -> list[NodeTable]:
        """The node tables to read. The main one is always included, so that a missing privilege is an error."""
        return [nodes for nodes in self.nodes.values() if nodes.name in (NODES, *self.readable)]

    def unread(self, place: str | None = None) -> tuple[str, ...]:
        """Describe the node tables that this login may not read. None matters to a place in another table."""
        closed = [name for name in self.nodes if name not in (NODES, *self.readable)]
        is_elsewhere = (place or "").partition("/")[0] in self.nodes.keys() - closed
        return (
            ()
            if is_elsewhere
            else tuple(f"This login may not read {name}, so its nodes are not shown." for name in closed)
        )

    @property
    def notes(self) -> tuple[str, ...]:
        notes = list(self.unread())
        if self.hides_heartbeats:
            notes.append(f"This login may not read {HEARTBEATS}, so a node may have a newer state than is shown.")
        return tuple(notes)

    @property
    def hides_heartbeats(self) -> bool:
        return HEARTBEATS in self.tables and HEARTBEATS not in self.readable

    def for_reading(self) -> "Layout":
        """Return the layout for pages and audits, which skip unreadable heartbeats and say so. Plans never do."""
        if not self.hides_heartbeats:
            return self
        return replace(self, nodes={name: replace(nodes, heartbeats=None) for name, nodes in self.nodes.items()})

    @property
    def vectors(self) -> list[Table]:
        return [table for name, table in self.tables.items() if name not in _NAMES and "id" in table.columns]

    def place(self, text: str) -> Place:
        name, slash, concept = text.partition("/")
        if not slash or name not in self.nodes:
            raise NotFound(f"This store has no place {text}. A place looks like {NODES}/v1:agents:agent.")
        return Place(self.nodes[name], concept)

    def is_retired(self) -> sql.Composable:
        """Return the condition for a row `t` of a retired library file."""
        uploads = self.tables.get(UPLOADS)
        if uploads is None or not {"file_id", "state"} <= uploads.columns.keys():
            return FALSE
        return query("is_retired", uploads=uploads.sql)


def read_layout(tx: Transaction) -> Layout:
    found = {row.name: row for row in tx.rows(query("tables", names=_NAMES, schemas=_SCHEMAS))}
    if NODES not in found:
        raise Unavailable(f"This database is no node store any more: it has no table named {NODES}.")
    schema, schemas = found[NODES].schema, found[NODES].schemas
    tables = {table.name: table for table in catalog.describe(tx, [(schema, name) for name in found]).values()}
    names = [name for name in (NODES, SECRETS) if name in tables]
    hypertables = {row.name: row for row in tx.rows(_hypertables(schema))} if _TIMESCALE in schemas else {}
    nodes = {}
    for name in names:
        if missing := [column for column in _NEEDED if column not in tables[name].columns]:
            raise Unavailable(f"{tables[name]} is no memQL node table: it lacks {', '.join(missing)}.")
        heartbeats = tables.get(HEARTBEATS) if name == NODES else None
        for table in filter(None, (tables[name], heartbeats)):
            if (payload := table.columns.get("payload")) and payload.type in ("json", "text"):
                raise Unavailable(f"{table}.payload has the type {payload.type}. idadmin needs memQL's jsonb.")
        indexes = frozenset(found[name].index_prefixes)
        hypertable, has_partitions = hypertables.get(name), found[name].has_range_partitions
        nodes[name] = NodeTable(
            tables[name],
            indexes,
            heartbeats,
            is_hypertable=hypertable is not None,
            chunked=has_partitions or hypertable is not None,
            prunes_writes=hypertable.prunes_writes if hypertable else has_partitions,
            compressed=hypertable.compressed if hypertable else None,
        )
    readable = frozenset(name for name in found if found[name].readable)
    return Layout(schema, nodes, tables, readable, journal.SCHEMA in schemas, _TIMESCALE in schemas)


def _hypertables(schema: str) -> sql.SQL:
    return query("hypertables", schema=schema, names=[NODES, SECRETS])


def unread_tables(tx: Transaction, layout: Layout) -> dict[str, str]:
    """Map each other relation that has a node table's name to the reason why it is not read."""
    return {
        f"{row.schema}.{row.name}": (
            f"{row.schema}.{row.name} is not browsed or audited: idadmin reads only the node tables in {layout.schema}"
            f"{'' if row.is_table else ', and this is a view or a foreign table'}."
        )
        for row in tx.rows(query("same_named_relations", names=[NODES, SECRETS], home=layout.schema))
    }


def find_id_tables(tx: Transaction, layout: Layout, everywhere: bool) -> list[Any]:
    """List the tables known to hold short ids, and with `everywhere` also those whose column names suggest it."""
    skipped = [*layout.nodes, HEARTBEATS, *(table.name for table in layout.vectors), *_DERIVED]
    known = {"listed": _KNOWN_ID_TABLES, "prefixed": list(ID_PREFIXES)}
    return tx.rows(query("id_tables", schema=layout.schema, skipped=skipped, everywhere=everywhere, **known))


class CheckedLayout:
    """The layout for repairs, cached only while the catalog proves that nothing has changed."""

    def __init__(self) -> None:
        self._last: tuple[set[object], Layout] | None = None

    def read(self, tx: Transaction) -> Layout:
        last = self._last
        checks: list[Query] = [_CATALOG_VERSION]
        if last and last[1].has_timescale:
            checks.append(prepared(_hypertables(last[1].schema), scans=True))
        version: set[object] = {row for rows in tx.each(*checks) for row in rows}
        if last is None or last[0] != version:
            self._last = last = version, read_layout(tx)
        return last[1]

    def latest(self, tx: Transaction) -> Layout:
        """Return the layout without checking it again."""
        return self._last[1] if self._last else self.read(tx)
