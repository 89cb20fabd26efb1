"""Lookup of the tables and concepts in which an address occurs."""

from idadmin.identity.memql.ids import parse
from idadmin.stores.memql.judge.judge import IdGroup, Judge, ReadLimits
from idadmin.stores.memql.schema.id_lookup import IdLookup, stored
from idadmin.stores.memql.schema.tables import Layout, Place
from idadmin.stores.postgres import Transaction

MOST_SEGMENTS = 5


def likely_places(tx: Transaction, layout: Layout, address: str, given: str | None, cap: int | None) -> list[Place]:
    """List where the address is stored, then where it could be canonical. `given` is a place, concept or table."""
    name, slash, _ = (given or "").partition("/")
    if given and slash and name in layout.nodes:
        return [layout.place(given)]
    tables = [layout.nodes[given]] if given and given in layout.nodes else layout.open
    if given and given not in layout.nodes:
        return [Place(nodes, given) for nodes in tables]
    found = tx.each(*(stored(nodes, [address], cap) for nodes in tables))
    places = [Place(nodes, row.concept) for nodes, rows in zip(tables, found, strict=True) for row in rows]
    guessed = [Place(nodes, concept) for nodes in tables for concept in concepts_in(address)]
    places.sort(key=lambda place: f"{place.concept}:" not in address)
    return list({str(place): place for place in places + guessed}.values())


def concepts_in(address: str) -> list[str]:
    """List an id's possible concepts: three segments or a few more, or else the text before its last colon."""
    _, concept, short = parse(address)
    if concept is None:
        return [address.rpartition(":")[0]] if ":" in address else []
    more = short.split(":")[:-1][: MOST_SEGMENTS - 3]
    return [":".join([concept, *more[:depth]]) for depth in range(len(more) + 1)]


def occurrences(
    tx: Transaction, lookup: IdLookup, layout: Layout, address: str, given: str | None, limits: ReadLimits
) -> list[tuple[Judge, IdGroup]]:
    """Return the group in each place where the address is a stored or canonical id, the likeliest first."""
    places = likely_places(tx, layout, address, given, limits.versions)
    judges = [Judge(tx, lookup, layout, place, limits) for place in places]
    return [(judge, group) for judge in judges if (group := judge.read_group(address))]
