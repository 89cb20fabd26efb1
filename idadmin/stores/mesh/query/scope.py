"""The tables that a query has to read in a mesh. The catalog is read afresh, since a cached one could hide a table."""

from collections.abc import Iterator
from dataclasses import replace

from idadmin.batching import batched
from idadmin.identity.mesh import NODE_TABLE, prefix_of, schema_of
from idadmin.stores.mesh.browse.search import by_prefix
from idadmin.stores.mesh.query.statements import Source, Statements, query, sources_of
from idadmin.stores.mesh.schema.partitions import PartitionCache, PartitionMap
from idadmin.stores.mesh.schema.reader import Reader
from idadmin.stores.mesh.schema.tables import Layout, read_layout, split_place
from idadmin.stores.postgres import Database
from idadmin.stores.types import NodeQuery
from idadmin.text.phrases import counted, first_few

FIRST_PARTITIONS = 4  # A page may need no more.
PARTITIONS_AT_ONCE = 50
NAMED_PARTITIONS = 5


class Scope:
    def __init__(self, database: Database, reader: Reader, partitions: PartitionCache, wanted: NodeQuery) -> None:
        self._database, self._reader = database, reader
        self._notes: list[str] = []
        self._layout: Layout | None = None
        self._first: dict[str, Source] = {}
        self.wanted = replace(wanted, under=tuple(filter(None, (each.rstrip("/") for each in wanted.under))))
        if self.wanted.under:
            partitions.get(complete=reader.background)
            self._narrow(partitions.covering(reader, [schema_of(self.wanted.under[0])], fresh=True))
        else:
            [rows] = reader.each(query("partitions", name=NODE_TABLE))
            self.schemas = sorted(row.schema for row in rows)

    @property
    def name(self) -> str:
        if not self.wanted.under:
            return counted(len(self.schemas), "partition")
        where = f" (schemas: {first_few(self.schemas, NAMED_PARTITIONS) or 'none can hold it'})"
        return f"{max(self.wanted.under, key=len)}{where}"

    @property
    def unread(self) -> list[str]:
        return [*self._notes, *self._reader.notes.values()]

    def has_earlier(self, source: Source) -> bool:
        return self._first[source.place.schema] != source

    def sources(self, first_schema: str) -> Iterator[Source]:
        schemas = [schema for schema in self.schemas if schema >= first_schema]
        for batch in filter(
            None, [schemas[:FIRST_PARTITIONS], *batched(schemas[FIRST_PARTITIONS:], PARTITIONS_AT_ONCE)]
        ):
            layout = self._layout or read_layout(self._reader, batch)
            self._notes += [flaw for place, flaw in layout.flaws if split_place(place)[0] in batch]
            for schema in batch:
                for source in sources_of(layout, schema, self.wanted.deleted):
                    self._first.setdefault(schema, source)
                    yield from self._readable(source)

    def _readable(self, source: Source) -> Iterator[Source]:
        """Without its history, a table still gives what its live rows show."""
        wanted, place = self.wanted, source.place
        needs_history = source.is_history or wanted.tests_versions or wanted.faulty
        for table in (*source.tables, *source.node_tables, *(place.histories if needs_history else ())):
            if not table.readable:
                self._reader.note_forbidden(table)
        part = replace(source, place=place.readable_part())
        if part.tables and all(table.readable for table in (*part.tables, *part.node_tables)):
            yield part

    def _narrow(self, known: PartitionMap) -> None:
        """Keep to the partitions that may hold the folder."""
        tables = known.tables_for(self.wanted.under[:1])
        self.schemas = sorted({known.layout.owner(table).schema for table in tables})
        self._notes += known.notes
        self._layout = layout = read_layout(self._reader, self.schemas)
        sources = [each for schema in self.schemas for each in sources_of(layout, schema, deleted=True)]
        sources = [source for source in sources if all(table.readable for table in source.tables)]
        self.wanted = replace(self.wanted, under=tuple(self._as_stored(each, sources) for each in self.wanted.under))

    def _as_stored(self, folder: str, sources: list[Source]) -> str:
        """Paths differ by case. So another spelling counts only if nothing is stored under the one that was typed."""
        exact = NodeQuery(under=(folder,))
        probes = {source: Statements(exact, source).edge(None, 1) for source in sources}
        reader = Reader(self._database)
        if any(reader.rows(dict(list(probes.items())[:1])).values()) or any(reader.rows(probes).values()):
            return folder
        tables = [table for source in sources for table in source.tables]
        found = reader.gather({table: [by_prefix(table, folder), by_prefix(table, f"{folder}/")] for table in tables})
        paths = (row.path for results in found.values() for rows in results for row in rows)
        spellings = {path[: len(folder)] for path in paths if f"{path}/".lower().startswith(prefix_of(folder).lower())}
        if reader.notes:
            self._notes += reader.notes.values()
            return folder
        chosen, *others = sorted(map(str, spellings)) or [folder]
        self._notes += [f"{other} was not read. Type it in that case to query it." for other in others]
        return chosen
