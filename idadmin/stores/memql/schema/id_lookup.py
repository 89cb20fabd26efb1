"""Lookup of concepts and ids through the store's own indexes, with a short cache for the slow reads."""

import re
import time
from collections.abc import Callable, Collection, Mapping
from datetime import UTC, datetime, timedelta
from functools import lru_cache, partial
from typing import Any, Generic, NamedTuple, TypeVar

from psycopg import sql

from idadmin.identity.memql.ids import ENGINE_PREFIXES, WHITE_SPACE, entity_of, spellings
from idadmin.identity.memql.spellings import Affixes, Speller
from idadmin.stores.memql.schema.prefetch import read_by_id
from idadmin.stores.memql.schema.tables import Layout, NodeTable, Place, read_layout
from idadmin.stores.postgres import Queries, Query, Transaction

query = Queries(__file__, "id_lookup.sql")

IRREGULAR = query("irregular")
SMALL_CONCEPT = 2000  # Rows. Reading the ids of so many takes about a millisecond.
MANY_LOOKUPS = 1200
ROWS_PER_LOOKUP = 30  # Reading this many consecutive ids takes about as long as one index lookup.
RUN_ROWS = 64
PROBE_STEPS = 100
COMPRESSED_STEPS = 10
SPELLINGS_SECONDS = 60
READS_PER_REUSE = 10  # Known spellings are cached for this many times as long as they took to read.
OVERLAP = timedelta(minutes=5)  # For late commits, and clocks that differ.
_FROM, _AFTER = sql.SQL(">="), sql.SQL(">")
T = TypeVar("T")


class TtlCache(Generic[T]):
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._values: dict[str, tuple[float, T]] = {}

    def get(self, key: str) -> T | None:
        until, value = self._values.get(key, (0, None))
        return value if time.monotonic() < until else None

    def put(self, key: str, value: T) -> T:
        self._values[key] = (time.monotonic() + self._seconds, value)
        return value

    def get_or_read(self, key: str, read: Callable[[], T]) -> T:
        value = self.get(key)
        return self.put(key, read()) if value is None else value


class KnownSpellings(NamedTuple):
    speller: Speller
    complete: bool
    began: float
    took: float

    def is_usable(self, thorough: bool, seconds: float) -> bool:
        young = time.monotonic() - self.began < max(seconds, READS_PER_REUSE * self.took)
        return seconds > 0 and young and (self.complete or not thorough)


class SpellingSet(NamedTuple):
    """Spells an id in every way that its concept is known to use."""

    each: tuple[Speller, ...]
    exact: bool  # Every id of the concept was read just now.
    no_rows: bool = False

    def spell(self, canonical: str) -> list[str]:
        return [spelling for speller in self.each for spelling in speller.spell(canonical)]


class ConceptSizes(NamedTuple):
    versions: Mapping[str, int]
    counted: bool  # Or else estimated,
    covered: float  # from statistics on this share of the table.


class IdLookup:
    def __init__(self) -> None:
        self.clear_caches()

    def clear_caches(self) -> None:
        self._layout: TtlCache[Layout] = TtlCache(5)
        self._concepts: TtlCache[list[str]] = TtlCache(30)
        self._spellings: TtlCache[KnownSpellings] = TtlCache(SPELLINGS_SECONDS)
        self.marking_schemas: TtlCache[list[str]] = TtlCache(30)  # By place: the schemas that mark a secret.
        self.shared_schemas: TtlCache[dict[str, str]] = TtlCache(30)
        self.sampled_schemas: dict[str, list[str]] = {}  # By place: those of the rows that gave its spellings.
        self._recently_sampled: TtlCache[bool] = TtlCache(30)
        self.sizes: TtlCache[ConceptSizes] = TtlCache(30)

    def layout(self, tx: Transaction) -> Layout:
        """Return the cached layout. Not for repairs, since it may be a few seconds old."""
        return self._layout.get_or_read("", lambda: read_layout(tx).for_reading())

    def concepts(self, tx: Transaction, nodes: NodeTable) -> list[str]:
        read = partial(read_concepts, tx, nodes)
        return read() if _skips_concepts(nodes) and not nodes.chunked else self._concepts.get_or_read(nodes.name, read)

    def spelling_set(
        self, tx: Transaction, place: Place, thorough: bool, reuse_seconds: float, guesses: bool
    ) -> SpellingSet:
        """Read the spellings from the concept's own ids, since no rule predicts a tenant's name or a glued id.

        A small concept is read every time. A large one is cached, and for a page is read only in part. The newest
        rows or a probe of the index then add new spellings. The probe skips those that the caller `guesses`.
        """
        known = self._spellings.get(str(place))
        if known is None or not known.is_usable(thorough, reuse_seconds):
            limit, began = None if thorough else SMALL_CONCEPT, time.monotonic()
            samples, schema = not self._recently_sampled.get(str(place)), place.nodes.column("schema", "jsonb")
            count = query("count_rows", rows=some_rows(place, SMALL_CONCEPT), samples=samples, schema=schema)
            affixes = _irregular_affixes(place, some_rows(place, limit))
            counted, affix_pairs = tx.each(*map(place.nodes.in_all_chunks, (count, affixes)))
            if counted[0].schemas:
                self.sampled_schemas[str(place)] = counted[0].schemas
                self._recently_sampled.put(str(place), True)
            known = KnownSpellings(Speller(place.concept, affix_pairs), thorough, began, time.monotonic() - began)
            if counted[0].rows < SMALL_CONCEPT:
                return SpellingSet((known.speller,), exact=True, no_rows=not counted[0].rows)
            self._spellings.put(str(place), known)
            if thorough:
                return SpellingSet((known.speller,), exact=True)
        if thorough and place.nodes.is_indexed_by("createdAt"):
            since = datetime.now(UTC) - timedelta(seconds=time.monotonic() - known.began) - OVERLAP
            recent = query("recent_rows", **place.sql_args, since=since)
            new = [Affixes(*row) for row in tx.rows(_irregular_affixes(place, recent))]
        else:
            new = probe_spellings(
                tx, place.nodes, place.concept if place.nodes.has_concept_index else None, not guesses
            )
        return SpellingSet((known.speller, Speller(place.concept, new)), exact=False)


def read_concepts(tx: Transaction, nodes: NodeTable) -> list[str]:
    found = query("skip_concepts" if _skips_concepts(nodes) else "distinct_concepts", table=nodes.table.sql)
    return [row.concept for row in tx.rows(nodes.in_all_chunks(found))]


def _skips_concepts(nodes: NodeTable) -> bool:
    return nodes.is_indexed_by("concept") and not nodes.compressed


def probe_spellings(tx: Transaction, nodes: NodeTable, concept: str | None, inner: bool = False) -> list[Affixes]:
    """Probe the id index for the prefixes and suffixes in use. Fast, and may miss rare ones."""
    if concept is None and not nodes.is_indexed_by("id"):
        return []
    return [Affixes(*row) for row in tx.rows(_probe_query(nodes, concept, inner)) if row.head is not None]


@lru_cache(maxsize=256)
def _probe_query(nodes: NodeTable, concept: str | None, inner: bool) -> Query:
    name = "next_in_table" if concept is None else "next_in_concept"
    next_id = partial(query, name, **nodes.sql_args, concept=concept)
    ids = query(
        "probe_ids",
        first_from_bound=next_id(beyond=_FROM),
        first_after_bound=next_id(beyond=_AFTER),
        starts=_inner_prefixes(concept) if concept and inner else [],
        steps=COMPRESSED_STEPS if nodes.compressed else PROBE_STEPS,
    )
    return nodes.in_all_chunks(_affixes(concept, ids))


def ids_after(tx: Transaction, place: Place, after: str | None, limit: int) -> list[str]:
    """Return a concept's next ids, in the store's collation order."""
    by_index = "distinct_ids" if place.nodes.compressed else "skip_ids"
    name = by_index if place.nodes.has_concept_index else "sorted_ids"
    start = {"beyond": _FROM if after is None else _AFTER, "after": after or ""}
    found = query(name, **place.sql_args, **start, run_rows=RUN_ROWS, limit=limit)
    return [row.id for row in tx.rows(place.nodes.in_all_chunks(found))]


def ids_back_from(tx: Transaction, place: Place, last: str | None, limit: int) -> list[str]:
    """Return a concept's ids in reverse order, from this one or else from its last."""
    by_index = "distinct_ids_back" if place.nodes.compressed else "skip_ids_back"
    name = by_index if place.nodes.has_concept_index else "sorted_ids_back"
    found = query(name, **place.sql_args, from_end=last is None, last=last, run_rows=RUN_ROWS, limit=limit)
    return [row.id for row in tx.rows(place.nodes.in_all_chunks(found))]


def ids_starting_with(tx: Transaction, nodes: NodeTable, starts: Collection[str], limit: int) -> list[str]:
    found = query("starting_with", **nodes.sql_args, starts=list(starts), limit=str(limit))
    return [row.id for row in tx.rows(nodes.in_all_chunks(found))] if nodes.is_indexed_by("id") else []


def worth_looking_up(tx: Transaction, place: Place, ids: Collection[str]) -> Collection[str]:
    """Drop the ids that are not stored, if reading the concept is quicker than looking each up (many tenants)."""
    if len(ids) < MANY_LOOKUPS:
        return ids
    limit = len(ids) * ROWS_PER_LOOKUP
    found = tx.rows(query("among_rows", rows=some_rows(place, limit), ids=list(ids)))[0]
    return (found.ids or []) if found.rows < limit else ids


def stored(nodes: NodeTable, ids: Collection[str], cap: int | None) -> Query:
    """Return a query for the `id` and `concept` of those of `ids` that are stored."""
    return nodes.in_all_chunks(query("stored" if cap else "ever_stored", **nodes.sql_args, ids=list(ids), cap=cap))


def read_stored(tx: Transaction, nodes: NodeTable, ids: Collection[str], cap: int) -> list[Any]:
    """Run that query, for many ids of which few are stored."""
    return read_by_id(tx, nodes, ids, lambda table: query("stored", **table.sql_args, ids=list(ids), cap=cap))


def some_rows(place: Place, limit: int | None) -> sql.SQL:
    # Without ORDER BY, the planner would scan the table, expecting enough matches near its start.
    order = sql.SQL("ORDER BY id" if limit and place.nodes.has_concept_index else "")
    return query("some_rows", **place.sql_args, order=order, limit=limit)


def _irregular_affixes(place: Place, rows: sql.Composable) -> sql.SQL:
    return _affixes(place.concept, query("irregular_ids", rows=rows, irregular=IRREGULAR))


def _affixes(concept: str | None, ids: sql.Composable) -> sql.SQL:
    entity = re.escape(entity_of(concept)) if concept else "[^:]*"
    head = f"^(?:.*(?:{entity}:|v[0-9]+:[^:]*:[^:]*:))?[{WHITE_SPACE}]*"
    return query("affixes", ids=ids, head_pattern=head, space=WHITE_SPACE)


def _inner_prefixes(concept: str) -> list[str]:
    """List the usual prefixes that sort among the healthy ids, where the probe would skip them."""
    shorts = ["x", *([f"{ENGINE_PREFIXES[-1]}x"] if entity_of(concept) == "agent" else [])]
    usual = [form for short in shorts for form in spellings(short, concept)]
    return sorted({form.rpartition(":")[0] + ":" for form in usual if form.startswith(f"{concept}:")})
