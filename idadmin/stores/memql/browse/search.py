"""Search for pasted text through the indexes on the id."""

import re
from collections.abc import Sequence

from idadmin.identity.memql.ids import ENGINE_PREFIXES, GENERATED, common_spellings, find_flaw, parse, spellings
from idadmin.stores import PAGE_SIZE
from idadmin.stores.memql.browse.node import rows_of
from idadmin.stores.memql.judge import evidence
from idadmin.stores.memql.judge.judge import FOLDER, Judge
from idadmin.stores.memql.judge.locate import concepts_in
from idadmin.stores.memql.schema.id_lookup import IdLookup, ids_starting_with, probe_spellings, read_stored
from idadmin.stores.memql.schema.ranges import NodeId, ids_by_concept
from idadmin.stores.memql.schema.tables import NodeTable, Place
from idadmin.stores.postgres import Transaction
from idadmin.stores.types import Fact, Hits, Row

CONCEPTS_OF_AN_ID = 100  # Read an id's concepts from this many of its newest versions.
FEW_IDS = 5  # With fewer hits than this, also try the usual spellings.
LOOKUP = FOLDER._replace(guesses=True)


def search(tx: Transaction, lookup: IdLookup, readings: Sequence[str]) -> Hits:
    """Find the ids that a reading spells, or else those that start with one in any letter case."""
    layout = lookup.layout(tx)
    concepts = [(nodes, lookup.concepts(tx, nodes)) for nodes in layout.open]
    for look in (_by_generated_id, _by_spelling, _by_prefix):
        found = {nodes: look(tx, nodes, known, readings) for nodes, known in concepts}
        if rows := [row for nodes, matches in found.items() for row in judged_rows(tx, lookup, nodes, matches)]:
            ranks = {reading: rank for rank, reading in enumerate(readings)}
            rows.sort(key=lambda row: ranks.get(row.address, len(ranks)))
            more = max(len(rows), *(len(set(matches)) for matches in found.values())) > PAGE_SIZE
            return Hits(tuple(rows[:PAGE_SIZE]), more, layout.unread())
    return Hits(unread=layout.unread())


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


def _by_generated_id(tx: Transaction, nodes: NodeTable, concepts: list[str], readings: Sequence[str]) -> list[NodeId]:
    """Try a UUID or hash in its canonical form only, which takes a fifth of the lookups. The judge finds the others."""
    generated = [text for text in readings if re.fullmatch(GENERATED, text)]
    forms = [f"{concept}:{text}" for text in generated for concept in concepts]
    return _stored(tx, nodes, [*readings, *forms]) if forms else []


def _by_spelling(tx: Transaction, nodes: NodeTable, concepts: list[str], readings: Sequence[str]) -> list[NodeId]:
    named = [NodeId(concept, text) for text in readings for concept in concepts_in(text) if concept in concepts]
    shorts = _short_ids(readings)
    # Other ids get glued only to memQL's own prefixes.
    spell = {text: spellings if text.startswith(ENGINE_PREFIXES) else common_spellings for text in shorts}
    forms = [form for text in shorts for concept in concepts for form in spell[text](text, concept)]
    return _stored(tx, nodes, [*readings, *forms]) + named


def _by_prefix(tx: Transaction, nodes: NodeTable, concepts: list[str], readings: Sequence[str]) -> list[NodeId]:
    """Find ids by prefix. Also finds a short id behind a tenant's name, since a table has few distinct prefixes."""
    if not concepts:
        return []
    heads = {f"{concept}:" for concept in concepts} | {affixes.head for affixes in probe_spellings(tx, nodes, None)}
    starts, shorts = [], _short_ids(readings)
    for text in filter(None, readings):
        fronts = ["", *sorted(heads)] if text in shorts else [""]
        # Lower case sorts first in a linguistic collation, and last in a binary one.
        forms = (text, text.lower())
        starts += [front + form for form in forms for front in fronts]
        named = [concept for concept in concepts if text.lower().startswith(f"{concept.lower()}:")]
        starts += [concept + form[len(concept) :] for concept in named for form in forms]
    limit = 4 * len(readings) * (PAGE_SIZE + 1)  # Up to four starts of each reading find the same id.
    return _stored(tx, nodes, ids_starting_with(tx, nodes, dict.fromkeys(starts), limit))


def _short_ids(readings: Sequence[str]) -> list[str]:
    """Return the readings to try in every concept. A URL is no short id, nor is a text around a full id."""
    full = [text for text in readings if parse(text).concept]
    return [text for text in readings if "://" not in text and not any(id in text for id in full)]


def _stored(tx: Transaction, nodes: NodeTable, ids: list[str]) -> list[NodeId]:
    return [NodeId(row.concept, row.id) for row in read_stored(tx, nodes, dict.fromkeys(ids), CONCEPTS_OF_AN_ID)]


def judged_rows(tx: Transaction, lookup: IdLookup, nodes: NodeTable, matches: list[NodeId]) -> list[Row]:
    rows: list[Row] = []
    for concept, ids in ids_by_concept(list(dict.fromkeys(matches))[:PAGE_SIZE]).items():
        judge = Judge(tx, lookup, lookup.layout(tx), Place(nodes, concept), LOOKUP if len(ids) < FEW_IDS else FOLDER)
        rows += [row for group in judge.groups(ids) for row in rows_of(judge, group)]
    return rows
