"""The search for references: one pass over every payload, in short ranges and under no lock."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from psycopg import sql

from idadmin.identity.memql.ids import parse, short_id
from idadmin.identity.memql.mentions import BARE, LONGER, WHOLE, Mentions, could_name_another
from idadmin.stores.engine import journal
from idadmin.stores.memql.schema.id_lookup import stored
from idadmin.stores.memql.schema.periods import by_period
from idadmin.stores.memql.schema.ranges import EVERYTHING, split_table
from idadmin.stores.memql.schema.tables import FALSE, NODES, Layout, NodeTable, read_layout
from idadmin.stores.postgres import Database, Queries, Query, Table, Transaction, compose
from idadmin.stores.types import Piece, Reference, References

query = Queries(__file__, "find_references.sql")

AUTHOR = "createdBy"
UNCLEAR, RETIRED, COMPRESSED = "could name another node", "in a retired library file", "in a compressed chunk"
SHARED = "names a node of another concept"
READERS = 2


class ReferencingTable(NamedTuple):
    """A table whose rows can refer to nodes, with the conditions for a row `t` that cannot be changed."""

    table: Table
    nodes: NodeTable | None  # None for the heartbeats.
    is_retired: sql.Composable

    @property
    def sql_args(self) -> dict[str, object]:
        shared = self.nodes.sql_args if self.nodes else {"partition_filter": sql.SQL(""), "compressed": FALSE}
        conditions = {name: shared[name] for name in ("partition_filter", "compressed")}
        return {**conditions, "table": self.table.sql, "is_retired": self.is_retired}

    def in_all_chunks(self, read: sql.Composable) -> Query:
        return self.nodes.in_all_chunks(read) if self.nodes else read

    def during(self, times: Iterable[datetime], build: Callable[["ReferencingTable"], sql.Composable]) -> Query:
        """Build a statement for each period of these times. It sees only the rows of that period."""
        if self.nodes is None:
            return build(self)
        return by_period(self.nodes, times, lambda nodes: build(self._replace(nodes=nodes)))


def referencing_tables(layout: Layout) -> dict[str, ReferencingTable]:
    found = {}
    for name, nodes in layout.nodes.items():
        found[name] = ReferencingTable(nodes.table, nodes, layout.is_retired() if name == NODES else FALSE)
        if nodes.heartbeats:
            found[nodes.heartbeats.name] = ReferencingTable(nodes.heartbeats, None, FALSE)
    return found


def obstacle(row: Any) -> str:
    """Return why a whole match in this row cannot be rewritten, or an empty string."""
    return RETIRED if row.is_retired else COMPRESSED if row.compressed else ""


def reference(old: str, table: str, row: Any, how: str, obstacle: str) -> Reference:
    return Reference(old, table, row.id, row.at.isoformat(), f"{how}, {obstacle}" if obstacle else how, not obstacle)


def is_dangling(found: Reference, concept: str, new: str) -> bool:
    """Whether a mention that is not rewritten stops naming the node when its id becomes `new`."""
    if found.how == LONGER or found.how.endswith(SHARED):
        return False
    if found.how == BARE or ":" not in found.old:
        return short_id(concept, found.old) not in (new, short_id(concept, new))
    return True


def sort_mentions(found: Sequence[Reference], concept: str, new: str) -> References:
    """Sort the mentions that are not rewritten into the dangling and the harmless ones."""
    dangling = dict.fromkeys(each for each in found if is_dangling(each, concept, new))
    return References(dangling=tuple(dangling), harmless=tuple(each for each in found if each not in dangling))


def find_references(database: Database, old_ids: Collection[str], since: datetime | None) -> Iterator[Piece[Reference]]:
    if not old_ids:
        return
    search = database.read_piece(lambda tx: _ReferenceSearch(tx, old_ids, since))
    with ThreadPoolExecutor(READERS) as pool:
        for start in range(0, len(search.ranges), READERS):
            reads = [partial(search.read, *row_range) for row_range in search.ranges[start : start + READERS]]
            for number, found in enumerate(pool.map(database.read_piece, reads), start + 1):
                yield Piece(found, number / len(search.ranges))


def _ranges(tx: Transaction, nodes: NodeTable, since: datetime | None) -> list[sql.Composable]:
    if since is None:
        return split_table(tx, nodes, payloads=True)
    recent = compose('"createdAt" >= {}', since)
    if nodes.chunked or nodes.is_indexed_by("createdAt"):
        return [recent]
    return [compose("{} AND {}", row_range, recent) for row_range in split_table(tx, nodes, payloads=False)]


class _ReferenceSearch:
    def __init__(self, tx: Transaction, old_ids: Collection[str], since: datetime | None) -> None:
        layout = read_layout(tx)
        self.ranges = [
            (referrer, row_range)
            for name, referrer in referencing_tables(layout).items()
            for row_range in (_ranges(tx, layout.nodes[name], since) if name in layout.nodes else [EVERYTHING])
        ]
        concepts: dict[str, list[str]] = {id: [] for id in old_ids}
        for row in chain(*tx.each(*(stored(nodes, concepts, None) for nodes in layout.nodes.values()))):
            concepts[row.id].append(row.concept)
        # Once an id is repaired, only the journal knows its concept.
        entries = journal.entries(tx, addresses=old_ids) if layout.journaled else []
        repairs = [entry for entry in entries if entry.is_repair and not entry.undone]
        past = {id: entry.place.partition("/")[2] for entry in repairs for id in entry.old_ids}
        self._concepts = {id: next(iter(concepts[id]), past.get(id) or parse(id).concept or "") for id in old_ids}
        self._shared = {id for id in old_ids if len({*concepts[id], past.get(id, self._concepts[id])}) > 1}
        self._unclear = {id for id, concept in self._concepts.items() if could_name_another(concept, id)}
        self._mentions = Mentions(self._concepts)
        word_prefixes = self._mentions.word_prefixes
        self._filter = {
            "ids": compose("{}", [id for id in old_ids if id]),
            "word_prefixes": compose("{}", list(word_prefixes)),
            "widths": sorted({len(prefix) for prefix in word_prefixes}),
            "patterns": self._mentions.patterns,
        }

    def read(self, referrer: ReferencingTable, row_range: sql.Composable, tx: Transaction) -> list[Reference]:
        rows = tx.rows(query("candidates", **referrer.sql_args, row_range=row_range, **self._filter))
        return [found for row in rows for found in self._in_row(referrer.table.name, row)]

    def _in_row(self, table: str, row: Any) -> Iterator[Reference]:
        mentions = self._mentions.in_json(row.text or "")
        if row.author and row.author in self._concepts:
            mentions.append((row.author, AUTHOR))
        for old, how in mentions:
            if old in self._shared and how != LONGER:
                yield reference(old, table, row, how, SHARED)
            elif how in (WHOLE, AUTHOR):
                yield reference(old, table, row, how, UNCLEAR if old in self._unclear else obstacle(row))
            else:
                yield Reference(old, table, row.id, row.at.isoformat(), how, exact=False)
