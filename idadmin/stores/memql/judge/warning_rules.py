"""The `bare-reference` rule. Reads the same sample of each concept every time."""

from collections.abc import Collection
from typing import Any

from idadmin.identity.memql.ids import GENERATED
from idadmin.stores.memql.judge.stored import lookup_args
from idadmin.stores.memql.rules import RULES
from idadmin.stores.memql.schema.id_lookup import ids_after, read_stored
from idadmin.stores.memql.schema.tables import Place
from idadmin.stores.postgres import Queries, Transaction
from idadmin.stores.types import Fault

query = Queries(__file__, "warning_rules.sql")

SAMPLE = 500
MOST_ROWS = 20 * SAMPLE
EXAMPLES = 50
MOST_CONCEPTS = 5
ALWAYS_FULL = "replyId"


def bare_references(tx: Transaction, place: Place, fields: Collection[str] | None = None) -> list[Fault]:
    if not (ids := ids_after(tx, place, None, SAMPLE)):
        return []
    strings = query(
        "strings",
        **lookup_args(place),
        ids=ids,
        last=ids[-1],
        most=MOST_ROWS if place.nodes.has_concept_index else 0,
        fields=None if fields is None else list(fields),
        generated=GENERATED,
        examples=EXAMPLES,
    )
    found = tx.rows(place.nodes.in_all_chunks(strings))
    full = {row.field: row for row in found if row.is_full}
    return [
        _fault(place, bare, full.get(bare.field), len(ids))
        for bare in found
        if not bare.is_full
        and (bare.field == ALWAYS_FULL or (bare.field in full and _are_ids(tx, place, bare, full[bare.field])))
    ]


def _are_ids(tx: Transaction, place: Place, bare: Any, full: Any) -> bool:
    """Whether the words are ids. One such as `system` is not, unless a node of the same concept has that id."""
    ids = [head + word for head in full.words[:MOST_CONCEPTS] for word in bare.words]
    return bool(bare.generated or read_stored(tx, place.nodes, ids, 1))


def _fault(place: Place, bare: Any, full: Any, sampled: int) -> Fault:
    looked = f"the first {sampled:,}" if sampled == SAMPLE else f"the concept's {sampled:,}"
    evidence = [f"Among {looked} nodes, {bare.field} holds a bare id in {bare.nodes:,}."]
    if full:
        evidence.append(f"It holds a full id in {full.nodes:,}.")
    if bare.field == ALWAYS_FULL:
        evidence.append(f"{ALWAYS_FULL} must equal the full id of its utterance.")
    return Fault(
        rule=RULES["bare-reference"],
        scope=place.nodes.name,
        place=str(place),
        address=bare.field,
        canonical=bare.field,
        folder=place.concept,
        keys=(),
        evidence=tuple(evidence),
        needs=("key",),
        authors=tuple(filter(None, bare.authors)),
        first_written=bare.first,
        last_written=bare.last,
    )
