"""Finds concepts and ids through the store's own indexes, and remembers for a moment what is slow to find."""

import re
import time
from collections.abc import Collection
from functools import lru_cache, partial
from typing import NamedTuple

from psycopg import sql

from idadmin.identity.memql.ids import ENGINE_PREFIXES, WHITE_SPACE, entity_of, spellings
from idadmin.identity.memql.spellings import Shape, Speller
from idadmin.stores.memql.schema.cache import Memory
from idadmin.stores.memql.schema.tables import Layout, NodeTable, Place, read_layout
from idadmin.stores.postgres.connection import Transaction
from idadmin.stores.postgres.queries import Queries

query = Queries(__file__, "id_lookup.sql")

IRREGULAR = query("irregular")
SMALL_CONCEPT = 2000  # Rows. Reading the ids of so many takes about a millisecond.
MANY_LOOKUPS = 1200
ROWS_PER_LOOKUP = 30  # Reading so many ids in a row takes about as long as looking one up.
RUN_ROWS = 64
GLANCE_STEPS = 100
COMPRESSED_STEPS = 10
CENSUS_SECONDS = 60
READS_PER_REUSE = 10  # A census is kept for this many times as long as it took, so it is a small part of the work.
_FROM, _AFTER = sql.SQL(">="), sql.SQL(">")
_FOUND, _START, _LAST_OF_RUN = sql.SQL("found"), sql.SQL("start"), sql.SQL("ids[cardinality(ids)]")


class Census(NamedTuple):
    speller: Speller
    complete: bool
    began: float
    took: float

    def serves(self, thorough: bool, seconds: float) -> bool:
        young = time.monotonic() - self.began < max(seconds, READS_PER_REUSE * self.took)
        return seconds > 0 and young and (self.complete or not thorough)


class Spellers(NamedTuple):
    """Together they write an id in every shape that its concept is known to hold."""

    each: tuple[Speller, ...]
    exact: bool  # Every id of the concept was read just now.
    no_rows: bool = False

    def spell(self, canonical: str) -> list[str]:
        return [spelling for speller in self.each for spelling in speller.spell(canonical)]


class Index:
    def __init__(self) -> None:
        self._layout: Memory[Layout] = Memory(5)
        self._concepts: Memory[list[str]] = Memory(30)
        self._censuses: Memory[Census] = Memory(CENSUS_SECONDS)

    def forget(self) -> None:
        for memory in (self._layout, self._concepts, self._censuses):
            memory.forget()

    def layout(self, tx: Transaction) -> Layout:
        """It may be a few seconds old, so it is not for repairs."""
        return self._layout.recall(None, lambda: read_layout(tx).for_reading())

    def concepts(self, tx: Transaction, nodes: NodeTable) -> list[str]:
        skips = nodes.is_indexed_by("concept") and not nodes.compressed

        def read() -> list[str]:
            found = tx.rows(query("skip_concepts" if skips else "distinct_concepts", table=nodes.table.sql))
            return [row.concept for row in found]

        return read() if skips and not nodes.chunked else self._concepts.recall(nodes.name, read)

    def spellers(self, tx: Transaction, place: Place, thorough: bool, reuse_seconds: float) -> Spellers:
        """No rule predicts a tenant's name or a glued id, so the shapes come from the concept's own ids.

        A small concept's ids are read every time. A large one's are read only in part for a page, and that reading
        may be reused; a glance along the index then adds the shapes that are new since.
        """
        census = self._censuses.get(str(place))
        if census is None or not census.serves(thorough, reuse_seconds):
            limit, began = None if thorough else SMALL_CONCEPT, time.monotonic()
            ids = query("irregular_ids", rows=some_rows(place, limit), irregular=IRREGULAR)
            counted, shapes = tx.each(count_rows(place, SMALL_CONCEPT), _shapes(place.concept, ids))
            census = Census(Speller(place.concept, shapes), thorough, began, time.monotonic() - began)
            if counted[0].rows < SMALL_CONCEPT:
                return Spellers((census.speller,), exact=True, no_rows=not counted[0].rows)
            self._censuses.put(str(place), census)
            if thorough:
                return Spellers((census.speller,), exact=True)
        new = glance(tx, place.nodes, place.concept if place.nodes.has_concept_index else None)
        if thorough and place.nodes.is_indexed_by("createdAt"):
            rows = query(
                "recent_rows", table=place.nodes.table.sql, concept=place.beside_id, seconds=2 * CENSUS_SECONDS
            )
            recent = _shapes(place.concept, query("irregular_ids", rows=rows, irregular=IRREGULAR))
            new += [Shape(*row) for row in tx.rows(recent)]
        return Spellers((census.speller, Speller(place.concept, new)), exact=False)


def glance(tx: Transaction, nodes: NodeTable, concept: str | None) -> list[Shape]:
    """The shapes that a few probes show: the outermost ones in a concept or in the table, and the usual inner ones."""
    if concept is None and not nodes.is_indexed_by("id"):
        return []
    return [Shape(*row) for row in tx.rows(_glance(nodes, concept)) if row.head is not None]


@lru_cache(maxsize=256)
def _glance(nodes: NodeTable, concept: str | None) -> sql.SQL:
    ids = query(
        "glance",
        first=_next_id(nodes, concept, _FROM, ""),
        next=_next_id(nodes, concept, _AFTER, query("past_head")),
        at_start=_next_id(nodes, concept, _FROM, _START),
        starts=_inner_heads(concept) if concept else [],
        steps=COMPRESSED_STEPS if nodes.compressed else GLANCE_STEPS,
    )
    return _shapes(concept, ids)


def ids_after(tx: Transaction, place: Place, after: str | None, limit: int) -> list[str]:
    """A concept's next ids, in the store's own order."""
    nodes, beyond = place.nodes, _FROM if after is None else _AFTER
    if nodes.has_concept_index and not nodes.compressed:
        run = partial(query, "run", table=nodes.table.sql, concept=place.concept, rows=max(RUN_ROWS, limit))
        first, next_ = run(beyond=beyond, bound=after or ""), run(beyond=_AFTER, bound=_LAST_OF_RUN)
        page = query("skip_ids", first=first, next=next_, limit=limit)
    else:
        name = "distinct_ids" if nodes.has_concept_index else "sorted_ids"
        page = query(name, table=nodes.table.sql, concept=place.concept, beyond=beyond, after=after or "", limit=limit)
    return [row.id for row in tx.rows(page)]


def ids_starting_with(tx: Transaction, nodes: NodeTable, starts: Collection[str], limit: int) -> list[str]:
    if not nodes.is_indexed_by("id"):
        return []
    first, next_ = _next_id(nodes, None, _FROM, _START), _next_id(nodes, None, _AFTER, _FOUND)
    return [
        row.id for row in tx.rows(query("starting_with", starts=list(starts), first=first, next=next_, limit=limit))
    ]


def worth_looking_up(tx: Transaction, place: Place, ids: Collection[str]) -> Collection[str]:
    """With many tenants, most spellings are not stored, and reading the concept's ids is the quicker way to know."""
    if len(ids) < MANY_LOOKUPS:
        return ids
    limit = len(ids) * ROWS_PER_LOOKUP
    found = tx.rows(query("among_rows", rows=some_rows(place, limit), ids=list(ids)))[0]
    return (found.ids or []) if found.rows < limit else ids


def stored(nodes: NodeTable, ids: Collection[str], cap: int | None) -> sql.SQL:
    """A SELECT of `id` and `concept`."""
    return query("stored", rows=nodes.rows, is_wanted=nodes.is_wanted, ids=list(ids), cap=cap)


def some_rows(place: Place, limit: int | None) -> sql.SQL:
    # Without an order, the planner would hope to meet enough rows at the start of the table.
    order = sql.SQL("ORDER BY id" if limit and place.nodes.has_concept_index else "")
    return query("some_rows", table=place.nodes.table.sql, concept=place.concept, order=order, limit=limit)


def count_rows(place: Place, limit: int | None) -> sql.SQL:
    return query("count_rows", rows=some_rows(place, limit))


def _next_id(nodes: NodeTable, concept: str | None, beyond: sql.SQL, bound: object) -> sql.SQL:
    name = "next_in_table" if concept is None else "next_in_concept"
    return query(name, table=nodes.table.sql, concept=concept, beyond=beyond, bound=bound)


def _shapes(concept: str | None, ids: sql.Composable) -> sql.SQL:
    entity = re.escape(entity_of(concept)) if concept else "[^:]*"
    head = f"^(?:.*(?:{entity}:|v[0-9]+:[^:]*:[^:]*:))?[{WHITE_SPACE}]*"
    return query("shapes", ids=ids, head_pattern=head, space=WHITE_SPACE)


def _inner_heads(concept: str) -> list[str]:
    """The usual heads that sort among the healthy ids, where skipping would pass them."""
    usual = [form for short in ("x", f"{ENGINE_PREFIXES[-1]}x") for form in spellings(short, concept)]
    heads = {form.rpartition(":")[0] + ":" for form in usual if form.startswith(f"{concept}:")}
    return sorted(heads)
