"""The SQL of a query on one table of a mesh, for a range of its paths."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from psycopg import sql

from idadmin.identity.mesh import HISTORY_TABLE, MIRROR_SCHEMA, NODE_TABLE, NODE_TABLES, prefix_of
from idadmin.stores.mesh.schema.tables import Layout, Place, Relation, exists_in
from idadmin.stores.postgres import Queries, compose, joined
from idadmin.stores.postgres.conditions import (
    all_of,
    contains,
    content_conditions,
    count_writes,
    same_text,
    version_fits,
)
from idadmin.stores.types import NodeQuery

query = Queries(__file__, "statements.sql")

ORDER = (*NODE_TABLES, HISTORY_TABLE)  # Of a partition's sources.
PATH, TYPE, WRITTEN = sql.SQL("t.path"), sql.SQL("t.node_type::text"), sql.SQL("t.last_modified")


@dataclass(frozen=True)
class Source:
    """Where nodes come from: a node table, or else a partition's history, for the nodes that have no row any more."""

    place: Place
    is_history: bool = False
    node_tables: tuple[Relation, ...] = ()  # Of the partition, for its history.

    def __str__(self) -> str:
        return " and ".join(map(str, self.tables))

    @property
    def tables(self) -> tuple[Relation, ...]:
        return self.place.histories if self.is_history else (self.place.table,)

    @property
    def rank(self) -> tuple[str, int]:
        return self.place.schema, ORDER.index(self.tables[0].name)

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables)

    @property
    def sql(self) -> sql.Composable:
        if not self.is_history:
            return self.place.table.source
        each = (query("history", table=one.source, author=one.author, schema=one.schema) for one in self.tables)
        return compose("({})", joined(each, " UNION ALL "))


def sources_of(layout: Layout, schema: str, deleted: bool) -> list[Source]:
    """List a partition's sources in their order, but for the empty ones."""
    places = layout.partitions.get(schema, {})
    found = [Source(place) for place in places.values()]
    if deleted and places:
        found.append(Source(places[NODE_TABLE], True, tuple(each.tables[0] for each in found if each.rows)))
    return [source for source in found if source.rows]


@dataclass(frozen=True)
class Statements:
    wanted: NodeQuery
    source: Source
    faulty_rows: Callable[..., sql.SQL] | None = None  # The audit's filter, for `is:faulty`.

    def rows(self, after: str | None = None, up_to: str | None = None) -> sql.SQL:
        source, paths = self.source, self._paths(after, up_to)
        conditions = all_of([*self._conditions(paths), *([] if source.is_history else paths)])
        if not source.is_history:
            table = source.place.table
            return query("rows", source=table.source, author=table.author, history="", conditions=conditions)
        has_no_row = all_of(query("has_no_row", table=table.source) for table in source.node_tables)
        last = query("last_versions", history=source.sql, paths=all_of(paths), has_no_row=has_no_row)
        columns = {"author": sql.SQL("t.changed_by"), "history": sql.SQL("t.history")}
        return query("rows", source=last, conditions=conditions, **columns)

    def first_rows(self, limit: int, after: str | None = None, up_to: str | None = None) -> sql.SQL:
        return query("first_rows", rows=self.rows(after, up_to), limit=limit)

    def edge(self, after: str | None, rows: int) -> sql.SQL:
        return query("edge", table=self.source.sql, paths=all_of(self._paths(after, None)), rows=rows)

    def _paths(self, after: str | None, up_to: str | None) -> list[sql.SQL]:
        table, bounds = self.source.tables[0], [("t.path > {}", after), ("t.path <= {}", up_to)]
        return [
            *(
                query("under", folder=folder, prefix=prefix_of(folder), ceiling=table.ceiling(prefix_of(folder)))
                for folder in self.wanted.under
            ),
            *(compose(template, bound) for template, bound in bounds if bound is not None),
        ]

    def _conditions(self, paths: list[sql.SQL]) -> Iterator[sql.SQL]:
        wanted, place = self.wanted, self.source.place
        for type_ in wanted.types:  # The index on the type serves only the first form.
            yield compose("lower({}) = lower({})", TYPE, type_) if type_.isascii() else same_text(TYPE, type_)
        for word in wanted.words:
            yield compose("({} OR {})", contains(PATH, word), contains(sql.SQL("t.name::text"), word))
        yield from content_conditions(wanted, sql.SQL("t.content::jsonb"), PATH)
        if not self.source.is_history:
            yield compose("{}" if wanted.deleted else "NOT {}", place.table.is_deleted)
        # The mirror's copies are listed in their own partitions. One that is faulty has no row there.
        if place.is_mirror and (self.source.is_history or not wanted.faulty):
            yield compose("lower(split_part(t.path, '/', 1)) = {}", MIRROR_SCHEMA)
        if wanted.tests_versions:
            yield _path_among(
                query("written_paths", table=table.source, fits=_fits(wanted, table), paths=all_of(paths))
                for table in dict.fromkeys([*self.source.tables, *place.histories])
            )
        if wanted.faulty:
            yield _path_among(self._suspects(all_of(paths)))

    def _suspects(self, paths: sql.SQL) -> Iterator[sql.SQL]:
        """Select the paths that may break a rule. The judge decides."""
        place = self.source.place
        tables = dict.fromkeys([*self.source.tables, *(() if place.is_satellite else place.histories)])
        keys = (query("keys", table=table.source, paths=paths) for table in tables)
        yield query("shared_paths", keys=joined(keys, " UNION ALL "))
        if self.faulty_rows:
            yield compose("({})", self.faulty_rows(after=paths, rows=None))
        if not self.source.is_history:
            fence = sql.SQL("OFFSET 0" if place.table.case_folded else "")
            yield query("twin_paths", table=place.table.source, paths=paths, fence=fence)


def writes(wanted: NodeQuery, place: Place, paths: Collection[str]) -> sql.SQL:
    """Count each version once, though a live row is usually in history too, and two history tables can overlap."""
    tables, same = (*place.histories, place.table), "(o.namespace, o.id, o.version) = (t.namespace, t.id, t.version)"
    # A live row can differ from history's version of the same number.
    versions = (
        query(
            "versions",
            table=table.source,
            author=table.author,
            paths=list(paths),
            fits=_fits(wanted, table),
            elsewhere=exists_in(tables[:at], f"{same} AND o.last_modified IS NOT DISTINCT FROM t.last_modified"),
        )
        for at, table in enumerate(tables)
    )
    return count_writes(joined(versions, " UNION ALL "))


def _fits(wanted: NodeQuery, table: Relation) -> sql.SQL:
    return version_fits(wanted, compose("{}::text", table.author), WRITTEN)


def _path_among(selects: Iterator[sql.SQL]) -> sql.SQL:
    return compose("t.path IN (\n{})", joined(selects, "\nUNION ALL "))
