"""Which tables a mesh has, and how they belong together."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from psycopg import sql

from idadmin.identity.mesh import HISTORY_TABLE, MIRROR_SCHEMA, NODE_TABLE, NODE_TABLES, schema_of
from idadmin.stores.errors import NotFound
from idadmin.stores.mesh.schema.reader import Asks
from idadmin.stores.postgres.queries import Queries, compose, joined

query = Queries(__file__, "tables.sql")

SHARED_SCHEMA = "public"  # A small install keeps every partition here.
VERSIONS_SUFFIX = "_versions"
# What a node says, as opposed to where it is and when it was written. History copies these.
PAYLOAD = (
    *("name", "node_type", "description", "category", "icon", "display_order"),
    *("state", "content", "desired_id", "main_node"),
)
# Where a row is, and when and by whom it was written.
BOOKKEEPING = (
    *("namespace", "id", "path", "version"),
    *("last_modified", "last_modified_by", "changed_by", "created_date", "created_by"),
)
NO_TABLES = {"v": "a view", "m": "a materialized view", "f": "a foreign table"}
STAND_INS: dict[str, sql.Composable] = {
    "path": query("path"),
    "name": sql.SQL("NULL::text"),
    "node_type": sql.SQL("NULL::text"),
    "version": sql.SQL("0::bigint"),
    "last_modified": sql.SQL("NULL::timestamptz"),
    "content": sql.SQL("NULL::jsonb"),
}
KNOWN_COLUMNS = sorted({"namespace", "id", *PAYLOAD, *STAND_INS, "last_modified_by", "changed_by", "created_date"})
ROWS_PER_PAGE = 20


@dataclass(frozen=True)
class Relation:
    """A node table or a history table, as far as reading needs to know it."""

    schema: str
    name: str
    columns: frozenset[str] = field(compare=False)
    byte_ordered: bool = field(default=False, compare=False)  # An index has its paths in the order of their bytes.
    case_folded: bool = field(default=False, compare=False)  # An index has its paths in lower case.
    readable: bool = field(default=True, compare=False)
    rows: int = field(default=1, compare=False)  # An estimate, but 0 only if there is certainly none.
    kind: str = field(default="r", compare=False)  # Its relkind.

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}"

    @property
    def is_history(self) -> bool:
        return self.name == HISTORY_TABLE

    @property
    def flaw(self) -> str:
        """Why idadmin cannot work with it. Empty if it can."""
        if self.kind in NO_TABLES:
            return f"{self} is {NO_TABLES[self.kind]}, and idadmin reads only ordinary and partitioned tables."
        lacking = [name for name in ("namespace", "id") if name not in self.columns]
        return f"{self} has no column {' or '.join(lacking)}, so its rows have no key." if lacking else ""

    @cached_property
    def source(self) -> sql.Composable:
        """The table for a FROM clause, with a stand-in for each basic column that it lacks."""
        table: sql.Composable = sql.Identifier(self.schema, self.name)
        if lacking := [name for name in STAND_INS if name not in self.columns]:
            padding = [compose("{} AS {}", STAND_INS[name], sql.Identifier(name)) for name in lacking]
            table = compose("(SELECT *, {} FROM {})", joined(padding), table)
        return table

    @property
    def author(self) -> sql.SQL:
        return self._column("changed_by" if self.is_history else "last_modified_by", "text")

    @property
    def created(self) -> sql.SQL:
        return self._column("created_date", "timestamptz")

    @cached_property
    def collated(self) -> sql.SQL:
        return query("collated", table=sql.Identifier(self.schema, self.name))

    def ceiling(self, prefix: str | sql.Composable) -> sql.SQL:
        """The end of an index range that holds all texts with this prefix, and in a linguistic collation others too."""
        return query("ceiling", prefix=prefix, collated=self.collated)

    def _column(self, name: str, type_: str) -> sql.SQL:
        return sql.SQL(f"t.{name}" if name in self.columns else f"NULL::{type_}")


@dataclass(frozen=True)
class Place:
    """A node table, and the tables that may hold its history: the one beside it first."""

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

    def mirrors(self, path: str) -> bool:
        """Whether a row at this path is a copy of another partition's."""
        return self.is_mirror and schema_of(path) != MIRROR_SCHEMA


class Layout:
    """The places of some or all partitions. A partition is a schema with a mesh_nodes table."""

    def __init__(self, relations: Iterable[Relation]) -> None:
        self.inventory = {(each.schema, each.name): each for each in relations}
        self.relations = {name: each for name, each in self.inventory.items() if not each.flaw}
        self.partitions: dict[str, dict[str, Place]] = {}
        self._owners: dict[Relation, Place] = {}
        for schema in sorted(schema for schema, name in self.relations if name == NODE_TABLE):
            homes = [schema]
            if (schema + VERSIONS_SUFFIX, NODE_TABLE) not in self.relations:
                homes.append(schema + VERSIONS_SUFFIX)
            histories = tuple(self._existing((home, HISTORY_TABLE) for home in homes))
            tables = self._existing((schema, name) for name in NODE_TABLES)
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
        """The places that cannot be checked in full because of a table that is left out, and why."""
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
        """The place of a node table, or the one whose trigger feeds a history table."""
        return self._owners[table]

    def _existing(self, names: Iterable[tuple[str, str]]) -> list[Relation]:
        return [self.relations[name] for name in names if name in self.relations]


def read_layout(ask: Asks, schemas: Collection[str | None] | None = None) -> Layout:
    """The layout of these partitions, or of all."""
    wanted = True if schemas is None else query("in_schemas", schemas=with_versions(schemas))
    [rows] = ask.each(query("inventory", columns=KNOWN_COLUMNS, names=[*NODE_TABLES, HISTORY_TABLE], wanted=wanted))
    columns = {names: frozenset((names or "").split()) for names in {row.columns for row in rows}}
    return Layout(
        Relation(
            row.schema,
            row.name,
            columns[row.columns],
            row.byte_ordered,
            row.case_folded,
            bool(row.readable),
            (row.tuples or row.pages * ROWS_PER_PAGE) if row.pages else 0,
            row.kind,
        )
        for row in rows
    )


def history_views(schema: str) -> sql.SQL:
    """Selects what stands in the place of a partition's history without being a table."""
    return query("no_tables", schemas=with_versions([schema]), names=[HISTORY_TABLE])


def with_versions(schemas: Collection[str | None]) -> list[str]:
    """These schemas, and those that may hold their history."""
    return sorted({name for schema in schemas if schema for name in (schema, schema + VERSIONS_SUFFIX)})


def split_place(name: str) -> tuple[str, str]:
    """A schema's name may hold dots; a node table's does not."""
    schema, _, table = name.rpartition(".")
    return schema, table


def payload(alias: str, *tables: Relation) -> sql.SQL:
    """The text of the payload columns that these tables share, in which 1.10 differs from 1.1."""
    shared = [f"{alias}.{name}" for name in PAYLOAD if all(name in table.columns for table in tables)]
    return sql.SQL(f"ROW({', '.join(shared)})::text")
