"""The node and history tables of a mesh, and the places that they form."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from psycopg import sql

from idadmin.identity.mesh import HISTORY_TABLE, MIRROR_SCHEMA, NODE_TABLE, NODE_TABLES, schema_of
from idadmin.stores import NotFound
from idadmin.stores.mesh.schema.reader import QueryRunner
from idadmin.stores.postgres import Queries, compose, joined

query = Queries(__file__, "tables.sql")

SHARED_SCHEMA = "public"  # A small install keeps every partition here.
VERSIONS_SUFFIX = "_versions"
DELETED_STATE = 4
# The columns that history copies, apart from the key, version, time and author.
PAYLOAD = (
    *("name", "node_type", "description", "category", "icon", "display_order"),
    *("state", "content", "desired_id", "main_node"),
)
# The columns that hold a row's key, version, times and authors.
BOOKKEEPING = (
    *("namespace", "id", "path", "version"),
    *("last_modified", "last_modified_by", "changed_by", "created_date", "created_by"),
)
UNSUPPORTED_KINDS = {"v": "a view", "m": "a materialized view", "f": "a foreign table"}
FALLBACKS = {
    "path": "CASE WHEN namespace = '' THEN id ELSE namespace || '/' || id END",
    "name": "NULL::text",
    "node_type": "NULL::text",
    "version": "0::bigint",
    "last_modified": "NULL::timestamptz",
    "content": "NULL::jsonb",
}
KNOWN_COLUMNS = sorted({"namespace", "id", *PAYLOAD, *FALLBACKS, "last_modified_by", "changed_by", "created_date"})


@dataclass(frozen=True)
class Relation:
    """A node table or history table, with the catalog facts that reads need."""

    schema: str
    name: str
    columns: frozenset[str] = field(compare=False)
    byte_ordered: bool = field(default=False, compare=False)  # Has a text_pattern_ops index on path.
    case_folded: bool = field(default=False, compare=False)  # Has an index on lower(path).
    readable: bool = field(default=True, compare=False)
    rows: int = field(default=1, compare=False)  # An estimate, but 0 only if there is certainly none.
    kind: str = field(default="r", compare=False)  # pg_class.relkind

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}"

    @property
    def is_history(self) -> bool:
        return self.name == HISTORY_TABLE

    @property
    def flaw(self) -> str:
        """Say why idadmin cannot use this table. Empty if it can."""
        if self.kind in UNSUPPORTED_KINDS:
            return f"{self} is {UNSUPPORTED_KINDS[self.kind]}, and idadmin reads only ordinary and partitioned tables."
        missing = [name for name in ("namespace", "id") if name not in self.columns]
        return f"{self} has no column {' or '.join(missing)}, so its rows have no key." if missing else ""

    @cached_property
    def source(self) -> sql.Composable:
        """The table for a FROM clause, with a fallback expression for each basic column that it lacks."""
        missing = [sql.SQL(f'{value} AS "{name}"') for name, value in FALLBACKS.items() if name not in self.columns]
        return compose("(SELECT *, {} FROM {})", joined(missing), self.identifier) if missing else self.identifier

    @property
    def identifier(self) -> sql.Identifier:
        return sql.Identifier(self.schema, self.name)

    @property
    def author(self) -> sql.SQL:
        column = "changed_by" if self.is_history else "last_modified_by"
        return sql.SQL(f"t.{column}" if column in self.columns else "NULL::text")

    @property
    def created(self) -> sql.SQL:
        return sql.SQL("t.created_date" if "created_date" in self.columns else "NULL::timestamptz")

    @property
    def is_deleted(self) -> sql.SQL:
        """The condition for a row `t` in the deleted state, never NULL. A node with only history is deleted too."""
        return compose(
            "coalesce(t.state::text = {}, false)" if "state" in self.columns else "false", str(DELETED_STATE)
        )

    @cached_property
    def collated(self) -> sql.SQL:
        """A NULL that gives an expression the collation of this table's keys, which may not be the database's."""
        return compose("(NULL::{}).namespace", self.identifier)

    def ceiling(self, prefix: str | sql.Composable) -> sql.SQL:
        """Return an upper bound for all texts with this prefix. A linguistic collation puts others in range too."""
        return query("ceiling", prefix=prefix, collated=self.collated)


@dataclass(frozen=True)
class Place:
    """A node table and its history tables, the one in the same schema first."""

    table: Relation
    histories: tuple[Relation, ...]

    def __str__(self) -> str:
        return str(self.table)

    @property
    def schema(self) -> str:
        return self.table.schema

    @property
    def is_satellite(self) -> bool:
        return self.table.name != NODE_TABLE

    @property
    def is_mirror(self) -> bool:
        return self.schema == MIRROR_SCHEMA and not self.is_satellite

    def readable_part(self) -> "Place":
        return replace(self, histories=tuple(table for table in self.histories if table.readable))

    def mirrors(self, path: str) -> bool:
        """Tell whether a row at this path is a copy of another partition's row."""
        return self.is_mirror and schema_of(path) != MIRROR_SCHEMA


class Layout:
    """The places of some or all partitions. A partition is a schema with a mesh_nodes table."""

    def __init__(self, relations: Iterable[Relation]) -> None:
        self.inventory = {(each.schema, each.name): each for each in relations}
        self.relations = {name: each for name, each in self.inventory.items() if not each.flaw}
        self.partitions: dict[str, dict[str, Place]] = {}
        self._owners: dict[Relation, Place] = {}
        for schema in sorted(schema for schema, name in self.relations if name == NODE_TABLE):
            schemas = [schema]
            if (schema + VERSIONS_SUFFIX, NODE_TABLE) not in self.relations:
                schemas.append(schema + VERSIONS_SUFFIX)
            histories = tuple(filter(None, (self.relations.get((name, HISTORY_TABLE)) for name in schemas)))
            tables = filter(None, (self.relations.get((schema, name)) for name in NODE_TABLES))
            places = self.partitions[schema] = {table.name: Place(table, histories) for table in tables}
            self._owners |= {place.table: place for place in places.values()}
            self._owners |= dict.fromkeys(histories, places[NODE_TABLE])

    @property
    def places(self) -> list[Place]:
        return [place for partition in self.partitions.values() for place in partition.values()]

    @property
    def tables(self) -> list[Relation]:
        """The node and history tables, partition by partition."""
        return list(self._owners)

    @cached_property
    def flaws(self) -> list[tuple[str, str]]:
        """The (place, reason) pairs of places that an unusable table keeps from being checked in full."""
        flaws = []
        for (schema, name), relation in sorted(self.inventory.items()):
            if relation.is_history and (schema, NODE_TABLE) not in self.inventory:
                schema = schema.removesuffix(VERSIONS_SUFFIX)
            if relation.flaw and (schema, NODE_TABLE) in self.inventory:
                flaws.append((f"{schema}.{NODE_TABLE if relation.is_history else name}", relation.flaw))
        return flaws

    def flaw_of(self, place: str) -> str:
        return " ".join(flaw for name, flaw in self.flaws if name == place)

    def find(self, schema: str | None, table: str = NODE_TABLE) -> Place | None:
        return self.partitions.get(schema or "", {}).get(table)

    def place(self, name: str) -> Place:
        if place := self.find(*split_place(name)):
            return place
        raise NotFound(self.flaw_of(name) or f"The store has no node table {name}.")

    def owner(self, table: Relation) -> Place:
        """Return the place of a node table, or the place whose trigger writes a history table."""
        return self._owners[table]

    def extended(self, relations: Iterable[Relation]) -> "Layout":
        return Layout([*self.inventory.values(), *relations])


def read_layout(db: QueryRunner, schemas: Collection[str | None] | None = None) -> Layout:
    """Read the layout of these partitions, or of all."""
    wanted = None if schemas is None else with_versions(schemas)
    [rows] = db.each(query("inventory", columns=KNOWN_COLUMNS, names=[*NODE_TABLES, HISTORY_TABLE], schemas=wanted))
    columns = {names: frozenset((names or "").split()) for names in {row.columns for row in rows}}
    return Layout(Relation(**row._asdict() | {"columns": columns[row.columns]}) for row in rows)


def history_views(schema: str) -> sql.SQL:
    """Select the views and foreign tables that have the name of a partition's history table."""
    return query("history_views", schemas=with_versions([schema]), name=HISTORY_TABLE)


def with_versions(schemas: Collection[str | None]) -> list[str]:
    """Return these schemas and the `_versions` schema of each."""
    return sorted({name for schema in schemas if schema for name in (schema, schema + VERSIONS_SUFFIX)})


def split_place(name: str) -> tuple[str, str]:
    """Split at the last dot: a schema's name may hold dots, a node table's does not."""
    schema, _, table = name.rpartition(".")
    return schema, table


def payload(alias: str, *tables: Relation, without: str = "") -> sql.SQL:
    """Return SQL for the payload columns that these tables share, as text, so that 1.10 differs from 1.1."""
    names = [name for name in PAYLOAD if name != without]
    shared = [f"{alias}.{name}" for name in names if all(name in table.columns for table in tables)]
    return sql.SQL(f"ROW({', '.join(shared)})::text")


def keyed(keys: Iterable[Sequence[object]]) -> sql.Composable:
    """Return the condition for these keys of `t`, all with or all without a version."""
    if not (rows := list(keys)):
        return sql.SQL("false")
    columns = sql.SQL("t.namespace, t.id" if len(rows[0]) == 2 else "t.namespace, t.id, t.version")
    # VALUES makes it a join by key, where a plain list would be one long OR.
    return compose("({}) IN (VALUES {})", columns, joined(compose("({})", joined(key)) for key in rows))


def exists_in(tables: Iterable[Relation], condition: str, *values: object) -> sql.SQL:
    """Return SQL that tells whether any of these tables has a row `o` that meets the condition."""
    where = compose(condition, *values)
    return any_of(compose("EXISTS (SELECT FROM {} o WHERE {} OFFSET 0)", table.source, where) for table in tables)


def any_of(conditions: Iterable[sql.Composable]) -> sql.SQL:
    return joined(list(conditions) or [False], " OR ")
