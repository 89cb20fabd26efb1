"""The SQL of a query on one node table of memQL. Only the current row of a node has its payload tested."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from psycopg import sql

from idadmin.stores.memql.schema import payloads
from idadmin.stores.memql.schema.tables import NodeTable, Place
from idadmin.stores.postgres import Queries, compose
from idadmin.stores.postgres.conditions import all_of, contains, content_conditions, count_writes, version_fits
from idadmin.stores.types import NodeQuery

query = Queries(__file__, "statements.sql")

ID = sql.SQL("t.id")
RUN_ROWS = 128, 4096  # The shortest and the longest run.
SORTED_RUN_ROWS = 200_000, 200_000  # Without the concept index, each run sorts its concept.
MOST_RUNS = 400


@dataclass(frozen=True)
class Statements:
    wanted: NodeQuery
    nodes: NodeTable

    @property
    def is_walked_by_index(self) -> bool:
        return self.nodes.has_concept_index and not self.nodes.compressed

    def whole(self, concepts: list[str]) -> sql.SQL:
        is_narrowed = self.wanted.under or self.wanted.types
        among = compose("concept = ANY ({}::text[])", concepts) if is_narrowed else True
        newest = query("all_newest", **self.nodes.sql_args, concepts=among)
        return query("whole", current=self._current(newest), conditions=all_of(self._conditions(versions=True)))

    def walk(self, concepts: list[str], start: str, nodes: int, also: Sequence[sql.Composable]) -> sql.SQL:
        by_index = self.is_walked_by_index
        shortest, longest = RUN_ROWS if by_index else SORTED_RUN_ROWS
        onward = query("onward_by_index" if by_index else "onward_by_sorting", concepts=concepts)
        current = self._current(query("run", **self.nodes.sql_args, onward=onward, longest=longest))
        conditions = compose("({})", all_of([*also, *self._conditions(versions=True)]))
        # The number goes as text, which a prepared statement takes as a parameter.
        limits = {"shortest": shortest, "runs": MOST_RUNS if by_index else 2, "nodes": str(nodes)}
        return query("walk", concepts=concepts, start=start, current=current, conditions=conditions, **limits)

    def sweep(self, concepts: list[str], start: str, most_nodes: int, most_versions: int) -> sql.SQL:
        bounds = {"first": concepts[0], "start": start, "most_nodes": most_nodes, "most_versions": most_versions}
        return query("sweep", **self.nodes.sql_args, concepts=concepts, fits=self._fits("v"), **bounds)

    def payloads(self, concept: str, ids: list[str], own_schema: object) -> sql.SQL:
        current = self._current(query("by_id", **Place(self.nodes, concept).sql_args, ids=ids))
        conditions = all_of(self._conditions(versions=False))
        return query("payloads", current=current, conditions=conditions, own_schema=own_schema)

    def writes(self, concepts: list[str], ids: list[str]) -> sql.SQL:
        return count_writes(query("versions", **self.nodes.sql_args, concepts=concepts, ids=ids, fits=self._fits("v")))

    def _current(self, newest: sql.Composable) -> sql.SQL:
        beats = self.nodes.heartbeats
        beat_schema = sql.SQL("beat.schema::jsonb" if beats and "schema" in beats.columns else "NULL::jsonb")
        schemas = {"schema": self.nodes.column("schema", "jsonb"), "beat_schema": beat_schema}
        return query("current", **self.nodes.sql_args, newest=newest, **schemas)

    def _conditions(self, versions: bool) -> Iterator[sql.SQL]:
        wanted = self.wanted
        yield from content_conditions(wanted, payloads.PAYLOAD, ID)
        for word in wanted.words:
            yield compose("({} OR {})", contains(ID, word), contains(payloads.display_name(), word))
        yield compose("{}" if wanted.deleted else "NOT {}", payloads.is_deleted())
        if versions and wanted.tests_versions:
            yield query("was_written", **self.nodes.sql_args, current_fits=self._fits("t"), fits=self._fits("v"))

    def _fits(self, alias: str) -> sql.SQL:
        return version_fits(self.wanted, sql.Identifier(alias, "createdBy"), sql.Identifier(alias, "createdAt"))
