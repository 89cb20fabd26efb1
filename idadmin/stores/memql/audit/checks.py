"""The checks of an audit: find candidates range by range, and pass them to the judge."""

import threading
from collections.abc import Collection, Iterator, Sequence
from functools import partial

from psycopg import sql

from idadmin.batching import batched
from idadmin.identity.memql.ids import FORBIDDEN_PREFIXES, UUID
from idadmin.stores import Forbidden, StoreError
from idadmin.stores.memql.judge.judge import AUDIT, EXACT, Judge
from idadmin.stores.memql.judge.stored import entity_label, read_same_entities
from idadmin.stores.memql.judge.warning_rules import bare_references
from idadmin.stores.memql.rules import RULES
from idadmin.stores.memql.schema.id_lookup import IRREGULAR, IdLookup
from idadmin.stores.memql.schema.ranges import NodeId, ids_by_concept, matching, split_table
from idadmin.stores.memql.schema.tables import HEARTBEATS, NODES, Layout, NodeTable, Place, unread_tables
from idadmin.stores.postgres import Database, Queries, Transaction
from idadmin.stores.types import Check, Fault, Piece

query = Queries(__file__, "checks.sql")

PARTS = 4
BATCH = 500  # Ids of one concept that are judged together.
MOST_CANDIDATES = 20_000
SMALL_PAYLOAD = 1000  # Bytes. Reading a larger one takes longer than matching a pattern.
CONTENT_RULES = frozenset({"same-entity", "bare-reference"})


def checks(database: Database, lookup: IdLookup, rules: Collection[str]) -> list[Check]:
    lookup.clear_caches()
    layout = database.read_piece(lookup.layout)
    wanted = frozenset(rules) & RULES.keys()
    audits = [_TableAudit(database, lookup, layout, nodes, wanted) for nodes in layout.nodes.values()]
    found = [check for audit in audits for check in audit.checks()]
    unread = database.read_piece(partial(unread_tables, layout=layout)) if wanted else {}
    errors = {scope: StoreError(why) for scope, why in unread.items()}
    if layout.hides_heartbeats and wanted:
        # The faults are reported all the same, but the table does not count as checked.
        why = f"The store's login may not read {HEARTBEATS}, so a repair may need more than its finding says."
        errors[NODES] = Forbidden(why)
    return found + [Check(scope, wanted, partial(_fail, error), 0) for scope, error in errors.items()]


def _fail(error: StoreError) -> Iterator[Piece[Fault]]:
    raise error


def examine(database: Database, lookup: IdLookup, place_name: str, addresses: Collection[str]) -> list[Fault]:
    def read(batch: Sequence[str], tx: Transaction) -> list[Fault]:
        layout = lookup.layout(tx)
        place = layout.place(place_name)
        judge = Judge(tx, lookup, layout, place, EXACT)
        faults = [fault for group in judge.groups(batch) for fault in group.faults]
        fields = [address for address in batch if ":" not in address]
        return faults + (bare_references(tx, place, fields) if fields else [])

    found = [fault for batch in batched(addresses, BATCH) for fault in database.read_piece(partial(read, batch))]
    return list({(fault.rule, fault.canonical): fault for fault in found}.values())


class _TableAudit:
    def __init__(
        self, database: Database, lookup: IdLookup, layout: Layout, nodes: NodeTable, rules: frozenset[str]
    ) -> None:
        self._read = database.read_piece
        self._lookup, self._layout, self._nodes, self._rules = lookup, layout, nodes, rules
        self._lock = threading.Lock()
        self._ranges: list[sql.Composable] = []
        # To ask the store whether a node matched in an earlier range would probe every chunk.
        self._already_judged: set[NodeId] = set()

    def checks(self) -> list[Check]:
        scope, is_main = self._nodes.name, self._nodes.name == NODES
        weight, parts = (10, PARTS) if is_main else (1, 1)
        found = []
        if by_id := self._rules - CONTENT_RULES:
            found += [Check(scope, by_id, partial(self._ids, part, parts), weight) for part in range(parts)]
        if by_content := self._rules & CONTENT_RULES:
            # It goes first, beside the scans, so that each connection prepares only its own half of the statements.
            found.append(Check(scope, by_content, self._contents, weight + 1))
        return found or [Check(scope, frozenset(), lambda: iter(()), 0)]

    def _ids(self, part: int, parts: int) -> Iterator[Piece[Fault]]:
        """Collect many candidates before judging them, because each concept costs a few round trips."""
        ranges = self._split()[part::parts]
        waiting: list[NodeId] = []
        for number, row_range in enumerate(ranges):
            for candidates in self._candidates(row_range):
                waiting += candidates
                if len(waiting) >= MOST_CANDIDATES:
                    yield from self._judged(waiting, number / len(ranges))
                    waiting = []
                yield Piece((), number / len(ranges))
        yield from self._judged(waiting, 1 - 0.5 / max(len(ranges), 1))
        yield Piece((), 1)

    def _split(self) -> list[sql.Composable]:
        """Split the table once, since every part has to use the same ranges."""
        with self._lock:
            payloads = "kind-prefix" in self._rules
            self._ranges = self._ranges or self._read(lambda tx: split_table(tx, self._nodes, payloads))
            return self._ranges

    def _candidates(self, row_range: sql.Composable) -> Iterator[list[NodeId]]:
        condition, after = candidate_condition(self._rules), None
        read = partial(matching, nodes=self._nodes, row_range=row_range, condition=condition, limit=MOST_CANDIDATES)
        read = partial(read, once=not self._nodes.chunked)
        while len(found := self._read(partial(read, after=after))) == MOST_CANDIDATES:
            yield found
            after = found[-1]
        yield found

    def _judged(self, candidates: list[NodeId], progress: float) -> Iterator[Piece[Fault]]:
        new = (each for each in dict.fromkeys(candidates) if each not in self._already_judged)
        for concept, ids in ids_by_concept(new).items():
            for batch in batched(ids, BATCH):
                yield Piece(self._read(partial(self._faults, concept, batch)), progress)
                if self._nodes.chunked:
                    self._already_judged.update(NodeId(concept, id) for id in batch)

    def _faults(self, concept: str, ids: Sequence[str], tx: Transaction) -> list[Fault]:
        judge = Judge(tx, self._lookup, self._layout, Place(self._nodes, concept), AUDIT)
        return [fault for group in judge.groups(ids) for fault in group.faults]

    def _contents(self) -> Iterator[Piece[Fault]]:
        concepts = self._read(lambda tx: self._lookup.concepts(tx, self._nodes))
        for number, concept in enumerate(concepts):
            place, progress = Place(self._nodes, concept), number / len(concepts)
            if "same-entity" in self._rules and entity_label(place) is not None:
                groups = self._read(partial(read_same_entities, place=place, ids=None, cap=None))
                yield from self._judged([NodeId(concept, id) for group in groups for id in group], progress)
            if "bare-reference" in self._rules:
                yield Piece(self._read(partial(bare_references, place=place)), progress)
        yield Piece((), 1)


def candidate_condition(rules: Collection[str]) -> sql.SQL:
    """Return the filter that discards the rows whose ids certainly break none of these rules."""
    return query(
        "is_candidate",
        irregular=IRREGULAR,
        concept_prefix="concept-prefix" in rules,
        words=[prefix.rstrip("-") for prefix in FORBIDDEN_PREFIXES],
        kind_prefix="kind-prefix" in rules,
        small_payload=SMALL_PAYLOAD,
        ends_in_uuid=f":{UUID}$",
    )
