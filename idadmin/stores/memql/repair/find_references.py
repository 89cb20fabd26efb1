"""The search for references: one pass over every payload, in short pieces and under no lock."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from psycopg import sql

from idadmin.identity.memql.ids import parse, short_id
from idadmin.identity.memql.mentions import BARE, LONGER, WHOLE, Mentions, could_name_another
from idadmin.stores.engine import journal
from idadmin.stores.memql.schema.id_lookup import stored
from idadmin.stores.memql.schema.ranges import EVERYTHING, cut
from idadmin.stores.memql.schema.tables import FALSE, NODES, Layout, NodeTable, read_layout
from idadmin.stores.postgres.catalog import Table
from idadmin.stores.postgres.connection import Database, Transaction
from idadmin.stores.postgres.queries import Queries, compose
from idadmin.stores.types.faults import Piece
from idadmin.stores.types.plans import Reference

query = Queries(__file__, "find_references.sql")

AUTHOR = "createdBy"
UNCLEAR, FENCED, COMPRESSED = "could name another node", "in a retired library file", "in a compressed chunk"
SHARED = "names a node of another concept"
READERS = 2


class Holder(NamedTuple):
    """A table whose rows can name nodes, with the conditions for a row `t` that cannot be changed."""

    table: Table
    reach: sql.Composable
    fenced: sql.Composable
    compressed: sql.Composable


def holders(layout: Layout) -> dict[str, Holder]:
    found = {}
    for name, nodes in layout.nodes.items():
        fenced = layout.is_fenced("t.concept", "t.id", "t.payload") if name == NODES else FALSE
        found[name] = Holder(nodes.table, nodes.reach, fenced, nodes.is_compressed("t"))
        if nodes.heartbeats:
            found[nodes.heartbeats.name] = Holder(nodes.heartbeats, sql.SQL(""), FALSE, FALSE)
    return found


def obstacle(row: Any) -> str:
    """Why a whole match in this row is left alone. Empty if it is rewritten."""
    return FENCED if row.fenced else COMPRESSED if row.compressed else ""


def reference(old: str, table: str, row: Any, how: str, obstacle: str) -> Reference:
    return Reference(old, table, row.id, row.at.isoformat(), f"{how}, {obstacle}" if obstacle else how, not obstacle)


def is_dangling(found: Reference, concept: str, new: str) -> bool:
    """Whether a mention that is not rewritten stops naming the node when its id becomes `new`."""
    if found.how == LONGER or found.how.endswith(SHARED):
        return False
    if found.how == BARE or ":" not in found.old:
        return short_id(concept, found.old) not in (new, short_id(concept, new))
    return True


def sort_mentions(
    found: Sequence[Reference], concept: str, new: str
) -> tuple[tuple[Reference, ...], tuple[Reference, ...]]:
    """Return the mentions that dangle, and the harmless ones."""
    dangling = dict.fromkeys(each for each in found if is_dangling(each, concept, new))
    return tuple(dangling), tuple(each for each in found if each not in dangling)


def find_references(database: Database, sought: Collection[str], since: datetime | None) -> Iterator[Piece[Reference]]:
    if not sought:
        return
    search = database.read_piece(lambda tx: _Search(tx, sought, since))
    with ThreadPoolExecutor(READERS) as pool:
        for start in range(0, len(search.pieces), READERS):
            reads = [partial(search.read, *piece) for piece in search.pieces[start : start + READERS]]
            for number, found in enumerate(pool.map(database.read_piece, reads), start + 1):
                yield Piece(found, number / len(search.pieces))


def _pieces(tx: Transaction, nodes: NodeTable, since: datetime | None) -> list[sql.Composable]:
    if since is None:
        return cut(tx, nodes, payloads=True)
    recent = compose('"createdAt" >= {}', since)
    if nodes.chunked or nodes.is_indexed_by("createdAt"):
        return [recent]
    return [compose("{} AND {}", piece, recent) for piece in cut(tx, nodes, payloads=False)]


class _Search:
    def __init__(self, tx: Transaction, sought: Collection[str], since: datetime | None) -> None:
        layout = read_layout(tx)
        self.pieces = [
            (holder, piece)
            for name, holder in holders(layout).items()
            for piece in (_pieces(tx, layout.nodes[name], since) if name in layout.nodes else [EVERYTHING])
        ]
        homes: dict[str, list[str]] = defaultdict(list)
        for rows in tx.each(*(stored(nodes, set(sought), None) for nodes in layout.nodes.values())):
            for row in rows:
                homes[row.id].append(row.concept)
        # Once an id is repaired, only the journal knows its concept.
        entries = journal.entries(tx, addresses=sought) if layout.journaled else []
        repairs = [entry for entry in entries if entry.is_repair and not entry.undone]
        past = {id: entry.place.partition("/")[2] for entry in repairs for id in entry.old_ids}
        self._concepts = {id: homes[id][0] if homes[id] else past.get(id) or parse(id).concept or "" for id in sought}
        self._shared = {id for id in sought if len({*homes[id], past.get(id, self._concepts[id])}) > 1}
        self._unclear = {id for id, concept in self._concepts.items() if could_name_another(concept, id)}
        self._mentions = Mentions(self._concepts)
        leads = self._mentions.leads
        self._filter = {
            "ids": compose("{}", [id for id in sought if id]),
            "leads": compose("{}", list(leads)),
            "widths": sorted({len(lead) for lead in leads}),
            "patterns": self._mentions.patterns,
        }

    def read(self, holder: Holder, piece: sql.Composable, tx: Transaction) -> list[Reference]:
        conditions = {"piece": piece, "fenced": holder.fenced, "compressed": holder.compressed}
        rows = tx.rows(query("candidates", table=holder.table.sql, **conditions, **self._filter))
        return [found for row in rows for found in self._in_row(holder.table.name, row)]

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
