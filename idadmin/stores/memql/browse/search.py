"""Search for pasted text: by index where one applies, and otherwise by a scan in bounded steps."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from psycopg import sql

from idadmin.batching import batched
from idadmin.identity.memql.ids import ENGINE_PREFIXES, common_spellings, find_flaw, parse, spellings
from idadmin.identity.memql.mentions import like_escaped
from idadmin.stores import PAGE_SECONDS, PAGE_SIZE, DamagedLink, TimedOut, pack, unpack
from idadmin.stores.memql.browse.content import visibly_naming
from idadmin.stores.memql.browse.node import rows_of
from idadmin.stores.memql.judge import evidence
from idadmin.stores.memql.judge.judge import FOLDER, Judge
from idadmin.stores.memql.judge.locate import concepts_in
from idadmin.stores.memql.schema.id_lookup import IdLookup, ids_starting_with, probe_spellings, stored
from idadmin.stores.memql.schema.ranges import NodeId, ids_by_concept, matching, split_table
from idadmin.stores.memql.schema.tables import SECRETS, NodeTable, Place
from idadmin.stores.postgres import Queries, Transaction
from idadmin.stores.types import Fact, Hits, Row, Scan

query = Queries(__file__, "search.sql")

STEP_SECONDS = 0.5
CONCEPTS_OF_AN_ID = 100  # Read an id's concepts from this many of its newest versions.
FEW_IDS = 5  # With fewer hits than this, also try the usual spellings.
LOOKUP = FOLDER._replace(guesses=True)

# Gives the next matches, at most so many, in a range of a table and after a node.
Finder = Callable[[NodeTable, sql.Composable, NodeId | None, int], list[NodeId]]


def search(tx: Transaction, lookup: IdLookup, readings: Sequence[str]) -> Hits:
    """Find the ids that a reading spells, or else those that start with one in any letter case."""
    layout = lookup.layout(tx)
    concepts = [(nodes, lookup.concepts(tx, nodes)) for nodes in layout.open]
    for look in (_by_spelling, _by_prefix):
        found = {nodes: look(tx, nodes, known, readings) for nodes, known in concepts}
        if rows := [row for nodes, matches in found.items() for row in _rows(tx, lookup, nodes, matches)]:
            ranks = {reading: rank for rank, reading in enumerate(readings)}
            rows.sort(key=lambda row: ranks.get(row.address, len(ranks)))
            more = max(len(rows), *(len(set(matches)) for matches in found.values())) > PAGE_SIZE
            return Hits(tuple(rows[:PAGE_SIZE]), more, layout.unread())
    return Hits(unread=layout.unread())


def scan(tx: Transaction, lookup: IdLookup, readings: Sequence[str], after: str) -> Scan:
    texts = [reading.lower() for reading in readings if reading]
    if not texts:
        return Scan()
    collation = sql.Identifier("C" if all(text.isascii() for text in texts) else "default")
    condition = query("contains", patterns=[f"%{like_escaped(text)}%" for text in texts], collation=collation)

    def find(nodes: NodeTable, row_range: sql.Composable, last: NodeId | None, room: int) -> list[NodeId]:
        return matching(tx, nodes, row_range, condition, last, room)

    return _step(tx, lookup, find, after, payloads=False)


def referrers(tx: Transaction, lookup: IdLookup, address: str, after: str) -> Scan:
    def find(nodes: NodeTable, row_range: sql.Composable, last: NodeId | None, room: int) -> list[NodeId]:
        return list(islice(_referrers_in(tx, lookup, address, nodes, row_range, last), room))

    return _step(tx, lookup, find, after, payloads=True)


def describe_id(text: str) -> list[Fact]:
    partition, concept, short = parse(text)
    if concept is None:
        return []
    flaw = find_flaw(concept, text)
    facts = {
        "Partition": partition,
        "Concept": concept,
        "Short id": short,
        "Verdict": f"It {evidence.describe_flaw(text, flaw)}.",
        "Canonical id": flaw.target if flaw else text,
    }
    if flaw and flaw.rule == "colon-in-short-id":
        facts["Or else"] = f"It is a valid id if its concept is {text.rpartition(':')[0]}."
    return [Fact(name, value) for name, value in facts.items() if value]


def _by_spelling(tx: Transaction, nodes: NodeTable, concepts: list[str], readings: Sequence[str]) -> list[NodeId]:
    named = [NodeId(concept, text) for text in readings for concept in concepts_in(text) if concept in concepts]
    shorts = [text for text in readings if parse(text).concept is None]
    # Other ids get glued only to memQL's own prefixes.
    spell = {text: spellings if text.startswith(ENGINE_PREFIXES) else common_spellings for text in shorts}
    forms = [form for text in shorts for concept in concepts for form in spell[text](text, concept)]
    return _stored(tx, nodes, [*readings, *forms]) + named


def _by_prefix(tx: Transaction, nodes: NodeTable, concepts: list[str], readings: Sequence[str]) -> list[NodeId]:
    """Find ids by prefix. Also finds a short id behind a tenant's name, since a table has few distinct prefixes."""
    if not concepts:
        return []
    heads = {f"{concept}:" for concept in concepts} | {affixes.head for affixes in probe_spellings(tx, nodes, None)}
    starts = []
    for text in filter(None, readings):
        fronts = ["", *sorted(heads)] if parse(text).concept is None else [""]
        # Lower case sorts first in a linguistic collation, and last in a binary one.
        forms = (text, text.lower())
        starts += [front + form for form in forms for front in fronts]
        named = [concept for concept in concepts if text.lower().startswith(f"{concept.lower()}:")]
        starts += [concept + form[len(concept) :] for concept in named for form in forms]
    limit = 4 * len(readings) * (PAGE_SIZE + 1)  # Up to four starts of each reading find the same id.
    return _stored(tx, nodes, ids_starting_with(tx, nodes, dict.fromkeys(starts), limit))


def _stored(tx: Transaction, nodes: NodeTable, ids: list[str]) -> list[NodeId]:
    return [NodeId(row.concept, row.id) for row in tx.rows(stored(nodes, dict.fromkeys(ids), CONCEPTS_OF_AN_ID))]


def _rows(tx: Transaction, lookup: IdLookup, nodes: NodeTable, matches: list[NodeId]) -> list[Row]:
    rows: list[Row] = []
    for concept, ids in ids_by_concept(list(dict.fromkeys(matches))[:PAGE_SIZE]).items():
        judge = Judge(tx, lookup, lookup.layout(tx), Place(nodes, concept), LOOKUP if len(ids) < FEW_IDS else FOLDER)
        rows += [row for group in judge.groups(ids) for row in rows_of(judge, group)]
    return rows


def _referrers_in(
    tx: Transaction, lookup: IdLookup, address: str, nodes: NodeTable, row_range: sql.Composable, last: NodeId | None
) -> Iterator[NodeId]:
    """SQL narrows, and the masked content confirms. So neither a hit nor a cursor tells of a masked value."""
    path = f"strict $.** ? (@ == {json.dumps(address, ensure_ascii=False)})"
    condition = query("names", address=address, path=path, in_payload=nodes.name != SECRETS)
    deadline, limit = time.monotonic() + PAGE_SECONDS, PAGE_SIZE
    while candidates := matching(tx, nodes, row_range, condition, last, limit):
        for batch in batched(candidates, PAGE_SIZE):
            if time.monotonic() > deadline:
                raise TimedOut(f"A step of the search passed its limit of {PAGE_SECONDS} s.")
            for concept, ids in ids_by_concept(batch).items():
                judge = Judge(tx, lookup, lookup.layout(tx), Place(nodes, concept), FOLDER)
                confirmed = visibly_naming(judge, ids, address, condition)
                yield from (NodeId(concept, id) for id in ids if id in confirmed)
        if len(candidates) < limit:
            return
        last, limit = candidates[-1], 10 * limit


def _step(tx: Transaction, lookup: IdLookup, find: Finder, after: str, payloads: bool) -> Scan:
    """Scan ranges until the page is full or the step's time is up."""
    layout = lookup.layout(tx)
    ranges = [(nodes, row_range) for nodes in layout.open for row_range in split_table(tx, nodes, payloads)]
    number, resumes, concept, id = unpack(after, int, int, str, str) if after else (0, 0, "", "")
    if min(number, resumes) < 0:
        raise DamagedLink
    last = NodeId(concept, id) if resumes else None
    rows: list[Row] = []
    deadline = time.monotonic() + STEP_SECONDS
    while number < len(ranges) and len(rows) < PAGE_SIZE and time.monotonic() < deadline:
        nodes, row_range = ranges[number]
        room = PAGE_SIZE - len(rows)
        found = find(nodes, row_range, last, room)
        rows += [row for row in _rows(tx, lookup, nodes, found) if (row.place.partition("/")[2], row.address) in found]
        number, last = (number, found[-1]) if len(found) == room else (number + 1, None)
    what = "versions, but not at masked values" if payloads else "ids"
    unread = () if after else layout.unread()
    if number >= len(ranges):
        return Scan(tuple(rows), "", f"Looked at all {what}.", unread)
    cursor = pack(number, int(last is not None), *(last or ("", "")))
    return Scan(tuple(rows), cursor, f"Looked at about {number / len(ranges):.0%} of the {what}.", unread)
