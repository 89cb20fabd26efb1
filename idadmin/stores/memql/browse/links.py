"""Look up the ids that a payload names, with one statement for each node table."""

from collections.abc import Sequence

from idadmin.stores import LINK_LOOKUPS
from idadmin.stores.memql.browse.content import FULL_ID
from idadmin.stores.memql.schema.id_lookup import IdLookup
from idadmin.stores.memql.schema.payloads import is_deleted
from idadmin.stores.postgres import Queries, Transaction
from idadmin.stores.types import Lookup, Presence

query = Queries(__file__, "links.sql")


def full_ids(texts: Sequence[str]) -> list[str]:
    return list(filter(FULL_ID.fullmatch, dict.fromkeys(texts)))


def look_up(tx: Transaction, lookup: IdLookup, ids: list[str]) -> Lookup:
    layout, wanted = lookup.layout(tx), ids[:LINK_LOOKUPS]
    found: dict[str, Presence] = {}
    for nodes in layout.open:
        if rest := [id for id in wanted if id not in found]:
            rows = tx.rows(nodes.in_all_chunks(query("present", **nodes.sql_args, ids=rest, is_deleted=is_deleted())))
            found |= {row.id: "deleted" if row.is_deleted else "node" for row in rows}
    if not (rest := [id for id in wanted if id not in found]):
        return Lookup({id: found.get(id, "unchecked") for id in ids})
    # A concept of four segments reads like an id.
    concepts = {concept for nodes in layout.open for concept in lookup.concepts(tx, nodes)}
    absent: Presence = "unchecked" if layout.unread() else "missing"
    found |= {id: "folder" if id in concepts else absent for id in rest}
    return Lookup({id: found.get(id, "unchecked") for id in ids}, layout.unread())
