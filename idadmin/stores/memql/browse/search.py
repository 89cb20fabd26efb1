"""Search for pasted text: by index where one applies, and otherwise by a scan in bounded steps."""

import json
import time
from collections.abc import Sequence

from psycopg import sql

from idadmin.identity.memql.ids import ENGINE_PREFIXES, common_spellings, judge, spellings
from idadmin.identity.memql.ids import parse as parse_id
from idadmin.identity.memql.mentions import like_escaped
from idadmin.stores.cursors import DamagedLink, pack, unpack
from idadmin.stores.limits import PAGE_SIZE
from idadmin.stores.memql.browse.rows import rows_of
from idadmin.stores.memql.judge import evidence
from idadmin.stores.memql.judge.judge import FOLDER, Judge
from idadmin.stores.memql.judge.locate import concepts_in
from idadmin.stores.memql.schema.id_lookup import Index, glance, ids_starting_with, stored
from idadmin.stores.memql.schema.ranges import Match, cut, ids_by_concept, matching
from idadmin.stores.memql.schema.tables import NodeTable, Place
from idadmin.stores.postgres.connection import Transaction
from idadmin.stores.postgres.queries import Queries
from idadmin.stores.types.nodes import Fact, Row, Scan

query = Queries(__file__, "search.sql")

STEP_SECONDS = 0.5
CONCEPTS_OF_AN_ID = 100  # Read an id's concepts from this many of its newest versions.
FEW_IDS = 5  # With fewer hits than this, also try the usual spellings.
LOOKUP = FOLDER._replace(guesses=True)


def search(tx: Transaction, index: Index, readings: Sequence[str]) -> list[Row]:
    """Find the ids that a reading spells, or else those that start with one in any letter case."""
    concepts = [(nodes, index.concepts(tx, nodes)) for nodes in index.layout(tx).open]
    for look in (_by_spelling, _by_prefix):
        rows = [row for nodes, known in concepts for row in _rows(tx, index, nodes, look(tx, nodes, known, readings))]
        if rows:
            ranks = {reading: rank for rank, reading in enumerate(readings)}
            return sorted(rows, key=lambda row: ranks.get(row.address, len(ranks)))[:PAGE_SIZE]
    return []


def scan(tx: Transaction, index: Index, readings: Sequence[str], after: str) -> Scan:
    texts = [reading.lower() for reading in readings if reading]
    if not texts:
        return Scan()
    collation = sql.Identifier("C" if all(text.isascii() for text in texts) else "default")
    condition = query("contains", patterns=[f"%{like_escaped(text)}%" for text in texts], collation=collation)
    return _step(tx, index, condition, after, payloads=False)


def referrers(tx: Transaction, index: Index, address: str, after: str) -> Scan:
    path = f"strict $.** ? (@ == {json.dumps(address, ensure_ascii=False)})"
    return _step(tx, index, query("names", address=address, path=path), after, payloads=True)


def parse(text: str) -> list[Fact]:
    partition, concept, short = parse_id(text)
    if concept is None:
        return []
    verdict = judge(concept, text)
    facts = {
        "Partition": partition,
        "Concept": concept,
        "Short id": short,
        "Verdict": f"It {evidence.flaw(text, verdict)}.",
        "Canonical id": verdict.target if verdict else text,
    }
    if verdict and verdict.rule == "colon-in-short-id":
        facts["Or else"] = f"It is a valid id if its concept is {text.rpartition(':')[0]}."
    return [Fact(name, value) for name, value in facts.items() if value]


def _by_spelling(tx: Transaction, nodes: NodeTable, concepts: list[str], readings: Sequence[str]) -> list[Match]:
    named = [Match(concept, text) for text in readings for concept in concepts_in(text) if concept in concepts]
    shorts = [text for text in readings if parse_id(text).concept is None]
    # Other ids get glued only to memQL's own prefixes.
    spell = {text: spellings if text.startswith(ENGINE_PREFIXES) else common_spellings for text in shorts}
    forms = [form for text in shorts for concept in concepts for form in spell[text](text, concept)]
    return _stored(tx, nodes, [*readings, *forms]) + named


def _by_prefix(tx: Transaction, nodes: NodeTable, concepts: list[str], readings: Sequence[str]) -> list[Match]:
    """Find ids by prefix. Also finds a short id behind a tenant's name, since a table has few distinct prefixes."""
    if not concepts:
        return []
    heads = {f"{concept}:" for concept in concepts} | {shape.head for shape in glance(tx, nodes, None)}
    starts = []
    for text in filter(None, readings):
        fronts = ["", *sorted(heads)] if parse_id(text).concept is None else [""]
        # Lower case sorts first in a linguistic collation, and last in a binary one.
        starts += [front + form for form in (text, text.lower()) for front in fronts]
        starts += [
            concept + form[len(concept) :]
            for concept in concepts
            for form in (text, text.lower())
            if text.lower().startswith(f"{concept.lower()}:")
        ]
    return _stored(tx, nodes, ids_starting_with(tx, nodes, dict.fromkeys(starts), 4 * PAGE_SIZE))


def _stored(tx: Transaction, nodes: NodeTable, ids: list[str]) -> list[Match]:
    return [Match(row.concept, row.id) for row in tx.rows(stored(nodes, dict.fromkeys(ids), CONCEPTS_OF_AN_ID))]


def _rows(tx: Transaction, index: Index, nodes: NodeTable, matches: list[Match]) -> list[Row]:
    rows: list[Row] = []
    for concept, ids in ids_by_concept(list(dict.fromkeys(matches))[:PAGE_SIZE]).items():
        judge = Judge(tx, index, index.layout(tx), Place(nodes, concept), LOOKUP if len(ids) < FEW_IDS else FOLDER)
        rows += [row for case in judge.cases(ids) for row in rows_of(judge, case)]
    return rows


def _step(tx: Transaction, index: Index, condition: sql.Composable, after: str, payloads: bool) -> Scan:
    """Scan ranges until the page is full or the step's time is up."""
    layout = index.layout(tx)
    pieces = [(nodes, piece) for nodes in layout.open for piece in cut(tx, nodes, payloads)]
    number, resumes, concept, id = unpack(after, int, int, str, str) if after else (0, 0, "", "")
    if min(number, resumes) < 0:
        raise DamagedLink
    last = Match(concept, id) if resumes else None
    rows: list[Row] = []
    deadline = time.monotonic() + STEP_SECONDS
    while number < len(pieces) and len(rows) < PAGE_SIZE and time.monotonic() < deadline:
        nodes, piece = pieces[number]
        room = PAGE_SIZE - len(rows)
        found = matching(tx, nodes, piece, condition, last, room)
        rows += [row for row in _rows(tx, index, nodes, found) if (row.place.partition("/")[2], row.address) in found]
        number, last = (number, found[-1]) if len(found) == room else (number + 1, None)
    what = "payloads" if payloads else "ids"
    if number >= len(pieces):
        return Scan(tuple(rows), "", " ".join([f"Looked at all {what}.", *layout.notes]))
    cursor = pack(number, int(last is not None), *(last or ("", "")))
    return Scan(tuple(rows), cursor, f"Looked at about {number / len(pieces):.0%} of the {what}.")
